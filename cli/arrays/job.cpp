#include "arrays/job.hpp"

#include <unistd.h>

#include "arrays/members.hpp"
#include "console.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/stream.hpp"
#include "io/mtx/matrix_market.hpp"
#include "io/npy/npy.hpp"
#include "io/numbers/number_text.hpp"
#include "io/table/labels.hpp"
#include "os/fail.hpp"

namespace transom::cli {

namespace {

std::int64_t labelled_axes(io::AxisLabels const& labels) {
  return std::ranges::count_if(labels, [](auto const& axis) { return axis != nullptr; });
}

}  // namespace

void check_output_name(std::string const& argument) {
  auto const [path, member] = split_member(argument);
  io::Extension const extension = io::extension_of(path);
  if (extension == io::Extension::unsupported || io::suffix_of(path) == ".bgz" ||
      (extension == io::Extension::npz && io::names_gzip(path))) {
    throw UsageError(fmt::format(
        "-o {}: that format is not supported; use .npz, or with or without .gz one of .npy, .safetensors, "
        ".bin, .mtx, .csv, .tsv and .txt",
        path));
  }
  if (member && (!is_container(extension) || member->empty() || member == "__metadata__" ||
                 io::excerpt(*member, 1000) != member))
    throw UsageError(fmt::format("-o {}: '{}' cannot name an array there", path, io::excerpt(*member)));
}

std::optional<char> separator_of(io::Extension extension) {
  if (extension == io::Extension::csv) return ',';
  if (extension == io::Extension::tsv) return '\t';
  return std::nullopt;
}

Job::Job(std::string const& output_path, SharedOptions const& options, MemoryArguments const& memory)
    : options_(options),
      given_member_(split_member(output_path).second),
      output_(split_member(output_path).first),
      format_(output_.extension()),
      budget_(room_for(memory, output_.folder())),
      is_memory_given_(memory.memory.has_value()) {
  start_device([&] { return device::choose(options.device); });
  if (report_.device != Device::cpu()) keep_in_memory("a GPU");
  if (options.verify) keep_in_memory("--verify");
  if (format_ == io::Extension::mtx) keep_in_memory("writing Matrix Market");
}

void Job::keep_in_memory(std::string cause) { kept_in_memory_by_ = std::move(cause); }

bool Job::must_stream(std::int64_t bytes) const {
  // What is held counts twice, so that streaming is always left half of the memory.
  bool const fits = bytes + 2 * held_bytes_ <= budget_.memory;
  if (fits || may_stream() || !is_memory_given_) return !fits && may_stream();
  throw UsageError(
      fmt::format("--memory is too little: {} needs all the data in memory at once", kept_in_memory_by_));
}

void Job::start_device(std::function<Device()> const& choose) {
  timed(seconds().start_up, [&] {
    report_.device = choose();
    // Makes the GPU's context now, so that no later step is charged for it.
    device::synchronize(report_.device);
  });
}

void Job::add_input(std::string const& path, io::Format format, bool is_replaced, bool is_compressed) {
  using io::Extension;
  std::string const suffix = io::plain_suffix_of(output_.path());
  bool const names_text = output_.path() == "-" || suffix == ".txt";
  if (format == io::Format::raw && (is_replaced || (format_ == Extension::other && !names_text)))
    format_ = Extension::raw;
  // PLINK's tables, for one, are called .raw.
  if (format == io::Format::text && format_ == Extension::raw &&
      (is_replaced || suffix == io::plain_suffix_of(path)))
    format_ = Extension::other;
  if (!is_replaced) return;
  if (format == io::Format::npy) format_ = Extension::npy;
  if (format == io::Format::npz) format_ = Extension::npz;
  if (format == io::Format::safetensors) format_ = Extension::safetensors;
  if (format == io::Format::matrix_market) {
    format_ = Extension::mtx;
    keep_in_memory("writing Matrix Market");
  }
  if (is_compressed) output_.compress();
  replaces_input_ = true;
}

void Job::keep_labels(std::string const& input, io::AxisLabels const& labels) {
  labelled_input_ = input;
  kept_axes_ = labelled_axes(labels);
}

void Job::name_result(std::string const& name) {
  if (!member_ && !name.empty()) member_ = name;
}

bool Job::writes_binary() const {
  return format_ == io::Extension::npy || format_ == io::Extension::raw || is_container(format_);
}

void Job::check_format_holds(io::NpyDType const& element) const {
  DType const dtype = element.dtype;
  std::string const type_name =
      dtype.kind() != DType::Kind::opaque ? to_string(dtype) : io::excerpt(element.descr);
  constexpr std::string_view as_numbers = "text, or convert with .astype(float32)";
  if (format_ == io::Extension::safetensors && !io::safetensors_has(element))
    throw UsageError(fmt::format("safetensors has no {}; use {}", type_name,
                                 element.descr.empty() ? as_numbers : "-o x.npy"));
  if ((format_ == io::Extension::npy || format_ == io::Extension::npz) && element.descr.empty())
    throw UsageError(fmt::format(".npy has no {}; use {}{}", type_name,
                                 dtype == float4_e2m1fn ? "" : "-o x.safetensors or ", as_numbers));
  if (!writes_binary() && !io::is_printable(dtype)) {
    throw UsageError(fmt::format("elements of dtype {} cannot be written as text; use -o x.{}", type_name,
                                 element.descr.empty() ? "safetensors" : "npy"));
  }
}

void Job::set_members(std::vector<io::PlacedMember> const& members) {
  if (given_member_ && members.size() > 1)
    throw UsageError(
        fmt::format("-o names one array, '{}', but there are {} results", *given_member_, members.size()));
  std::vector<std::string> names;
  for (io::PlacedMember const& member : members) {
    check_format_holds(member.element);
    if (given_member_ || members.size() > 1) names.push_back(member.name);
  }
  if (is_container(output_.extension())) refuse_other_members(output_.path(), names);
  if (format_ == io::Extension::safetensors) {
    header_ = io::format_safetensors_header(members);
  } else if (writes_binary() && format_ != io::Extension::raw && members.size() == 1) {
    header_ = io::format_npy_header(members[0].element, members[0].shape);
  }
}

void Job::set_result(ResultForm result) {
  auto& [shape, dtype, separator, labels, given, members] = result;
  bool const is_text = !writes_binary() && format_ != io::Extension::mtx;
  if (labelled_axes(labels) < kept_axes_ || (kept_axes_ > 0 && !is_text))
    fail(ErrorCode::io_failure, "{} has labels, which replacing it would lose; use another -o",
         labelled_input_);
  name_result("arr_0");
  if (!writes_binary() && shape.size() > 2) {
    throw UsageError(
        fmt::format("text has at most 2 axes, but the result's shape is {}; use -o x.npy", to_string(shape)));
  }
  if (members.empty())
    members = {{*member_, given.value_or(io::npy_dtype_of(dtype).value_or(io::NpyDType{"", dtype})), shape}};
  set_members(members);
  if (format_ == io::Extension::npz) {
    if (!output_.plain_file()) throw UsageError("an .npz must go to a regular file, with no gzip");
    npy_in_archive_ = os::RandomFile::temporary(budget_.temporary_folder);
  }
  if (!is_text && labelled_axes(labels) > 0)
    note(fmt::format("{} gets the numbers, but has no place for their labels", output_.path()));
  separator = separator_of(format_).value_or(separator);
  result_ = std::move(result);
}

std::optional<os::RandomFile> Job::binary_file() const {
  return !writes_binary() ? std::nullopt : npy_in_archive_ ? npy_in_archive_ : output_.plain_file();
}

void Job::write(std::span<std::byte const> elements) {
  auto const& [shape, dtype, separator, labels, element, members] = *result_;
  bool const swapped = element && element->swapped;
  timed(seconds().write, [&] {
    if (format_ == io::Extension::mtx)
      return io::write_matrix_market({elements.data(), dtype, shape}, swapped, output_.sink());
    if (!sink_) {
      sink_ = writes_binary() ? output_.sink() : io::with_labels(labels, separator, output_.sink());
      if (npy_in_archive_) {
        sink_ = [this, done = std::int64_t{0}](std::string_view bytes) mutable {
          npy_in_archive_->write(std::exchange(done, done + std::ssize(bytes)),
                                 std::as_bytes(std::span(bytes)));
        };
      }
      if (writes_binary()) sink_(header_);
    }
    if (writes_binary()) return sink_({reinterpret_cast<char const*>(elements.data()), elements.size()});
    auto const count = static_cast<std::int64_t>(elements.size() / dtype.size());
    io::write_numbers({elements.data(), dtype, {count}},
                      {.separator = separator,
                       .swapped = swapped,
                       .row_length = shape.empty() ? 1 : shape[shape.size() - 1],
                       .first = std::exchange(written_, written_ + count)},
                      sink_);
  });
}

void Job::finish_archive() {
  std::vector<std::pair<std::string, os::StoredInput>> files;
  for (io::PlacedMember const& member : result_->members) {
    std::string const header = io::format_npy_header(member.element, member.shape);
    os::RandomFile const npy =
        npy_in_archive_->from(std::ssize(header_) + member.offset - std::ssize(header));
    npy.write(0, std::as_bytes(std::span(header)));
    files.emplace_back(member.name, os::StoredInput{npy, std::ssize(header) + member.bytes()});
  }
  io::write_npz(*output_.plain_file(), files);
}

void Job::finish() {
  if (npy_in_archive_) timed(seconds().write, [&] { finish_archive(); });
  if (result_ && result_->members.size() > 1) {
    report_.output_shape = result_->members[0].shape;
    report_.element = to_string(result_->members[0].element.dtype);
  }
  // Nothing else may be mixed into a result on standard output.
  bool const result_is_on_stdout = output_.is_same_file(STDOUT_FILENO);
  // When the result replaces the only copy of the data, it is worth waiting for the disk.
  using enum os::AtomicFile::Commit;
  timed(seconds().write, [&] { output_.commit(replaces_input_ ? durable : quick); });

  if (options_.json) {
    (result_is_on_stdout ? print_aside : print)(as_json(report_));
  } else if (options_.time) {
    print_aside(as_text(report_));
  } else if (report_.verified) {
    note(fmt::format("verified: the result from {} agrees with the reference loop's",
                     report_.emulated ? "the emulator" : to_string(report_.device)));
  }
}

}  // namespace transom::cli
