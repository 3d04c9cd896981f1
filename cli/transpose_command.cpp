#include "transpose_command.hpp"

#include <unistd.h>

#include "axes.hpp"
#include "console.hpp"
#include "delimiter.hpp"
#include "device/choice.hpp"
#include "device/stream.hpp"
#include "io/malformed.hpp"
#include "io/npy.hpp"
#include "io/npy_header.hpp"
#include "io/number_text.hpp"
#include "io/table.hpp"
#include "os/fail.hpp"
#include "output.hpp"
#include "prompt.hpp"
#include "rearrange.hpp"
#include "transpose_report.hpp"

namespace transom::cli {
namespace {

using io::Extension;

/// What one run carries from reading to writing.
struct Job {
  std::optional<Dims> axes;
  std::optional<char> delimiter;
  Rearrangement how;
  Output& output;
  TransposeReport& report;
};

/// Calls a parser, as part of the time to read, and adds the input's name to its errors.
template <class Parse>
auto read(Job const& job, std::string const& name, Parse const& parse) {
  try {
    return timed(job.report.seconds.read, parse);
  } catch (io::Malformed const& error) {
    fail(error.code(), "cannot read {}: {}", name, error.what());
  }
}

/// `result` is `source` with its axes permuted.
device::Buffer transpose(Job const& job, ConstView const& source, ConstView const& result) {
  device::Buffer buffer = to_c_order(result, job.how, job.report.seconds);
  job.report.input_shape = source.shape();
  job.report.output_shape = result.shape();
  job.report.bytes = static_cast<std::int64_t>(buffer.size());
  job.report.verified = job.how.verify;
  return buffer;
}

std::optional<char> separator_of(Extension extension) {
  if (extension == Extension::csv) return ',';
  if (extension == Extension::tsv) return '\t';
  return std::nullopt;
}

void check_printable(ConstView const& result, io::NpyDType const& element) {
  if (result.rank() > 2) {
    throw UsageError(fmt::format("text has at most 2 axes, but the result's shape is {}; use -o x.npy",
                                 to_string(result.shape())));
  }
  if (!io::is_printable(element.dtype)) {
    throw UsageError(fmt::format("elements of dtype {} cannot be written as text; use -o x.npy",
                                 io::excerpt(element.descr)));
  }
}

/// NumPy ignores what follows the first array, and so can Transom unless that would destroy it.
void check_trailing_bytes(std::size_t count, std::string const& name, bool replaces_input) {
  if (count == 0) return;
  std::string const finding = fmt::format("{} holds {} bytes more than its header describes", name, count);
  if (replaces_input)
    fail(ErrorCode::io_failure, "{}, which replacing it would lose; use another -o", finding);
  note(finding + "; only the first array is transposed");
}

void transpose_npy(Job const& job, os::InputFile& input) {
  if (job.delimiter)
    throw UsageError(fmt::format("--delimiter is for text tables, but {} is a .npy file", input.name()));
  io::NpyArray const array = read(job, input.name(), [&] { return io::read_npy(input); });
  ConstView const result = permuted(array.view, job.axes);
  // A file that is transposed onto itself keeps its format, whatever it is called.
  bool const replaces_input = job.output.replaces(input.descriptor());
  bool const as_npy = job.output.extension() == Extension::npy || replaces_input;
  if (!as_npy) check_printable(result, array.element);
  check_trailing_bytes(array.trailing_bytes, input.name(), replaces_input);

  device::Buffer const data = transpose(job, array.view, result);
  job.report.element = to_string(result.dtype());
  timed(job.report.seconds.write, [&] {
    if (as_npy) {
      job.output.write(io::format_npy_header(array.element, result.shape()));
      job.output.write({reinterpret_cast<char const*>(data.data()), data.size()});
    } else {
      io::write_numbers(
          {data.data(), result.dtype(), result.shape()},
          {.separator = separator_of(job.output.extension()).value_or(' '), .swapped = array.element.swapped},
          job.output.sink());
    }
  });
}

/// The output's extension decides, if it names a separator that no cell holds. Cells are never quoted for it.
std::string output_separator(io::Table const& table, Extension extension) {
  auto const wanted = separator_of(extension);
  if (!wanted || table.separator.front() == *wanted) return table.separator;
  auto const cell = io::find_cell_with(table, *wanted);
  if (!cell) return {*wanted};
  // Where the comma is the decimal mark, this is what a .csv looks like.
  if (*wanted == ',' && table.separator.front() == ';') return table.separator;
  fail(ErrorCode::io_failure, "the cell '{}' holds the output's separator, a {}; give -o another extension",
       io::excerpt(*cell), *wanted == ',' ? "comma" : "tab");
}

void transpose_table(Job const& job, io::Table table) {
  table.separator = output_separator(table, job.output.extension());
  ConstView const result = permuted(table.view(), job.axes);
  table.storage = transpose(job, table.view(), result);
  table.rows = result.shape()[0];
  table.columns = result.shape()[1];
  job.report.element = "text";
  timed(job.report.seconds.write, [&] { io::write_table(table, job.output.sink()); });
}

void refuse_table_as_npy(Output const& output) {
  if (output.extension() != Extension::npy) return;
  throw UsageError(
      "a text table cannot be written as .npy, since its cells are kept as text and have no dtype");
}

io::Table read_table(os::InputFile& input, Extension extension, std::optional<char> delimiter) {
  std::string_view const text = input.all();
  input.load();
  return io::parse_table(text, delimiter ? *delimiter : guess_delimiter(text, extension));
}

void transpose_text(Job const& job, os::InputFile& input, Extension extension) {
  bool const is_empty = input.first(1).empty();
  if (extension == Extension::npy || (is_empty && job.output.extension() == Extension::npy)) {
    fail(ErrorCode::io_failure, "cannot read {}: {}", input.name(),
         is_empty ? "it is empty" : "it lacks the .npy magic string");
  }
  refuse_table_as_npy(job.output);
  transpose_table(job, read(job, input.name(), [&] { return read_table(input, extension, job.delimiter); }));
}

void commit(Job const& job, os::AtomicFile::Commit how) {
  timed(job.report.seconds.write, [&] { job.output.commit(how); });
}

void transpose_file(Job const& job, os::InputFile& input, Extension extension) {
  auto const format =
      read(job, input.name(), [&] { return io::detect_format(input.first(io::format_prefix_bytes)); });
  if (format == io::Format::npy) {
    transpose_npy(job, input);
  } else {
    transpose_text(job, input, extension);
  }
  // When the result replaces the only copy of the data, it is worth waiting for the disk.
  using enum os::AtomicFile::Commit;
  commit(job, job.output.replaces(input.descriptor()) ? durable : quick);
}

void transpose_typed_matrix(Job const& job) {
  refuse_table_as_npy(job.output);
  if (job.delimiter)
    throw UsageError("--delimiter is not for a matrix that is asked for; give - to type a table");
  if (job.axes) check_axes(*job.axes, 2);
  std::string const text = ask_for_matrix();
  print_aside("Result:\n");
  transpose_table(job, io::parse_table(text, ' '));
  commit(job, os::AtomicFile::Commit::quick);
}

Device start(std::string const& device_name) {
  Device const device = device::choose(device_name);
  device::synchronize(device);  // Makes the GPU's context now, so that no later step is charged for it.
  return device;
}

}  // namespace

void run_transpose(TransposeArguments const& arguments, SharedOptions const& options) {
  auto const axes = arguments.axes ? std::optional(parse_axes(*arguments.axes)) : std::nullopt;
  auto const delimiter =
      arguments.delimiter ? std::optional(parse_delimiter(*arguments.delimiter)) : std::nullopt;
  if (io::extension_of(arguments.output) == Extension::unsupported) {
    throw UsageError(
        fmt::format("-o {}: that format is not supported; use .npy, .csv, .tsv or .txt", arguments.output));
  }
  std::string const input_path = arguments.input.value_or("-");
  std::optional<os::InputFile> input;
  if (arguments.input || ::isatty(STDIN_FILENO) == 0) input.emplace(input_path);

  TransposeReport report;
  report.device = timed(report.seconds.start_up, [&] { return start(options.device); });
  Output output(arguments.output);
  // Nothing else may be mixed into a result on standard output.
  bool const result_is_on_stdout = output.is_same_file(STDOUT_FILENO);
  Job const job{
      .axes = axes,
      .delimiter = delimiter,
      .how = {.device = report.device, .warm_up = options.time || options.json, .verify = options.verify},
      .output = output,
      .report = report};
  if (input) {
    transpose_file(job, *input, io::extension_of(input_path));
  } else {
    transpose_typed_matrix(job);
  }

  if (options.json) {
    (result_is_on_stdout ? print_aside : print)(as_json(report));
  } else if (options.time) {
    print_aside(as_text(report));
  } else if (options.verify) {
    note(fmt::format("verified: the result from {} equals the reference loop's", to_string(report.device)));
  }
}

}  // namespace transom::cli
