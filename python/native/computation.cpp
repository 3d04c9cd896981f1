#include "python/native/operations.hpp"

#include <fmt/core.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

#include "core/dtype_names.hpp"
#include "expr/calls.hpp"
#include "expr/parser.hpp"
#include "expr/typing.hpp"
#include "ops/run_tree.hpp"
#include "os/fail.hpp"
#include "python/native/place.hpp"
#include "python/native/view.hpp"
#include "transom/copy.hpp"
#include "transom/transpose_inplace.hpp"

namespace transom::python {
namespace {

template <class... Arguments>
[[noreturn]] void wrong_type(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw nb::type_error(fmt::format(format, std::forward<Arguments>(arguments)...).c_str());
}

void check_writable(std::string_view operation, Array const& out) {
  if (!out.writable) fail(ErrorCode::invalid_argument, "{}: the output is read-only", operation);
}

void copy_array(std::string_view operation, Array const& out, Array const& in, Place const& place) {
  check_writable(operation, out);
  if (in.type_name != out.type_name) {
    wrong_type("{}: the output is {} but the input is {}, and a copy never casts", operation, out.type_name,
               in.type_name);
  }
  try {
    run_at(place, {}, [&](Options const& options) { copy(out.view, in.view, options); });
  } catch (Error const& error) {
    std::string_view const own_name = "copy";
    std::string_view const message = error.what();
    if (!message.starts_with(own_name)) throw;
    fail(error.code(), "{}{}", operation, message.substr(own_name.size()));
  }
}

void permute_array(Array const& array, nb::handle axes, Place const& place) {
  if (!array.writable) fail(ErrorCode::invalid_argument, "transpose_inplace: the array is read-only");
  Axes const order = axes.is_none() ? Axes::all() : to_dims(axes);
  run_at(place, {}, [&](Options const& options) { transpose_inplace(array.view, order, options); });
}

/// An expression with no operands bound yet. They are given in the order of its names, as views or numbers.
class Computation {
 public:
  Computation(char const* operation, expr::Syntax syntax)
      : operation_(operation), syntax_(std::move(syntax)) {}

  [[nodiscard]] char const* operation() const { return operation_; }
  [[nodiscard]] std::vector<std::string> const& names() const { return syntax_.names; }

  [[nodiscard]] std::pair<nb::tuple, NamedType> result(nb::list const& values,
                                                       std::optional<std::string_view> dtype) const {
    std::vector<Operand> const operands = bind(values);
    expr::Tree const tree = expr::type_tree(syntax_, operands, dtype_named(dtype), operation_);
    return {to_tuple(tree.shape()), NamedType(to_string(tree.dtype), tree.dtype.size())};
  }

  void run(Array const& out, nb::list const& values, std::optional<std::string_view> dtype,
           Place const& place, std::optional<Device> device, std::size_t memory) const {
    check_writable(operation_, out);
    check_numeric("the output", out);
    std::vector<Operand> const operands = bind(values);
    expr::Tree const tree = expr::type_tree(syntax_, operands, dtype_named(dtype), operation_);
    if (tree.dtype != out.view.dtype()) {
      wrong_type("{}: the result is {}, but the output is {}; the dtype argument casts the inputs",
                 operation_, to_string(tree.dtype), out.type_name);
    }
    run_at(place, {.device = device, .memory = memory},
           [&](Options const& options) { ops::run_tree(operation_, tree, out.view, options); });
  }

  /// Throws the error for an operand that is not among those `given`, with its caret and the nearest name.
  void refuse_names(std::vector<std::string> const& given, std::string const& missing) const {
    std::vector<Operand> operands;
    operands.reserve(given.size());
    for (std::string const& name : given) operands.emplace_back(name, 0);
    expr::Syntax alone = syntax_;
    std::erase_if(alone.nodes, [&](expr::Syntax::Node const& node) {
      return node.form != expr::Syntax::Form::operand || alone.names[node.name] != missing;
    });
    std::ignore = expr::type_tree(alone, operands, std::nullopt, operation_);
  }

 private:
  [[nodiscard]] std::vector<Operand> bind(nb::list const& values) const {
    std::vector<Operand> operands;
    operands.reserve(syntax_.names.size());
    Operand const* first_array = nullptr;
    for (std::string const& name : syntax_.names) {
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
    wrong_type("{}: {} is {}, which transpose, contiguous and copyto can move, but nothing can compute on{}",
               operation_, name, array.type_name,
               array.type_name.starts_with("byte-swapped") ? "; convert it with astype" : "");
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
  expr::Syntax syntax_;
};

Computation summation(nb::handle axes, bool keepdims) {
  return {"sum", expr::sum_call(axes.is_none() ? std::nullopt : std::optional(to_dims(axes)), keepdims)};
}

}  // namespace

void bind_operations(nb::module_& module) {
  module.def("copy", &copy_array);
  module.def("transpose_inplace", &permute_array, nb::arg(), nb::arg().none(), nb::arg());
  nb::class_<Computation>(module, "Computation")
      .def_static("parse", [](std::string_view text) { return Computation("evaluate", expr::parse(text)); })
      .def_static("sum", &summation, nb::arg().none(), nb::arg())
      .def_static("matmul", [] { return Computation("matmul", expr::matmul_call()); })
      .def_prop_ro("operation", &Computation::operation)
      .def_prop_ro("names", &Computation::names)
      .def("result", &Computation::result, nb::arg(), nb::arg().none())
      .def("run", &Computation::run, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(),
           nb::arg())
      .def("refuse_names", &Computation::refuse_names);
}

}  // namespace transom::python
