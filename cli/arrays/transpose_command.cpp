#include "arrays/commands.hpp"

#include <unistd.h>

#include <algorithm>

#include "arrays/computation.hpp"
#include "arrays/streaming.hpp"
#include "arrays/transpose_table.hpp"
#include "axes.hpp"
#include "console.hpp"
#include "core/dtypes.hpp"
#include "learn/rungs.hpp"
#include "prompt.hpp"

namespace transom::cli {
namespace {

/// What is to be done with the input.
struct Transposition {
  std::optional<Dims> axes;
  std::optional<RungChoice> rung;
  io::TextOptions text;
  bool drops_labels;
};

/// `result` is `source` with its axes permuted.
device::Buffer to_c_order(Job& job, Transposition const& how, ConstView const& source,
                          ConstView const& result) {
  job.report().inputs = {{.name = "", .shape = source.shape()}};
  Computation computation = copy_of(result);
  if (how.rung) use_rung(*how.rung, {&source, 1}, computation, job);
  return compute(computation, job.options(), job.report());
}

/// The array is in memory or among the job's places.
void permute_array(Job& job, Transposition const& how, ConstView const& array) {
  ConstView const result = permuted(array, how.axes);
  if (!job.is_in_file(result)) {
    device::Buffer const data = to_c_order(job, how, array, result);
    return job.write({data.data(), data.size()});
  }
  job.report().inputs = {{.name = "", .shape = array.shape()}};
  auto const run = [&](View const& out, expr::Backend& backend) {
    backend.copy(make_copy_nest(out, result));
  };
  run_streamed({{result}, run}, job);
}

bool keeps_order(Transposition const& how) {
  return how.axes && !how.axes->empty() && (*how.axes)[0] % 2 == 0;
}

void transpose_numbers(Job& job, Transposition const& how, io::Array const& array) {
  io::AxisLabels labels = how.drops_labels ? io::AxisLabels() : array.labels;
  if (!keeps_order(how)) std::ranges::reverse(labels);
  job.set_result(
      {permuted(array.view, how.axes).shape(), array.view.dtype(), array.delimiter.value_or(' '), labels});
  permute_array(job, how, array.view);
}

void transpose_binary(Job& job, Transposition const& how, Input& input) {
  io::ArrayLayout const& layout = input.read_layout(job);
  io::NpyDType const& element = layout.header.element;
  // Safetensors has one byte order.
  bool const as_numbers =
      job.format() == io::Extension::safetensors && element.dtype.kind() != DType::Kind::opaque;
  job.name_result(input.member());
  job.set_result({.shape = permuted(layout.view_at(&layout), how.axes).shape(),
                  .dtype = element.dtype,
                  .element = element});
  bool const is_large =
      job.must_stream((as_numbers && element.swapped ? 3 : 2) * static_cast<std::int64_t>(layout.bytes()));
  permute_array(job, how,
                (is_large ? input.leave_in_file(job, as_numbers) : input.load(job, as_numbers)).view);
}

bool writes_numbers(Job const& job, Transposition const& how) {
  return job.writes_binary() || job.format() == io::Extension::mtx || how.drops_labels;
}

void refuse_options_of_numbers(io::TextOptions const& options, std::string const& name) {
  if (!options.skip_columns && !options.dtype) return;
  throw UsageError(
      fmt::format("--dtype and --skip-columns need --read, or a table and -o x.npy or --drop-labels: "
                  "transpose keeps the elements "
                  "of {} as they are",
                  name));
}

void permute_references(Job& job, Transposition const& how, tables::Table table) {
  permute_table(job, std::move(table), [&](ConstView const& source, Dims& shape) {
    ConstView const result = permuted(source, how.axes);
    shape = result.shape();
    return to_c_order(job, how, source, result);
  });
}

void transpose_cells(Job& job, Transposition const& how, Input& input) {
  refuse_options_of_numbers(how.text, input.name());
  tables::Options const options{input.options_for_text(how.text), separator_of(job.format())};
  if (keeps_order(how)) job.keep_in_memory("a table with --axes 0,1");
  constexpr std::int64_t growth = 9;  // In memory, a letter and its separator get two references.
  if (job.may_stream() || input.with_name(job, [&] { return input.must_stream(job, growth); }))
    return stream_table(job, input, options);
  tables::Table table = input.with_name(job, [&] {
    return timed(job.seconds().read,
                 [&] { return tables::read_table(input.source(), options, input.notes()); });
  });
  input.refuse_loss(table.is_abridged);
  permute_references(job, how, std::move(table));
}

void transpose_table(Job& job, Transposition const& how, Input& input) {
  if (how.axes) check_axes(*how.axes, 2);
  if (!writes_numbers(job, how)) return transpose_cells(job, how, input);
  if (how.text.fill)
    throw UsageError("--fill is for a table whose cells stay text, but this output takes numbers");
  check_delimiter_of_numbers(how.text);
  auto const read = [&] {
    try {
      return input.read_numbers(job, how.text);
    } catch (Error const& error) {
      if (job.format() != io::Extension::raw) throw;
      fail(error.code(), "{}. An output named {} takes numbers; for text, name it .txt", error.what(),
           io::plain_suffix_of(job.output().path()));
    }
  };
  transpose_numbers(job, how, read());
}

void transpose_file(Job& job, Transposition const& how, Input& input) {
  input.identify(job);
  if (input.is_text()) return transpose_table(job, how, input);
  refuse_options_of_text(how.text, fmt::format("{} is {}", input.name(), io::name_of(input.format())));
  if (!input.is_binary()) return transpose_numbers(job, how, input.read_numbers(job, how.text));
  refuse_options_of_numbers(how.text, input.name());
  transpose_binary(job, how, input);
}

/// Its dtype may be opaque, which text cannot be read as.
io::NpyHeader raw_header(std::string const& shape, std::optional<std::string> const& name) {
  auto const dtype = parse_dtype(name.value_or(""));
  if (!dtype) {
    throw UsageError(
        fmt::format("--shape needs --dtype, such as float32, or opaque12 for any elements of 12 bytes{}",
                    name ? fmt::format("; '{}' is none", *name) : ""));
  }
  bool const is_opaque = dtype->kind() == DType::Kind::opaque;
  io::NpyDType const other{is_opaque ? fmt::format("'|V{}'", dtype->size()) : "", *dtype};
  return {is_opaque ? other : io::npy_dtype_of(*dtype).value_or(other), parse_shape("--shape", shape)};
}

void transpose_stream(Job& job, Transposition const& how, Input& input, io::StreamLayout const& layout) {
  auto const is_array = [](io::StreamItem const& item) { return item.extents.has_value(); };
  if (std::ranges::count_if(layout, is_array) != 1) {
    throw UsageError("--read: transpose takes one array, as in 'm n A[m,n]'; eval takes several");
  }
  auto const array = std::ranges::find_if(layout, is_array);
  if (how.axes) check_axes(*how.axes, array->extents->size());
  check_delimiter_of_numbers(how.text);
  input.identify(job);
  auto const values = input.read_stream(job, layout, how.text);
  transpose_numbers(job, how, std::get<io::Array>(values[array - layout.begin()].value));
}

void transpose_typed_matrix(Job& job, Transposition const& how) {
  if (writes_numbers(job, how))
    throw UsageError("a matrix that is asked for stays text; give - to type a table of numbers");
  refuse_options_of_text(how.text, "this matrix is asked for; give - to type a table");
  refuse_options_of_numbers(how.text, "a typed matrix");
  if (how.axes) check_axes(*how.axes, 2);
  std::string const text = ask_for_matrix();
  print_aside("Result:\n");
  permute_references(
      job, how,
      tables::read_table(io::source_of(text),
                         {{.delimiter = ' ', .skip_rows = 0, .comment = ""}, separator_of(job.format())},
                         [](std::string const& /*remark*/) {}));
}

}  // namespace

void run_transpose(TransposeArguments const& arguments, SharedOptions const& options) {
  TextArguments text = arguments.text;
  std::optional<io::NpyHeader> raw;
  if (arguments.shape && text.layout) throw UsageError("--shape is for a raw file, and --read for text");
  if (arguments.shape) raw = raw_header(*arguments.shape, std::exchange(text.dtype, std::nullopt));
  Transposition const how{arguments.axes ? std::optional(parse_axes(*arguments.axes)) : std::nullopt,
                          choose_rung(ladder_of(ladders::Task::transpose), arguments.kernel),
                          options_of(text), text.drop_labels};
  if (how.rung && how.axes && *how.axes != Dims{1, 0})
    throw UsageError("--kernel: the only --axes that a rung takes are 1,0");
  labels_by_name(text, {});
  auto const layout = layout_of(text);
  check_output_name(arguments.output);
  std::optional<Input> input;
  if (arguments.input || layout || raw || ::isatty(STDIN_FILENO) == 0)
    input.emplace(arguments.input.value_or("-"));

  Job job(arguments.output, options, arguments.memory);
  if (how.rung) job.keep_in_memory("--kernel");
  if (raw) {
    refuse_options_of_text(how.text, "--shape is for a raw file");
    input->take_as_raw(job, *raw);
    transpose_binary(job, how, *input);
  } else if (layout) {
    transpose_stream(job, how, *input, *layout);
  } else if (input) {
    transpose_file(job, how, *input);
  } else {
    transpose_typed_matrix(job, how);
  }
  job.finish();
}

}  // namespace transom::cli
