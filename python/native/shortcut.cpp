#include "python/native/shortcut.hpp"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <bit>
#include <functional>

#include "exec/dispatch.hpp"
#include "python/native/plain_arrays.hpp"
#include "python/native/view.hpp"
#include "transom/copy.hpp"

namespace transom::python {
namespace {

/// Arguments are checked before anything is written, so a call that has a mistake can be made again.
template <class Call>
nb::object unless_invalid(Call const& call) {
  try {
    return call();
  } catch (Error const& error) {
    if (error.code() != ErrorCode::invalid_argument) throw;
    return nb::none();
  }
}

/// Into a new array if `out` is None.
nb::object copy_to(PlainArrays& arrays, View const& source, nb::handle out, bool broadcasts) {
  nb::object const element = arrays.element();
  auto [result, target] = out.is_none() ? arrays.add_new({source.shape(), source.dtype(), element})
                                        : std::pair(nb::borrow(out), arrays.add(out, true));
  // Opaque dtypes of one size can differ.
  if (target == nullptr || (!broadcasts && target->shape() != source.shape()) ||
      (source.dtype().kind() == DType::Kind::opaque && !element.equal(arrays.element())))
    return nb::none();
  arrays.run({}, [&, target = target](Options const& options) { copy(*target, source, options); });
  return std::move(result);
}

nb::object transpose(nb::handle a, nb::handle axes, nb::handle out) {
  return unless_invalid([&]() -> nb::object {
    PlainArrays arrays;
    // Anything else may be an iterator, which can be read only once.
    bool const has_axes = PyTuple_Check(axes.ptr()) || PyList_Check(axes.ptr());
    View const* const source = has_axes || axes.is_none() ? arrays.add(a, false) : nullptr;
    if (source == nullptr) return nb::none();
    return copy_to(arrays, has_axes ? source->transposed(to_dims(axes)) : source->transposed(), out, false);
  });
}

nb::object contiguous(nb::handle a) {
  return unless_invalid([&]() -> nb::object {
    PlainArrays arrays;
    View const* const source = arrays.add(a, false);
    if (source == nullptr || source->rank() == 0) return nb::none();
    return is_contiguous(*source) ? nb::borrow(a) : copy_to(arrays, *source, nb::none(), false);
  });
}

nb::object copyto(nb::handle out, nb::handle in) {
  return unless_invalid([&]() -> nb::object {
    PlainArrays arrays;
    View const* const source = out.is_none() ? nullptr : arrays.add(in, false);
    return source == nullptr ? nb::none() : copy_to(arrays, *source, out, true);
  });
}

bool is_python_number(nb::handle value) {
  PyObject* const given = value.ptr();
  return PyFloat_CheckExact(given) || PyLong_CheckExact(given) || PyBool_Check(given) ||
         PyComplex_CheckExact(given);
}

}  // namespace

std::optional<Scalar> scalar_of(nb::handle number) {
  PyObject* const given = number.ptr();
  if (PyBool_Check(given)) return given == Py_True;
  if (PyFloat_Check(given)) return PyFloat_AsDouble(given);
  if (PyComplex_Check(given))
    return std::complex(PyComplex_RealAsDouble(given), PyComplex_ImagAsDouble(given));
  if (std::int64_t value = 0; nb::try_cast(number, value)) return value;
  if (std::uint64_t value = 0; nb::try_cast(number, value)) return value;
  return std::nullopt;
}

class Shortcut::Operands {
 public:
  /// False if it is neither a plain array nor a number.
  bool add(nb::handle value) {
    if (is_python_number(value)) {
      std::optional<Scalar> const number = count_ < expr::max_operands ? scalar_of(value) : std::nullopt;
      if (number) inputs.push_back(*std::construct_at(&numbers_.items[count_++], *number));
      return number.has_value();
    }
    View const* const view = arrays.add(value, false);
    if (view != nullptr) inputs.push_back(*view);
    return view != nullptr;
  }

  /// All that the results depend on.
  template <class Visit>
  void for_each_word(std::optional<DType> dtype, Visit const& visit) const {
    auto const word_of = [](DType type) {
      return static_cast<std::int64_t>(type.size() << 8) + static_cast<int>(type.kind());
    };
    visit(reinterpret_cast<std::intptr_t>(arrays.reader()));
    visit(dtype ? word_of(*dtype) : -1);
    for (exec::Argument const& input : inputs.get()) {
      visit(input.scalar != nullptr ? -1 - static_cast<std::int64_t>(input.scalar->index())
                                    : word_of(input.dtype));
      if (input.scalar != nullptr) continue;
      visit(std::ssize(*input.shape));
      for (std::int64_t const extent : *input.shape) visit(extent);
    }
  }

  PlainArrays arrays;
  exec::Arguments inputs;

 private:
  exec::LocalItems<Scalar, expr::max_operands> numbers_;
  std::size_t count_ = 0;
};

std::shared_ptr<Shortcut::Results const> Shortcut::results_for(exec::Evaluation const& evaluation,
                                                               Operands const& operands,
                                                               std::optional<DType> dtype) {
  std::uint64_t hash = 0;
  operands.for_each_word(
      dtype, [&](std::int64_t word) { hash = (std::rotl(hash, 23) ^ word) * 0x9E3779B97F4A7C15U; });
  if (auto const found = known_.find(hash); found != known_.end()) {
    std::span key(found->second->key);
    bool is_same = true;
    operands.for_each_word(dtype, [&](std::int64_t word) {
      is_same = is_same && !key.empty() && key[0] == word;
      if (is_same) key = key.subspan(1);
    });
    if (is_same && key.empty()) return found->second;
  }

  expr::Graph const graph = evaluation.graph(evaluation.operands_of(operands.inputs.get()), dtype);
  Results made{.key = {}, .each = {}, .is_tuple = graph.is_tuple};
  operands.for_each_word(dtype, [&](std::int64_t word) { made.key.push_back(word); });
  for (int const output : graph.outputs) {
    expr::GraphNode const& node = graph.nodes[output];
    made.each.push_back({node.shape, node.dtype, operands.arrays.reader()->own_dtype(to_string(node.dtype))});
  }
  auto results = std::make_shared<Results const>(std::move(made));
  if (known_.size() >= 256) std::exchange(known_, {});
  if (!graph.is_typed_by_value) known_[hash] = results;
  return results;
}

nb::object Shortcut::run(exec::Evaluation const& evaluation, nb::handle given, nb::handle out,
                         std::optional<DType> dtype) {
  if (names_.empty()) {
    for (std::string const& name : evaluation.syntax().names)
      names_.push_back(nb::steal(PyUnicode_InternFromString(name.c_str())));
  }
  bool const is_named = PyDict_CheckExact(given.ptr());
  if ((!is_named && !PyTuple_CheckExact(given.ptr())) || nb::len(given) != names_.size()) return nb::none();
  // A tuple keeps the arrays alive while other threads run.
  nb::object const values = is_named ? nb::steal(PyTuple_New(std::ssize(names_))) : nb::borrow(given);
  for (std::size_t at = 0; is_named && at < names_.size(); ++at) {
    nb::handle const value = PyDict_GetItem(given.ptr(), names_[at].ptr());
    if (!value.is_valid()) return nb::none();
    NB_TUPLE_SET_ITEM(values.ptr(), at, value.inc_ref().ptr());
  }

  return unless_invalid([&]() -> nb::object {
    Operands operands;
    PlainArrays& arrays = operands.arrays;
    for (std::size_t at = 0; at < names_.size(); ++at) {
      if (!operands.add(NB_TUPLE_GET_ITEM(values.ptr(), at))) return nb::none();
    }
    if (arrays.reader() == nullptr) return nb::none();

    exec::Arguments arguments;
    nb::object returned = nb::borrow(out);
    if (!out.is_none()) {
      View const* const target = arrays.add(out, true);
      if (target == nullptr) return nb::none();
      arguments.push_back(*target);
    } else {
      std::shared_ptr<Results const> const results = results_for(evaluation, operands, dtype);
      if (results->each.size() > arrays.room()) return nb::none();
      if (results->is_tuple) returned = nb::steal(PyTuple_New(std::ssize(results->each)));
      for (std::size_t at = 0; at < results->each.size(); ++at) {
        auto [array, view] = arrays.add_new(results->each[at]);
        arguments.push_back(*view);
        if (results->is_tuple) {
          NB_TUPLE_SET_ITEM(returned.ptr(), at, array.release().ptr());
        } else {
          returned = std::move(array);
        }
      }
    }
    std::size_t const outputs = arguments.get().size();
    for (exec::Argument const& input : operands.inputs.get()) arguments.push_back(input);
    auto const work = [&](Options const& options) {
      exec::dispatch(evaluation, {arguments.get(), outputs, options});
    };
    arrays.run({.dtype = dtype}, std::cref(work));
    return returned;
  });
}

void bind_shortcuts(nb::module_& module) {
  module.def("add_library", &add_library);
  module.def("try_transpose", &transpose, nb::arg().none(), nb::arg().none(), nb::arg().none());
  module.def("try_contiguous", &contiguous, nb::arg().none());
  module.def("try_copyto", &copyto, nb::arg().none(), nb::arg().none());
}

}  // namespace transom::python
