#include "input.hpp"

#include "console.hpp"
#include "io/gzip.hpp"
#include "io/lines.hpp"
#include "io/matrix_market.hpp"
#include "io/numeric_table.hpp"
#include "os/counted.hpp"
#include "progress_bar.hpp"

namespace transom::cli {

Input::Input(std::string const& path)
    : file_(std::make_unique<os::InputFile>(path)),
      name_(file_->name()),
      extension_(io::extension_of(path)),
      is_named_gzip_(io::plain_suffix_of(path) != io::suffix_of(path)) {}

template <class Parse>
auto Input::read(Job& job, Parse const& parse) {
  return with_name([&] { return timed(job.seconds().read, parse); });
}

io::Notify Input::notes() const {
  return [this](std::string const& remark) { note(name() + ": " + remark); };
}

io::Source Input::source() {
  return [this, from_disk = file_->stored() ? file_->stored()->source() : nullptr](std::span<char> to) {
    std::size_t const count = from_disk ? from_disk(to) : file_->take(to);
    look_for_comments({to.data(), count});
    return count;
  };
}

std::optional<std::int64_t> Input::size() const {
  return file_->stored() ? std::optional(file_->stored()->bytes) : std::nullopt;
}

std::int64_t Input::estimate_size(std::int64_t given) const {
  if (!compressed_ || !compressed_->stored()) return size().value_or(0);
  double const taken =
      static_cast<double>(*compressed_taken_) / static_cast<double>(compressed_->stored()->bytes);
  return static_cast<std::int64_t>(static_cast<double>(given) / taken);
}

void Input::look_for_comments(std::string_view text) {
  if (!is_replaced_) return;
  char const mark = is_text() ? '#' : '%';
  for (std::size_t at = 0; (at = text.find(mark, at)) != text.npos;) {
    // SciPy writes a comment with nothing in it.
    ++at;
    if (at == text.size() || !io::is_line_break(text[at])) ++comment_marks_;
  }
}

void Input::refuse_loss(io::Array const& array) const {
  std::int64_t const marks_in_banner = is_text() ? 0 : 2;
  if (!is_replaced_ || (!array.had_margins && comment_marks_ <= marks_in_banner)) return;
  fail(ErrorCode::io_failure, "{} has {}, which replacing it would lose; use another -o", name(),
       array.had_margins ? "a title, a header or labels" : "comments");
}

void Input::decompress() {
  compressed_ = std::move(file_);
  compressed_taken_ = std::make_shared<std::int64_t>(0);
  auto const take = [file = compressed_.get(), taken = compressed_taken_](std::span<char> to) {
    std::size_t const count = file->take(to);
    *taken += static_cast<std::int64_t>(count);
    return count;
  };
  file_ = std::make_unique<os::InputFile>(name_, io::decompressed(take));
}

io::Format Input::identify(Job& job) {
  int const descriptor = file_->descriptor();
  read(job, [&] {
    if (file_->first(io::gzip_magic.size()) == io::gzip_magic) decompress();
    std::string_view const prefix = file_->first(io::format_prefix_bytes);
    format_ = io::detect_format(prefix);
    bool const should_be_npy = extension_ == io::Extension::npy ||
                               (prefix.empty() && job.output().extension() == io::Extension::npy);
    if (should_be_npy && format_ != io::Format::npy) {
      io::malformed("{}", prefix.empty() ? "it is empty" : "it lacks the .npy magic string");
    }
  });
  is_replaced_ = job.add_input(descriptor, format_, compressed_ != nullptr);
  return format_;
}

/// Its first bytes can be any, so only its name can say that it is compressed.
void Input::take_as_raw(Job& job, io::NpyHeader const& header) {
  format_ = io::Format::raw;
  layout_ = {header};
  is_replaced_ = job.add_input(file_->descriptor(), format_, is_named_gzip_);
  if (is_named_gzip_) decompress();
}

io::ArrayLayout const& Input::read_layout(Job& job) {
  read(job, [&] {
    if (!layout_) layout_ = io::read_npy_layout(*file_);
    if (auto const bytes = size()) check_size(*bytes);
  });
  return *layout_;
}

void Input::check_size(std::size_t file_bytes) {
  if (std::exchange(is_size_checked_, true)) return;
  if (format_ == io::Format::raw && file_bytes != layout_->bytes()) {
    io::malformed("it holds {}, but shape {} of {} takes {}",
                  counted(static_cast<std::int64_t>(file_bytes), "byte"), to_string(layout_->header.shape),
                  to_string(layout_->header.element.dtype), layout_->bytes());
  }
  std::size_t const trailing = layout_->trailing_bytes(file_bytes);
  if (trailing == 0) return;
  // NumPy ignores what follows the first array, and so can Transom unless that would destroy it.
  std::string const finding =
      fmt::format("{} holds {} bytes more than its header describes", name(), trailing);
  if (is_replaced_) fail(ErrorCode::io_failure, "{}, which replacing it would lose; use another -o", finding);
  note(finding + "; only the first array is read");
}

ConstView Input::load(Job& job) {
  return read(job, [&] {
    std::string_view const file = file_->all();
    check_size(file.size());
    file_->load();
    return layout_->view_at(file.data() + layout_->offset);
  });
}

os::StoredInput Input::store(Job& job) {
  if (file_->stored()) return *file_->stored();
  os::StoredInput copy{os::RandomFile::temporary(job.room().temporary_folder), 0};
  ProgressBar bar("reading");
  std::vector<char> block(std::size_t{1} << 20);
  while (std::size_t const count = file_->take(block)) {
    copy.file.write(copy.bytes, std::as_bytes(std::span(block).first(count)));
    copy.bytes += static_cast<std::int64_t>(count);
    bar.show(copy.bytes, layout_ ? static_cast<std::int64_t>(layout_->bytes()) : estimate_size(copy.bytes));
  }
  file_ = std::make_unique<os::InputFile>(name_, copy.source());  // Frees what was kept of the pipe.
  return copy;
}

ConstView Input::leave_in_file(Job& job, bool as_numbers) {
  return read(job, [&] {
    auto const [file, bytes] = store(job);
    check_size(bytes);
    io::NpyDType const& element = layout_->header.element;
    return layout_->view_at(
        job.places().add(file.from(static_cast<std::int64_t>(layout_->offset)),
                         as_numbers && element.swapped ? io::swapped_bytes_of(element.dtype) : 0));
  });
}

bool Input::must_stream(Job const& job, std::int64_t growth) {
  return job.must_stream(growth *
                         (size() ? *size() : std::ssize(file_->first(job.room().memory / growth + 1))));
}

io::Array Input::read_table(Job& job, io::TextOptions const& options) {
  // A digit and its separator become an element, and the result takes as much again.
  if (!must_stream(job, 1 + static_cast<std::int64_t>(options.dtype.value_or(int64).size()))) {
    std::string_view const text = file_->all();
    file_->load();
    look_for_comments(text);
    return io::read_numeric_table(text, extension_, options, notes());
  }
  os::StoredInput const text = store(job);
  os::RandomFile const numbers = os::RandomFile::temporary(job.room().temporary_folder);
  ProgressBar bar("converting");
  auto const open = [&]() -> io::Source {
    return [&, from_disk = text.source(), done = std::int64_t{0}](std::span<char> to) mutable {
      std::size_t const count = from_disk(to);
      look_for_comments({to.data(), count});
      bar.show(done += static_cast<std::int64_t>(count), text.bytes);
      return count;
    };
  };
  std::size_t const window = std::clamp<std::int64_t>(job.room().memory / 16, 64, std::int64_t{8} << 20);
  auto const [dtype, shape, delimiter, had_margins] =
      io::convert_numeric_table(open, numbers, extension_, options, notes(), window);
  return {ConstView(job.places().add(numbers), dtype, shape), nullptr, delimiter, had_margins};
}

io::Array Input::read_numbers(Job& job, io::TextOptions const& options) {
  io::Array array = read(job, [&] {
    if (format_ == io::Format::matrix_market) return io::read_matrix_market(source(), options.dtype, notes());
    // Its sizes and its coordinates would pass for rows of a table.
    if (extension_ == io::Extension::mtx) io::malformed("it lacks the %%MatrixMarket banner");
    return read_table(job, options);
  });
  refuse_loss(array);
  if (array.owner) job.hold(static_cast<std::int64_t>(array.view.size() * array.view.dtype().size()));
  file_.reset();
  return array;
}

std::vector<io::NamedValue> Input::read_stream(Job& job, io::StreamLayout const& layout,
                                               io::TextOptions const& options) {
  if (format_ != io::Format::text) {
    throw UsageError(fmt::format("--read is for a stream of numbers, but {} is a {} file", name(),
                                 format_ == io::Format::npy ? ".npy" : "Matrix Market"));
  }
  auto values = read(job, [&] { return io::read_stream(source(), layout, options, notes()); });
  for (io::NamedValue const& named : values) {
    if (auto const* const array = std::get_if<io::Array>(&named.value)) refuse_loss(*array);
  }
  file_.reset();
  return values;
}

}  // namespace transom::cli
