#include "evaluation.hpp"

#include <algorithm>

#include "console.hpp"
#include "expr/parser.hpp"
#include "input.hpp"
#include "ops/evaluate.hpp"
#include "os/counted.hpp"
#include "os/fail.hpp"
#include "reference/verify.hpp"
#include "rung_computation.hpp"
#include "streaming.hpp"

namespace transom::cli {
namespace {

/// The values of an expression's names.
struct Values {
  struct Named {
    std::vector<std::string> names;
    io::Array array;
  };

  std::vector<Named> arrays;
  std::vector<Operand> scalars;

  [[nodiscard]] std::vector<ConstView> views() const {
    std::vector<ConstView> all;
    all.reserve(arrays.size());
    for (Named const& named : arrays) all.push_back(named.array.view);
    return all;
  }

  /// With `places` for the arrays, which may have been moved to a device.
  [[nodiscard]] std::vector<Operand> operands(std::span<ConstView const> places) const {
    std::vector<Operand> all = scalars;
    for (std::size_t index = 0; index < arrays.size(); ++index) {
      for (std::string const& name : arrays[index].names) all.emplace_back(name, places[index]);
    }
    return all;
  }

  /// In the order of its names.
  [[nodiscard]] std::vector<ConstView> arrays_of(Expression const& expression) const {
    if (!scalars.empty())
      throw UsageError(fmt::format("--kernel takes matrices, but {} is a number", scalars[0].name()));
    std::vector<Operand> const all = operands(views());
    std::vector<ConstView> ordered;
    for (std::string const& name : expression.names())
      ordered.push_back(*std::ranges::find(all, name, &Operand::name)->view());
    return ordered;
  }

  /// That of the first input that had one.
  [[nodiscard]] char separator() const {
    auto const first =
        std::ranges::find_if(arrays, [](Named const& named) { return named.array.delimiter.has_value(); });
    return first == arrays.end() ? ' ' : *first->array.delimiter;
  }
};

/// A .npy operand, whose elements stay on the disk until the expression is known to fit.
struct NpyOperand {
  Input* input;
  std::size_t index;
  bool swapped;
};

/// Text that a dtype cannot hold is refused, but an array is cast without a look at its values.
void note_lost_parts(std::string_view name, DType from, DType to) {
  using enum DType::Kind;
  auto const is_whole = [](DType dtype) {
    return dtype.kind() == signed_integer || dtype.kind() == unsigned_integer;
  };
  auto const drops = [&](char const* parts) {
    note(fmt::format("{} holds {}, so --dtype {} drops any {}", name, to_string(from), to_string(to), parts));
  };
  if (from.kind() == boolean || to.kind() == boolean) return;
  if (from.kind() == complex && to.kind() != complex) return drops("imaginary parts");
  if (!is_whole(from) && is_whole(to)) drops("fractions");
}

std::vector<NpyOperand> read_files(Job& job, std::span<Input> inputs, Bindings const& bindings,
                                   io::TextOptions const& options, Values& values) {
  std::vector<NpyOperand> unloaded;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    Input& input = inputs[index];
    auto const& names = bindings.files[index].names;
    if (input.identify(job) != io::Format::npy) {
      values.arrays.push_back({names, input.read_numbers(job, options)});
      continue;
    }
    io::ArrayLayout const& layout = input.read_layout(job);
    io::NpyDType const& element = layout.header.element;
    if (element.dtype.kind() == DType::Kind::opaque) {
      fail(ErrorCode::invalid_argument,
           "{} holds elements of dtype {}, which can be transposed but not computed with", input.name(),
           io::excerpt(element.descr));
    }
    if (options.dtype) note_lost_parts(input.name(), element.dtype, *options.dtype);
    unloaded.push_back({.input = &input, .index = values.arrays.size(), .swapped = element.swapped});
    values.arrays.push_back({names, {.view = layout.view_at(&layout), .owner = nullptr}});
  }
  return unloaded;
}

void refuse_options_of_tables(io::TextOptions const& options) {
  if (options.delimiter || options.decimal || !options.missing.empty() || options.skip_rows ||
      options.skip_columns) {
    throw UsageError(
        "--delimiter, --decimal, --na, --skip-rows and --skip-columns are for tables and streams, not for "
        ".npy or Matrix Market files");
  }
}

void load(Job& job, NpyOperand const& operand, io::Array& array) {
  array.view = operand.input->load(job);
  if (!operand.swapped) return;
  ConstView const& stored = array.view;
  auto const native = std::make_shared<device::Buffer>(stored.size() * stored.dtype().size());
  timed(job.seconds().read, [&] { io::swap_bytes(native->data(), stored); });
  array = {.view = {native->data(), stored.dtype(), stored.shape(), stored.byte_strides()}, .owner = native};
}

void add_named_values(std::vector<io::NamedValue> const& read, Expression const& expression, Values& values) {
  for (auto const& [name, value] : read) {
    if (std::ranges::count(expression.names(), name) == 0) continue;
    if (auto const* const array = std::get_if<io::Array>(&value)) {
      values.arrays.push_back({{name}, *array});
    } else {
      values.scalars.emplace_back(name, std::get<Scalar>(value));
    }
  }
}

bool has_product(Expression const& expression) {
  return std::ranges::count(expr::parse(expression.text()).nodes, expr::Syntax::Form::product,
                            &expr::Syntax::Node::form) != 0;
}

bool is_too_large(Job& job, Values const& values, std::size_t result_bytes) {
  // As much again for temporaries and byte-swapped copies. The job has counted the arrays that have an owner.
  double bytes = 2 * static_cast<double>(result_bytes);
  for (auto const& [names, array] : values.arrays) {
    if (job.places().find(array.view.data()).file != nullptr) return true;
    if (!array.owner) bytes += 2 * static_cast<double>(array.view.size() * array.view.dtype().size());
  }
  return job.must_stream(static_cast<std::int64_t>(std::min(bytes, 1e18)));
}

/// Returns how many elements could not be checked.
std::int64_t check_verdict(reference::Verdict const& verdict, Device device) {
  if (verdict.wrong > 0) {
    fail(ErrorCode::device_failure,
         "verify: the result from {} differs from the reference loop's in {}{}: {}", to_string(device),
         verdict.counted_all ? "" : "at least ", counted(verdict.wrong, "element"), verdict.example);
  }
  if (verdict.undecided > 0) {
    note(fmt::format("verify: {} could not be checked, since rounding errors could give them any value",
                     counted(verdict.undecided, "element")));
  }
  return verdict.undecided;
}

}  // namespace

void run_evaluation(Evaluation const& evaluation, SharedOptions const& options) {
  auto const& [expression, bindings, text, layout, output, rung, memory, adapt, result_for] = evaluation;
  check_output_name(output);
  std::vector<Input> inputs;
  inputs.reserve(bindings.files.size());
  for (Bindings::File const& file : bindings.files) inputs.emplace_back(file.path);
  std::optional<Input> stream;
  if (layout) stream.emplace(*bindings.stream_path);

  Job job(output, options, memory);
  if (rung) job.keep_in_memory("--kernel");
  if (has_product(expression)) job.keep_in_memory("a matrix product");
  Values values{.arrays = {}, .scalars = bindings.scalars};
  std::vector<NpyOperand> const unloaded = read_files(job, inputs, bindings, text, values);
  if (layout) {
    stream->identify(job);
    add_named_values(stream->read_stream(job, *layout, text), expression, values);
  } else if (std::ranges::none_of(inputs, &Input::is_text)) {
    refuse_options_of_tables(text);
  }
  Options const how{.dtype = text.dtype};
  auto const [shape, dtype] =
      result_for ? result_for(values.views(), how) : expression.result(values.operands(values.views()), how);
  job.check_result(shape, dtype);
  for (auto const& [names, array] : values.arrays) {
    for (std::string const& name : names) job.report().inputs.push_back({name, array.view.shape()});
  }
  if (is_too_large(job, values, io::bytes_of(shape, dtype.size()))) {
    for (NpyOperand const& operand : unloaded)
      values.arrays[operand.index].array.view = operand.input->leave_in_file(job, true);
    auto const run = [&](View const& out, expr::Backend& backend) {
      ops::evaluate_with(backend, out, expression, values.operands(values.views()), how);
    };
    run_streamed({values.views(), shape, dtype, run, values.separator()}, job);
    return job.finish();
  }

  for (NpyOperand const& operand : unloaded) load(job, operand, values.arrays[operand.index].array);
  auto const run = [&](View const& out, std::span<ConstView const> places) {
    evaluate(out, expression, values.operands(places), how);
  };
  auto const verify = [&](ConstView const& result, Device device) {
    return check_verdict(reference::verify(result, expression, values.operands(values.views()), how), device);
  };
  Computation computation{
      .inputs = values.views(), .shape = shape, .dtype = dtype, .run = run, .verify = verify};
  if (adapt) adapt(computation, job);
  if (rung) use_rung(*rung, values.arrays_of(expression), computation, job);
  device::Buffer const result = compute(computation, options, job.report());
  job.write({result.data(), dtype, shape}, values.separator());
  job.finish();
}

}  // namespace transom::cli
