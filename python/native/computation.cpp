#include "python/native/module.hpp"

#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <stdexcept>

#include "core/dtypes.hpp"
#include "exec/evaluate.hpp"
#include "exec/summary.hpp"
#include "expr/ir/interpreter.hpp"
#include "expr/ir/pairing.hpp"
#include "expr/ir/typing.hpp"
#include "expr/parse/parser.hpp"
#include "expr/parse/syntax.hpp"
#include "expr/parse/vocabulary.hpp"
#include "os/fail.hpp"
#include "python/native/place.hpp"
#include "python/native/shortcut.hpp"
#include "python/native/view.hpp"

namespace transom::python {
namespace {

bool is_wide(Type type) { return expr::in_32_bits(type) != type; }

bool is_wide_input(expr::GraphNode const& node) {
  return node.is(Op::input) && is_wide(node.instruction.type);
}

/// Whether the program's own numbers have an integer that 32 bits cannot hold.
bool has_wide_integer(expr::Graph const& graph) {
  auto const is_too_wide = [&](int at) {
    expr::Instruction const& leaf = graph.nodes[at].instruction;
    if ((!graph.nodes[at].is(Op::constant) && !graph.nodes[at].is(Op::scalar)) ||
        !math::is_integer(leaf.type) || !is_wide(leaf.type))
      return false;
    Type const narrow = expr::in_32_bits(leaf.type);
    math::Value const back =
        expr::convert(narrow, leaf.type, expr::convert(leaf.type, narrow, leaf.constant));
    return std::memcmp(&back, &leaf.constant, sizeof(std::int64_t)) != 0;
  };
  return std::ranges::any_of(std::views::iota(0, static_cast<int>(graph.nodes.size())), is_too_wide);
}

/// An expression with no operands bound yet. They are given in the order of its names, as views or numbers.
class Computation {
 public:
  Computation(std::string_view operation, expr::Syntax syntax, std::string_view transforms = {})
      : operation_(operation), evaluation_(operation, std::move(syntax), transforms) {}

  [[nodiscard]] std::string_view operation() const { return operation_; }
  [[nodiscard]] std::string const& text() const { return syntax().text; }
  [[nodiscard]] std::vector<std::string> const& names() const { return syntax().names; }

  /// Of one that has no transforms yet.
  [[nodiscard]] Computation transformed(std::string_view transforms) const {
    return {operation_, syntax(), transforms};
  }

  /// The shape and the dtype of each, and whether they make a tuple.
  [[nodiscard]] std::pair<nb::list, bool> results(nb::list const& values,
                                                  std::optional<std::string_view> dtype) const {
    std::vector<Operand> const operands = bind(values);
    expr::Graph const graph = typed(operands, dtype);
    nb::list all;
    for (int const output : graph.outputs) {
      DType const type = graph.nodes[output].dtype;
      all.append(
          nb::make_tuple(to_tuple(graph.nodes[output].shape), NamedType(to_string(type), type.size())));
    }
    return {all, graph.is_tuple};
  }

  void run(nb::list const& outputs, nb::list const& values, std::optional<std::string_view> dtype,
           Place const& place, std::optional<Device> device, std::size_t memory) const {
    std::vector<View> views;
    views.reserve(outputs.size());
    for (nb::handle const output : outputs) {
      Array const& out = nb::cast<Array const&>(output);
      check_writable(operation_, out);
      check_numeric("the output", out);
      views.push_back(out.view);
    }
    std::vector<Operand> const operands = bind(values);
    try {
      run_at(place, {.dtype = dtype_named(dtype), .device = device, .memory = memory},
             [&](Options const& options) { evaluation_.run(views, operands, options); });
    } catch (Error const&) {
      // A plan that is found is not typed again, so only a failure shows what may be a TypeError.
      expr::Graph const graph = typed(operands, dtype);
      for (std::size_t at = 0; at < views.size() && views.size() == graph.outputs.size(); ++at) {
        if (graph.output(at).dtype == views[at].dtype()) continue;
        wrong_type("{}: the result is {}, but {} is {}; the dtype argument casts the inputs", operation_,
                   to_string(graph.output(at).dtype),
                   views.size() == 1 ? "the output" : fmt::format("output {}", at),
                   nb::cast<Array const&>(outputs[at]).type_name);
      }
      throw;
    }
  }

  /// As `Shortcut::run`.
  nb::object try_run(nb::handle operands, nb::handle out, std::optional<std::string_view> name) {
    std::optional<DType> const dtype = name ? parse_dtype(*name) : std::nullopt;
    return name && !dtype ? nb::none() : shortcut_.run(evaluation_, operands, out, dtype);
  }

  [[nodiscard]] std::string explain(nb::list const& values, std::optional<std::string_view> dtype) const {
    return exec::summarize(evaluation_, bind(values), {.dtype = dtype_named(dtype)});
  }

  /// For each operand, whether a result depends on its elements.
  [[nodiscard]] std::vector<bool> reads(nb::list const& values, std::optional<std::string_view> dtype) const {
    std::vector<Operand> const operands = bind(values);
    expr::Graph const graph = typed(operands, dtype);
    std::vector<bool> const needed = graph.needed_by(graph.outputs);
    std::vector<bool> found(operands.size());
    for (std::size_t at = 0; at < needed.size(); ++at) {
      if (needed[at] && graph.nodes[at].is(Op::input)) found[graph.nodes[at].instruction.index] = true;
    }
    return found;
  }

  /// The results of 64 bits, unless the caller has asked for 64 in some way.
  [[nodiscard]] std::vector<std::size_t> wide_results(nb::list const& values,
                                                      std::optional<std::string_view> dtype) const {
    std::vector<Operand> const operands = bind(values);
    expr::Graph const graph = typed(operands, dtype);
    auto const names_wide = [](expr::Syntax::Node const& node) {
      return node.form == expr::Syntax::Form::dtype && is_wide(node.type);
    };
    bool const is_asked = is_wide(to_type(dtype_named(dtype).value_or(boolean)).value_or(Type::boolean)) ||
                          std::ranges::any_of(syntax().nodes, names_wide) ||
                          std::ranges::any_of(graph.nodes, is_wide_input) || has_wide_integer(graph);
    std::vector<std::size_t> wide;
    for (std::size_t at = 0; at < graph.outputs.size() && !is_asked; ++at) {
      if (is_wide(graph.output(at).instruction.type)) wide.push_back(at);
    }
    return wide;
  }

  /// Whether its shapes may depend on more than which extents are 0, 1 or equal.
  [[nodiscard]] bool computes_extents() const {
    using enum expr::Builtin;
    using Form = expr::Syntax::Form;
    constexpr std::array arithmetic{reshape,     broadcast_to, diagonal, split,  unstack,
                                    concatenate, stack,        hstack,   vstack, pad,
                                    repeat,      tile,         view,     shape,  size};
    return std::ranges::any_of(syntax().nodes, [&](expr::Syntax::Node const& node) {
      // A list is an array of its own length, unless it is some axes.
      std::size_t const arrays =
          node.form == Form::reduction || (node.form == Form::call && node.builtin != clip)
              ? 1
              : node.arguments.size();
      auto const is_list = [&](int at) { return syntax().nodes[at].form == Form::tuple; };
      return node.form == Form::subscript || node.form == Form::spread ||
             (node.form == Form::call && std::ranges::count(arithmetic, node.builtin) != 0) ||
             std::ranges::any_of(std::span(node.arguments).first(arrays), is_list);
    });
  }

  [[nodiscard]] bool is_typed_by_value(nb::list const& values, std::optional<std::string_view> dtype) const {
    return typed(bind(values), dtype).is_typed_by_value;
  }

  /// With each two axes that meet, whether either has been rearranged.
  [[nodiscard]] nb::list paired_axes(nb::list const& values, std::optional<std::string_view> dtype) const {
    std::vector<Operand> const operands = bind(values);
    std::ignore = typed(operands, dtype);  // For the kind of its errors.
    nb::list all;
    for (auto const& [a, b] : pair_axes(expr::build_graph(syntax(), operands, dtype_named(dtype), operation_,
                                                          expr::Purpose::pairing))
                                  .pairs)
      all.append(nb::make_tuple(a.axis, b.axis, a.is_rearranged || b.is_rearranged));
    return all;
  }

  /// Throws the error for an operand that is not among those `given`, with its caret and the nearest name.
  void refuse_names(std::vector<std::string> const& given, std::string const& missing) const {
    std::vector<Operand> operands;
    operands.reserve(given.size());
    for (std::string const& name : given) operands.emplace_back(name, 0);
    expr::Syntax alone = syntax();
    std::erase_if(alone.nodes, [&](expr::Syntax::Node const& node) {
      return node.form != expr::Syntax::Form::operand || alone.names[node.name] != missing;
    });
    std::ignore = expr::build_graph(alone, operands, std::nullopt, operation_);
  }

 private:
  [[nodiscard]] expr::Syntax const& syntax() const { return evaluation_.syntax(); }

  /// A dtype that is of a lower kind than an operand is a TypeError, like any other wrong dtype.
  [[nodiscard]] expr::Graph typed(std::vector<Operand> const& operands,
                                  std::optional<std::string_view> name) const {
    std::optional<DType> const dtype = dtype_named(name);
    try {
      return evaluation_.graph(operands, dtype);
    } catch (Error const& error) {
      auto const is_lowered = [&](Operand const& operand) {
        return dtype && operand.view() != nullptr && expr::lowers_kind(operand.view()->dtype(), *dtype);
      };
      if (std::ranges::any_of(operands, is_lowered)) throw nb::type_error(error.what());
      throw;
    }
  }

  [[nodiscard]] std::vector<Operand> bind(nb::list const& values) const {
    std::vector<Operand> operands;
    operands.reserve(syntax().names.size());
    Operand const* first_array = nullptr;
    for (std::string const& name : syntax().names) {
      nb::object const value = values[operands.size()];
      if (!nb::isinstance<Array>(value)) {
        operands.emplace_back(name, scalar(name, value));
        continue;
      }
      Array const& array = nb::cast<Array const&>(value);
      check_numeric(name, array);
      operands.emplace_back(name, ConstView(array.view));
      if (first_array == nullptr) first_array = &operands.back();
      if (Device const device = first_array->view()->device(); device != array.view.device()) {
        fail(ErrorCode::invalid_argument, "{}: {} is on {}, but {} is on {}", operation_, first_array->name(),
             to_string(device), name, to_string(array.view.device()));
      }
    }
    return operands;
  }

  [[nodiscard]] Scalar scalar(std::string const& name, nb::handle value) const {
    if (std::optional<Scalar> const number = scalar_of(value)) return *number;
    throw std::overflow_error(fmt::format("{}: the integer {} does not fit in 64 bits", operation_, name));
  }

  void check_numeric(std::string_view name, Array const& array) const {
    if (array.view.dtype().kind() != DType::Kind::opaque) return;
    wrong_type("{}: {} is {}, which transpose, contiguous and copyto can move, but nothing can compute on",
               operation_, name, array.type_name);
  }

  [[nodiscard]] std::optional<DType> dtype_named(std::optional<std::string_view> name) const {
    if (!name) return std::nullopt;
    std::optional<DType> const dtype = parse_dtype(*name);
    if (!dtype || dtype->kind() == DType::Kind::opaque) {
      wrong_type(
          "{}: the dtype is {}, not bool, int8 to int64, uint8 to uint64, float16 to float64, bfloat16, "
          "a float8 or float4_e2m1fn, complex64 or complex128",
          operation_, *name);
    }
    return dtype;
  }

  std::string_view operation_;
  exec::Evaluation evaluation_;
  Shortcut shortcut_;
};

/// `Computation::try_run` for the arguments of `evaluate`, with no more Python than its first call of a text.
nb::object try_evaluate(nb::dict const& known, nb::handle text, nb::handle mapping, nb::dict const& named,
                        nb::handle out, std::optional<std::string_view> dtype) {
  nb::object const found =
      nb::borrow(PyUnicode_CheckExact(text.ptr()) ? PyDict_GetItem(known.ptr(), text.ptr()) : nullptr);
  if (!found.is_valid() || (!mapping.is_none() && (!named.empty() || !PyDict_CheckExact(mapping.ptr()))))
    return nb::none();
  return nb::inst_ptr<Computation>(found)->try_run(mapping.is_none() ? nb::handle(named) : mapping, out,
                                                   dtype);
}

Computation summation(nb::handle axes, bool keepdims) {
  return {"sum", expr::sum_call(axes.is_none() ? std::nullopt : std::optional(to_dims(axes)), keepdims)};
}

}  // namespace

std::string_view operation_named(std::string_view name) {
  constexpr std::array<std::string_view, 6> others{"einsum",    "matmul", "matrix_power",
                                                   "tensordot", "sum",    "transpose"};
  auto const* const found = std::ranges::find(others, name);
  return found == others.end() ? "evaluate" : found->data();
}

void bind_computations(nb::module_& module) {
  module.def("try_evaluate", &try_evaluate, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
             nb::arg().none(), nb::arg().none());
  nb::class_<Computation>(module, "Computation")
      .def_static(
          "parse",
          [](std::string_view text, std::string_view operation) {
            return Computation(operation_named(operation), expr::parse(text));
          },
          nb::arg(), nb::arg() = "evaluate")
      .def("transformed", &Computation::transformed)
      .def_static("functions",
                  [] {
                    std::vector<std::string_view> names;
                    for (expr::Word const& word : expr::all_words()) {
                      if (word.usage == expr::Usage::function || word.usage == expr::Usage::both)
                        names.push_back(word.name);
                    }
                    return names;
                  })
      .def_static("sum", &summation, nb::arg().none(), nb::arg())
      .def_static("matmul", [] { return Computation("matmul", expr::matmul_call()); })
      .def_prop_ro("operation", &Computation::operation)
      .def_prop_ro("text", &Computation::text)
      .def_prop_ro("names", &Computation::names)
      .def_prop_ro("computes_extents", &Computation::computes_extents)
      .def("explain", &Computation::explain, nb::arg(), nb::arg().none())
      .def("results", &Computation::results, nb::arg(), nb::arg().none())
      .def("run", &Computation::run, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(),
           nb::arg())
      .def("try_run", &Computation::try_run, nb::arg(), nb::arg().none(), nb::arg().none())
      .def("reads", &Computation::reads, nb::arg(), nb::arg().none())
      .def("wide_results", &Computation::wide_results, nb::arg(), nb::arg().none())
      .def("is_typed_by_value", &Computation::is_typed_by_value, nb::arg(), nb::arg().none())
      .def("paired_axes", &Computation::paired_axes, nb::arg(), nb::arg().none())
      .def("refuse_names", &Computation::refuse_names);
}

}  // namespace transom::python
