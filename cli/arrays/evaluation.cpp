#include "arrays/evaluation.hpp"

#include <algorithm>

#include "arrays/input.hpp"
#include "arrays/ranges.hpp"
#include "arrays/result_labels.hpp"
#include "arrays/results.hpp"
#include "arrays/streaming.hpp"
#include "arrays/text_arguments.hpp"
#include "console.hpp"
#include "exec/evaluate.hpp"
#include "expr/ir/promotion.hpp"
#include "expr/parse/parser.hpp"
#include "learn/rungs.hpp"
#include "os/counted.hpp"
#include "os/fail.hpp"
#include "reference/verify.hpp"

namespace transom::cli {
namespace {

/// The values of an expression's names.
struct Values {
  struct Named {
    std::vector<std::string> names;
    io::Array array;
    /// A binary file, whose elements stay on the disk until the expression is known to fit.
    Input* unloaded = nullptr;
  };

  std::vector<Named> arrays;
  std::vector<Operand> scalars;

  [[nodiscard]] std::vector<ConstView> views() const {
    std::vector<ConstView> all;
    all.reserve(arrays.size());
    for (Named const& named : arrays) all.push_back(named.array.view);
    return all;
  }

  /// With `stored` for the arrays, which may have been moved to a device.
  [[nodiscard]] std::vector<Operand> operands(std::span<ConstView const> stored) const {
    std::vector<Operand> all = scalars;
    for (std::size_t index = 0; index < arrays.size(); ++index) {
      for (std::string const& name : arrays[index].names) all.emplace_back(name, stored[index]);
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

  [[nodiscard]] std::map<std::string, io::AxisLabels> labels() const {
    std::map<std::string, io::AxisLabels> all;
    for (Named const& named : arrays) {
      for (std::string const& name : named.names) {
        if (std::ranges::any_of(named.array.labels, [](auto const& axis) { return axis != nullptr; }))
          all[name] = named.array.labels;
      }
    }
    return all;
  }

  [[nodiscard]] std::vector<std::string> from_text() const {
    std::vector<std::string> all;
    for (auto const& [names, array, unloaded] : arrays) {
      if (unloaded == nullptr) all.insert(all.end(), names.begin(), names.end());
    }
    return all;
  }

  /// That of the first input that had one.
  [[nodiscard]] char separator() const {
    auto const first =
        std::ranges::find_if(arrays, [](Named const& named) { return named.array.delimiter.has_value(); });
    return first == arrays.end() ? ' ' : *first->array.delimiter;
  }
};

/// The library's `dtype` option never lowers the kind, so the command makes such a copy itself.
bool lowers_kind(DType from, std::optional<DType> to) {
  return to && expr::category_of(*to_type(*to)) < expr::category_of(*to_type(from));
}

/// A table of numbers alone, beside one with names, would lose a row and a column to an option for the other.
void check_shared_labels(Values const& values) {
  auto const bare =
      std::ranges::find(values.arrays, true, [](auto const& named) { return named.array.looks_bare; });
  auto const other = std::ranges::find_if(
      values.arrays, [](auto const& named) { return named.array.delimiter && !named.array.looks_bare; });
  if (bare == values.arrays.end() || other == values.arrays.end()) return;
  throw UsageError(
      fmt::format("--labels applies to every table, but {} has only numbers; name the tables that have "
                  "labels, as in --labels {}=both",
                  bare->names[0], other->names[0]));
}

void read_files(Job& job, std::span<Input> inputs, Bindings const& bindings, io::TextOptions const& options,
                std::map<std::string, io::Margins> const& labels, Values& values) {
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    Input& input = inputs[index];
    auto const& names = bindings.files[index].names;
    input.identify(job);
    if (!input.is_binary()) {
      io::TextOptions own = options;
      auto const named =
          std::ranges::find_if(names, [&](std::string const& name) { return labels.contains(name); });
      if (named != names.end()) own.labels = labels.at(*named);
      values.arrays.push_back({names, input.read_numbers(job, own)});
      values.arrays.back().array.looks_bare &= named == names.end();
      continue;
    }
    io::ArrayLayout const& layout = input.read_layout(job);
    io::NpyDType const& element = layout.header.element;
    if (element.dtype.kind() == DType::Kind::opaque) {
      fail(ErrorCode::invalid_argument,
           "{} holds elements of dtype {}, which can be transposed but not computed with", input.name(),
           io::excerpt(element.descr));
    }
    DType const dtype = lowers_kind(element.dtype, options.dtype) ? *options.dtype : element.dtype;
    values.arrays.push_back(
        {names, {.view = {&layout, dtype, layout.header.shape}, .owner = nullptr}, &input});
  }
}

void load(Job& job, Input& input, io::Array& array, std::optional<DType> dtype, bool streams) {
  io::Array const stored = array = streams ? input.leave_in_file(job, true) : input.load(job, true);
  if (dtype) timed(job.seconds().read, [&] { check_values_fit(job, input.name(), stored.view, *dtype); });
  if (!lowers_kind(stored.view.dtype(), dtype)) return;
  auto const buffer = std::make_shared<device::Buffer>(streams ? 0 : stored.view.size() * dtype->size());
  View const cast(
      streams ? job.stored().add(os::RandomFile::temporary(job.budget().temporary_folder)) : buffer->data(),
      *dtype, stored.view.shape());
  timed(job.seconds().read, [&] {
    evaluate_on_host(job, cast, expr::parse(fmt::format("x.astype('{}')", to_string(*dtype))),
                     {{"x", stored.view}});
  });
  array = {.view = cast, .owner = buffer};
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

bool is_too_large(Job& job, Values const& values, std::size_t result_bytes) {
  // As much again for temporaries and byte-swapped copies. The job has counted the arrays that have an owner.
  double bytes = 2 * static_cast<double>(result_bytes);
  for (auto const& [names, array, unloaded] : values.arrays) {
    if (job.is_in_file(array.view)) return true;
    if (!array.owner) bytes += 2 * static_cast<double>(array.view.size() * array.view.dtype().size());
  }
  return job.must_stream(static_cast<std::int64_t>(std::min(bytes, 1e18)));
}

/// Returns how many elements could not be checked.
std::int64_t check_verdict(reference::Verdict const& verdict, std::int64_t elements, Device device) {
  if (verdict.wrong > 0) {
    fail(ErrorCode::device_failure,
         "verify: the result from {} differs from the reference loop's in {}{}: {}", to_string(device),
         verdict.counted_all ? "" : "at least ", counted(verdict.wrong, "element"), verdict.example);
  }
  if (verdict.undecided == elements) {
    fail(ErrorCode::device_failure,
         "verify: no element could be checked, since rounding errors could give each any value; nothing was "
         "written");
  }
  if (verdict.undecided > 0) {
    note(fmt::format("verify: {} could not be checked, since rounding errors could give them any value",
                     counted(verdict.undecided, "element")));
  }
  return verdict.undecided;
}

}  // namespace

void run_evaluation(Evaluation const& evaluation, SharedOptions const& options) {
  auto const& [expression, bindings, arguments, layout, output, rung, memory, adapt, result_for] = evaluation;
  io::TextOptions const text = options_of(arguments);
  auto const margins = labels_by_name(arguments, expression.names());
  check_output_name(output);
  std::vector<Input> inputs;
  inputs.reserve(bindings.files.size());
  for (Bindings::File const& file : bindings.files) inputs.emplace_back(file.path);
  std::optional<Input> stream;
  if (layout) stream.emplace(*bindings.stream_path);

  Job job(output, options, memory);
  if (rung) job.keep_in_memory("--kernel");
  if (expr::parse(expression.text()).may_have_matmul()) job.keep_in_memory("a matrix product");
  Values values{.arrays = {}, .scalars = bindings.scalars};
  read_files(job, inputs, bindings, text, margins, values);
  check_shared_labels(values);
  if (layout) {
    stream->identify(job);
    add_named_values(stream->read_stream(job, *layout, text), expression, values);
  } else if (std::ranges::none_of(inputs, &Input::is_text)) {
    refuse_options_of_text(text, "no operand is either");
  }
  Options const how{.dtype = text.dtype};
  PackedResults const results(expression,
                              result_for ? std::vector{result_for(values.views(), how)}
                                         : expression.results(values.operands(values.views()), how),
                              job.format());
  auto const& [shape, dtype] = results.block();
  job.name_result(results.name());
  auto const parts = [&] { return Subexpressions(expression, values.operands(values.views()), text.dtype); };
  auto const labels = values.labels();
  job.set_result(
      {shape, dtype, values.separator(),
       arguments.drop_labels || labels.empty() ? io::AxisLabels() : labels_of_result(parts(), labels),
       std::nullopt, results.members()});
  for (auto const& [names, array, unloaded] : values.arrays) {
    for (std::string const& name : names) job.report().inputs.push_back({name, array.view.shape()});
  }
  bool const streams = is_too_large(job, values, io::bytes_of(shape, dtype.size()));
  for (auto& [names, array, unloaded] : values.arrays) {
    if (unloaded != nullptr) load(job, *unloaded, array, text.dtype, streams);
  }
  if (auto const names = values.from_text(); !text.dtype && !names.empty())
    timed(job.seconds().start_up, [&] { check_no_overflow(job, parts(), names); });

  if (streams) {
    auto const run = [&](View const& out, expr::Backend& backend) {
      exec::evaluate_with(backend, results.views_in(out), expression, values.operands(values.views()), how);
    };
    run_streamed({values.views(), run}, job);
    return job.finish();
  }

  auto const run = [&](View const& out, std::span<ConstView const> stored) {
    evaluate(results.views_in(out), expression, values.operands(stored), how);
  };
  auto const verify = [&](ConstView const& block, Device device) {
    std::int64_t undecided = 0;
    for (std::size_t which = 0; View const& result : results.views_in(block)) {
      reference::Verdict const verdict =
          reference::verify(result, expression, values.operands(values.views()), how, which++);
      if (result.size() != 0) undecided += check_verdict(verdict, result.size(), device);
    }
    return undecided;
  };
  Computation computation{
      .inputs = values.views(), .shape = shape, .dtype = dtype, .run = run, .verify = verify};
  if (adapt) adapt(computation, job);
  if (rung) use_rung(*rung, values.arrays_of(expression), computation, job);
  device::Buffer const result = compute(computation, options, job.report());
  job.write({result.data(), result.size()});
  job.finish();
}

}  // namespace transom::cli
