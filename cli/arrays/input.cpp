#include "arrays/input.hpp"

#include <algorithm>
#include <utility>

#include "arrays/members.hpp"
#include "console.hpp"
#include "exec/device/memory.hpp"
#include "io/gzip.hpp"
#include "io/mtx/matrix_market.hpp"
#include "io/table/numeric_table.hpp"
#include "progress_bar.hpp"

namespace transom::cli {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 20;

io::Budget budget_of(Job& job) {
  // The result takes as much again, and so may a temporary.
  auto const spill = [&job](std::int64_t bytes) {
    return job.must_stream(3 * bytes)
               ? std::optional(os::RandomFile::temporary(job.budget().temporary_folder))
               : std::nullopt;
  };
  // A digit and its separator become 8 or 16 bytes.
  return {.window_bytes = std::min<std::size_t>(job.budget().memory / 32, 4 * io::cell_limit),
          .spill = spill};
}

}  // namespace

Input::Input(std::string const& argument) {
  std::tie(path_, member_) = split_member(argument);
  file_ = std::make_unique<os::InputFile>(path_);
  name_ = file_->name();
}

template <class Parse>
auto Input::read(Job& job, Parse const& parse) {
  return with_name(job, [&] { return timed(job.seconds().read, parse); });
}

io::TextOptions Input::options_for_text(io::TextOptions options) const {
  options.extension = io::extension_of(path_);
  return options;
}

io::Notify Input::notes() const {
  return [this](std::string const& remark) { note(name() + ": " + remark); };
}

io::Source Input::source() {
  return [this](std::span<char> to) { return file_->take(to); };
}

io::Source Input::source_with_bar() {
  return [this, bar = std::make_shared<ProgressBar>("reading"),
          done = std::int64_t{0}](std::span<char> to) mutable {
    std::size_t const count = file_->take(to);
    done += static_cast<std::int64_t>(count);
    if (std::cmp_greater(done, block_bytes))
      bar->show(done, layout_ ? static_cast<std::int64_t>(layout_->bytes()) : estimate_size(done));
    return count;
  };
}

std::optional<std::int64_t> Input::size() const {
  return file_->stored() ? std::optional(file_->stored()->bytes) : member_bytes_;
}

std::int64_t Input::estimate_size(std::int64_t given) const {
  if (!compressed_taken_ || !outer_->stored()) return size().value_or(0);
  double const taken = static_cast<double>(*compressed_taken_) / static_cast<double>(outer_->stored()->bytes);
  return static_cast<std::int64_t>(static_cast<double>(given) / taken);
}

void Input::refuse_loss(bool is_abridged) const {
  if (!is_replaced_ || !is_abridged) return;
  fail(ErrorCode::io_failure, "{} has {}, which replacing it would lose; use another -o", name(),
       is_binary() ? "other arrays or metadata" : "a title, comments, or lines or columns that are skipped");
}

void Input::decompress() {
  outer_ = std::move(file_);
  compressed_taken_ = std::make_shared<std::int64_t>(0);
  auto const take = [file = outer_.get(), taken = compressed_taken_](std::span<char> to) {
    std::size_t const count = file->take(to);
    *taken += static_cast<std::int64_t>(count);
    return count;
  };
  file_ = std::make_unique<os::InputFile>(io::decompressed(take));
}

void Input::identify(Job& job) {
  is_replaced_ = job.output().watch(file_->descriptor(), name_);
  read(job, [&] {
    if (file_->first(io::gzip_magic.size()) == io::gzip_magic) decompress();
    std::string_view const prefix = file_->first(io::format_prefix_bytes);
    format_ = io::detect_format(prefix);
    io::Extension const extension = io::extension_of(path_);
    if (prefix.empty() && job.format() == io::Extension::npy) io::malformed("it is empty");
    if (extension == io::Extension::npy && !is_binary())
      io::malformed("{}", prefix.empty() ? "it is empty" : "it lacks the .npy magic string");
    // Its sizes and its coordinates would pass for rows of a table.
    if (extension == io::Extension::mtx && is_text()) io::malformed("it lacks the %%MatrixMarket banner");
    if (is_container(extension) && !is_binary())
      io::malformed("it is not the {} file that its name says", io::plain_suffix_of(path_));
    job.add_input(path_, format_, is_replaced_, outer_ != nullptr);
    if (is_container(format_)) return open_member(job);
    if (member_)
      io::malformed("it is {}, which has no array named '{}'", io::name_of(format_), io::excerpt(*member_));
  });
}

void Input::open_member(Job& job) {
  io::Member const found = cli::open_member(store(job, INT64_MAX), format_, by_name(member_, path_));
  refuse_loss(found.has_others);
  if (is_replaced_) job.name_result(found.name);
  member_ = found.name;
  member_bytes_ = found.bytes;
  name_ += ":" + io::excerpt(found.name);
  if (found.header) layout_ = {*found.header};
  compressed_taken_.reset();
  if (!outer_) outer_ = std::move(file_);
  file_ = found.stored ? std::make_unique<os::InputFile>(*found.stored)
                       : std::make_unique<os::InputFile>(found.source);
}

/// Its first bytes can be any, so only its name can say that it is compressed.
void Input::take_as_raw(Job& job, io::NpyHeader const& header) {
  format_ = io::Format::raw;
  layout_ = {header};
  is_replaced_ = job.output().watch(file_->descriptor(), name_);
  if (io::plain_suffix_of(path_) != io::suffix_of(path_)) decompress();
  job.add_input(path_, format_, is_replaced_, outer_ != nullptr);
  io::Extension const extension = io::extension_of(path_);
  bool const has_magic = read(job, [&] { return file_->first(io::npy_magic.size()) == io::npy_magic; });
  if (has_magic || member_ || is_container(extension) || extension == io::Extension::mtx) {
    throw UsageError(
        fmt::format("--shape is for a raw file, but {} is a {} file, whose header would be read as data",
                    name_, has_magic ? ".npy" : io::plain_suffix_of(path_)));
  }
}

io::ArrayLayout const& Input::read_layout(Job& job) {
  read(job, [&] {
    if (!layout_) layout_ = io::read_npy_layout(*file_);
    if (auto const bytes = size()) layout_->check_size(*bytes);
  });
  return *layout_;
}

void Input::check_end(std::int64_t given) {
  // It may never end.
  std::int64_t const most = static_cast<std::int64_t>(layout_->offset + layout_->bytes()) + (64 << 20);
  std::vector<char> block(block_bytes);
  for (std::size_t count = 1; count != 0 && given <= most;)
    given += static_cast<std::int64_t>(count = file_->take(block));
  layout_->check_size(std::min(given, most), given > most);
}

io::Array Input::load(Job& job, bool as_numbers) {
  return read(job, [&]() -> io::Array {
    std::size_t const wanted = layout_->offset + layout_->bytes();
    std::shared_ptr<void const> owner;
    if (file_->stored()) {
      owner = file_->stored()->file.map(wanted);
    } else if (file_->first(wanted + 1).size() != wanted) {
      check_end(0);
    }
    ConstView const view = layout_->view_at(
        (owner ? static_cast<char const*>(owner.get()) : file_->first(wanted).data()) + layout_->offset);
    if (!as_numbers || !layout_->header.element.swapped) return {view, owner};
    auto const native = std::make_shared<device::Buffer>(layout_->bytes());
    io::swap_bytes(native->data(), view);
    return {{native->data(), view.dtype(), view.shape(), view.byte_strides()}, native};
  });
}

os::StoredInput Input::store(Job& job, std::int64_t most) {
  if (file_->stored()) return *file_->stored();
  os::StoredInput copy{os::RandomFile::temporary(job.budget().temporary_folder), 0};
  io::Source const take = source_with_bar();
  std::vector<char> block(block_bytes);
  while (std::size_t const count = copy.bytes < most ? take(block) : 0) {
    copy.file.write(copy.bytes, std::as_bytes(std::span(block).first(count)));
    copy.bytes += static_cast<std::int64_t>(count);
  }
  return copy;
}

io::Array Input::leave_in_file(Job& job, bool as_numbers) {
  return read(job, [&]() -> io::Array {
    auto const offset = static_cast<std::int64_t>(layout_->offset);
    auto const [file, bytes] = store(job, offset + static_cast<std::int64_t>(layout_->bytes()));
    if (!file_->stored()) check_end(bytes);
    io::NpyDType const& element = layout_->header.element;
    std::int64_t const swapped = as_numbers && element.swapped ? io::swapped_bytes_of(element.dtype) : 0;
    return {layout_->view_at(job.stored().add(file.from(offset), swapped)), nullptr};
  });
}

bool Input::must_stream(Job const& job, std::int64_t growth) {
  return !job.may_grow_freely() &&
         job.must_stream(growth *
                         (size() ? *size() : std::ssize(file_->first(job.budget().memory / growth + 1))));
}

void Input::take_in(Job& job, io::Array& array) const {
  refuse_loss(array.is_abridged);
  if (is_replaced_) job.keep_labels(name_, array.labels);
  ConstView const& view = array.view;
  if (array.file) {
    array.view = {job.stored().add(*array.file), view.dtype(), view.shape()};
  } else {
    job.hold(static_cast<std::int64_t>(view.size() * view.dtype().size()));
  }
}

io::Array Input::read_numbers(Job& job, io::TextOptions const& options) {
  io::Array array = read(job, [&] {
    if (!is_text()) return io::read_matrix_market(source_with_bar(), options.dtype, notes());
    return io::read_numeric_table(source_with_bar(), options_for_text(options), notes(), budget_of(job));
  });
  take_in(job, array);
  return array;
}

std::vector<io::NamedValue> Input::read_stream(Job& job, io::StreamLayout const& layout,
                                               io::TextOptions const& options) {
  if (!is_text())
    throw UsageError(
        fmt::format("--read is for a stream of numbers, but {} is {}", name(), io::name_of(format_)));
  auto values =
      read(job, [&] { return io::read_stream(source_with_bar(), layout, options, notes(), budget_of(job)); });
  for (io::NamedValue& named : values) {
    if (auto* const array = std::get_if<io::Array>(&named.value)) take_in(job, *array);
  }
  return values;
}

}  // namespace transom::cli
