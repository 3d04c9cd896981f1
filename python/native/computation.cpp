#include "python/native/module.hpp"

#include <fmt/core.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "core/dtypes.hpp"
#include "exec/evaluate.hpp"
#include "expr/ir/interpreter.hpp"
#include "expr/ir/typing.hpp"
#include "expr/parse/pairing.hpp"
#include "expr/parse/parser.hpp"
#include "expr/parse/syntax.hpp"
#include "os/fail.hpp"
#include "python/native/place.hpp"
#include "python/native/view.hpp"

namespace transom::python {
namespace {

bool is_wide(Type type) { return math::size_of(math::part_type(type)) == 8; }

Type narrower(Type wide) {
  DType const dtype = to_dtype(wide);
  return to_type({dtype.kind(), dtype.size() / 2}).value_or(wide);
}

/// An array of 64 bits, or an integer that 32 cannot hold.
bool needs_64_bits(expr::GraphNode const& node) {
  expr::Instruction const& leaf = node.instruction;
  if (node.kind != expr::GraphNode::Kind::element || !is_wide(leaf.type)) return false;
  if (leaf.op == Op::input) return true;
  if ((leaf.op != Op::constant && leaf.op != Op::scalar) || !math::is_integer(leaf.type)) return false;
  Type const narrow = narrower(leaf.type);
  math::Value const back = expr::convert(narrow, leaf.type, expr::convert(leaf.type, narrow, leaf.constant));
  return std::memcmp(&back, &leaf.constant, sizeof(std::int64_t)) != 0;
}

/// An expression with no operands bound yet. They are given in the order of its names, as views or numbers.
class Computation {
 public:
  Computation(char const* operation, expr::Syntax syntax)
      : operation_(operation), evaluation_(operation, std::move(syntax)) {}

  [[nodiscard]] char const* operation() const { return operation_; }
  [[nodiscard]] std::string const& text() const { return syntax().text; }
  [[nodiscard]] std::vector<std::string> const& names() const { return syntax().names; }

  [[nodiscard]] std::pair<nb::tuple, NamedType> result(nb::list const& values,
                                                       std::optional<std::string_view> dtype) const {
    std::vector<Operand> const operands = bind(values);
    expr::Graph const graph = typed(operands, dtype);
    DType const type = graph.outputs[0].dtype;
    return {to_tuple(graph.shape(0)), NamedType(to_string(type), type.size())};
  }

  void run(Array const& out, nb::list const& values, std::optional<std::string_view> dtype,
           Place const& place, std::optional<Device> device, std::size_t memory) const {
    check_writable(operation_, out);
    check_numeric("the output", out);
    std::vector<Operand> const operands = bind(values);
    try {
      run_at(place, {.dtype = dtype_named(dtype), .device = device, .memory = memory},
             [&](Options const& options) { evaluation_.run(out.view, operands, options); });
    } catch (Error const&) {
      // A plan that is found is not typed again, so only a failure shows what may be a TypeError.
      DType const result = typed(operands, dtype).outputs[0].dtype;
      if (result == out.view.dtype()) throw;
      wrong_type("{}: the result is {}, but the output is {}; the dtype argument casts the inputs",
                 operation_, to_string(result), out.type_name);
    }
  }

  /// The same with a result of 64 bits cast to 32, unless the caller has asked for 64 in some way.
  [[nodiscard]] Computation in_32_bits(nb::list const& values, std::optional<std::string_view> dtype) const {
    std::vector<Operand> const operands = bind(values);
    expr::Graph const graph = typed(operands, dtype);
    Type const type = graph.nodes[graph.outputs[0].node].instruction.type;
    auto const casts_to_wide = [](expr::Syntax::Node const& node) {
      return node.form == expr::Syntax::Form::cast && is_wide(node.type);
    };
    bool const is_asked = is_wide(to_type(dtype_named(dtype).value_or(boolean)).value_or(type)) ||
                          std::ranges::any_of(syntax().nodes, casts_to_wide) ||
                          std::ranges::any_of(graph.nodes, needs_64_bits);
    expr::Syntax narrowed = syntax();
    if (is_wide(type) && !is_asked) {
      narrowed.nodes.push_back({.form = expr::Syntax::Form::cast,
                                .extent = {0, syntax().text.size()},
                                .arguments = {static_cast<int>(syntax().nodes.size()) - 1},
                                .type = narrower(type)});
    }
    return {operation_, narrowed};
  }

  [[nodiscard]] bool is_typed_by_value(nb::list const& values, std::optional<std::string_view> dtype) const {
    return typed(bind(values), dtype).is_typed_by_value;
  }

  [[nodiscard]] expr::AxisPairs paired_axes(nb::list const& values,
                                            std::optional<std::string_view> dtype) const {
    std::vector<Operand> const operands = bind(values);
    std::ignore = typed(operands, dtype);
    std::vector<std::size_t> ranks;
    ranks.reserve(operands.size());
    for (Operand const& operand : operands)
      ranks.push_back(operand.view() == nullptr ? 0 : operand.view()->rank());
    return expr::paired_axes(syntax(), ranks);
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
      evaluation_.check_output_count(1);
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
    if (PyBool_Check(value.ptr())) return value.is(Py_True);
    if (PyFloat_Check(value.ptr())) return nb::cast<double>(value);
    if (PyComplex_Check(value.ptr())) return nb::cast<std::complex<double>>(value);
    if (std::int64_t number = 0; nb::try_cast(value, number)) return number;
    if (std::uint64_t number = 0; nb::try_cast(value, number)) return number;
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
          "complex64 or complex128",
          operation_, *name);
    }
    return dtype;
  }

  char const* operation_;
  exec::Evaluation evaluation_;
};

Computation summation(nb::handle axes, bool keepdims) {
  return {"sum", expr::sum_call(axes.is_none() ? std::nullopt : std::optional(to_dims(axes)), keepdims)};
}

}  // namespace

void bind_computations(nb::module_& module) {
  nb::class_<Computation>(module, "Computation")
      .def_static("parse", [](std::string_view text) { return Computation("evaluate", expr::parse(text)); })
      .def_static("sum", &summation, nb::arg().none(), nb::arg())
      .def_static("matmul", [] { return Computation("matmul", expr::matmul_call()); })
      .def_prop_ro("operation", &Computation::operation)
      .def_prop_ro("text", &Computation::text)
      .def_prop_ro("names", &Computation::names)
      .def("result", &Computation::result, nb::arg(), nb::arg().none())
      .def("run", &Computation::run, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(),
           nb::arg())
      .def("in_32_bits", &Computation::in_32_bits, nb::arg(), nb::arg().none())
      .def("is_typed_by_value", &Computation::is_typed_by_value, nb::arg(), nb::arg().none())
      .def("paired_axes", &Computation::paired_axes, nb::arg(), nb::arg().none())
      .def("refuse_names", &Computation::refuse_names);
}

}  // namespace transom::python
