// Every operation on every type, as NumPy defines it. The GPU's kernels, the CPU's plain loops and the
// reference all compute through this header, so they agree. `compute` and `scalar::cast` work on C++ scalars;
// `apply` and `convert` are the same on `Value`s.
#pragma once

#include "math/cast.hpp"
#include "math/complex_trigonometry.hpp"
#include "math/integer_math.hpp"
#include "math/operations.hpp"
#include "math/ordering.hpp"
#include "math/product.hpp"

namespace transom::math {

/// Calls the function in `scalar` that has a row's name. A row with no such function does not compile.
template <Op op>
struct Mathematics;

#define TRANSOM_ROW(name, ...)                                                              \
  template <>                                                                               \
  struct Mathematics<Op::name> {                                                            \
    template <class... T>                                                                   \
    static TRANSOM_INLINE auto of(T... arguments) -> decltype(scalar::name(arguments...)) { \
      return scalar::name(arguments...);                                                    \
    }                                                                                       \
  };
TRANSOM_OPERATIONS(TRANSOM_ROW)
#undef TRANSOM_ROW

template <Op op, class... T>
concept HasMathematics = requires(T... arguments) { Mathematics<op>::of(arguments...); };

/// A 16-bit float is computed as a `float`, unless the function has a form for it.
template <Op op, class T, class... More>
TRANSOM_INLINE auto compute(T a, More... more) {
  static_assert(arity(op) == 1 + sizeof...(more) && is_defined(op, type_of<T>));
  if constexpr (!Half<T> || HasMathematics<op, T, More...>) {
    return Mathematics<op>::of(a, more...);
  } else if constexpr (is_comparison(op)) {
    return Mathematics<op>::of(scalar::widen(a), scalar::widen(more)...);
  } else {
    return scalar::narrow<T>(Mathematics<op>::of(scalar::widen(a), scalar::widen(more)...));
  }
}

template <Op op, Type type>
TRANSOM_INLINE Value apply(Value a) {
  return pack(compute<op>(unpack<type>(a)));
}

template <Op op, Type type>
TRANSOM_INLINE Value apply(Value a, Value b) {
  return pack(compute<op>(unpack<type>(a), unpack<type>(b)));
}

template <Op op, Type type>
TRANSOM_INLINE Value apply(Value condition, Value a, Value b) {
  return pack(Mathematics<op>::of(unpack<Type::boolean>(condition), unpack<type>(a), unpack<type>(b)));
}

template <Type from, Type to>
TRANSOM_INLINE Value convert(Value a) {
  return pack(scalar::cast<Scalar<to>>(unpack<from>(a)));
}

/// An element as it was loaded. In memory a bool can be any byte; here it becomes 0 or 1.
template <Type type>
TRANSOM_INLINE Value from_memory(Value a) {
  return pack(unpack<type>(a));
}

}  // namespace transom::math
