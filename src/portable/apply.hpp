// Every operation on every type, as NumPy defines it. The GPU's kernels, the CPU's plain loops and the
// reference all compute through this header, so they agree. `compute` and `math::cast` work on C++ scalars;
// `apply` and `convert` are the same on `Value`s.
#pragma once

#include "portable/cast.hpp"
#include "portable/ordering.hpp"

namespace transom::portable {

/// Whether `apply` has the operation for arguments of that type. Casts are `convert`'s.
TRANSOM_INLINE constexpr bool is_defined(Op op, Type type) {
  switch (op) {
    case Op::input:
    case Op::scalar:
    case Op::constant:
    case Op::cast:
      return false;
    case Op::negative:
    case Op::subtract:
    case Op::power:
      return type != Type::boolean;
    case Op::invert:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      return type == Type::boolean || is_integer(type);
    case Op::shift_left:
    case Op::shift_right:
      return is_integer(type);
    case Op::sqrt:
    case Op::exp:
    case Op::log:
    case Op::divide:
      return is_float(type) || is_complex(type);
    case Op::floor_divide:
    case Op::remainder:
      return is_integer(type) || is_float(type);
    default:
      return true;
  }
}

TRANSOM_INLINE constexpr bool is_comparison(Op op) { return op >= Op::equal && op <= Op::less_equal; }

template <Op op, class T>
TRANSOM_INLINE auto compute(T a) {
  constexpr Type type = type_of<T>;
  static_assert(arity(op) == 1 && is_defined(op, type));
  if constexpr (op == Op::conj || op == Op::real || op == Op::imag) {
    if constexpr (!is_complex(type)) {
      return op == Op::imag ? T{} : a;
    } else if constexpr (op == Op::conj) {
      return T{a.real, -a.imag};
    } else {
      return op == Op::real ? a.real : a.imag;
    }
  } else if constexpr (type == Type::boolean) {
    return op == Op::invert ? !a : a;
  } else if constexpr (op == Op::invert) {
    return static_cast<T>(~a);
  } else if constexpr (op == Op::negative) {
    return math::negative(a);
  } else if constexpr (op == Op::abs) {
    return math::abs(a);
  } else if constexpr (is_half(type)) {
    return math::narrow<T>(compute<op>(math::widen(a)));
  } else if constexpr (op == Op::sqrt) {
    return math::sqrt(a);
  } else if constexpr (op == Op::exp) {
    return math::exp(a);
  } else {
    return math::log(a);
  }
}

template <Op op, class T>
TRANSOM_INLINE auto compute(T a, T b) {
  constexpr Type type = type_of<T>;
  static_assert(arity(op) == 2 && is_defined(op, type));
  if constexpr (op == Op::bit_or || (op == Op::add && type == Type::boolean)) {
    return static_cast<T>(a | b);
  } else if constexpr (op == Op::bit_and || (op == Op::multiply && type == Type::boolean)) {
    return static_cast<T>(a & b);
  } else if constexpr (op == Op::bit_xor) {
    return static_cast<T>(a ^ b);
  } else if constexpr (op == Op::add) {
    return math::add(a, b);
  } else if constexpr (op == Op::subtract) {
    return math::subtract(a, b);
  } else if constexpr (op == Op::multiply) {
    return math::multiply(a, b);
  } else if constexpr (is_half(type) && is_comparison(op)) {
    return compute<op>(math::widen(a), math::widen(b));
  } else if constexpr (is_half(type)) {
    return math::narrow<T>(compute<op>(math::widen(a), math::widen(b)));
  } else if constexpr (op == Op::divide) {
    return math::divide(a, b);
  } else if constexpr (op == Op::floor_divide) {
    return math::floor_divide(a, b);
  } else if constexpr (op == Op::remainder) {
    return math::remainder(a, b);
  } else if constexpr (op == Op::power) {
    return math::power(a, b);
  } else if constexpr (op == Op::minimum) {
    return math::minimum(a, b);
  } else if constexpr (op == Op::maximum) {
    return math::maximum(a, b);
  } else if constexpr (op == Op::shift_left) {
    return math::shift_left(a, b);
  } else if constexpr (op == Op::shift_right) {
    return math::shift_right(a, b);
  } else if constexpr (op == Op::less) {
    return math::less(a, b);
  } else if constexpr (op == Op::less_equal) {
    return math::less_equal(a, b);
  } else {
    return math::equal(a, b) == (op == Op::equal);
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
TRANSOM_INLINE Value apply(Value condition, Value if_true, Value if_false) {
  static_assert(op == Op::where);
  Scalar<type> const first = unpack<type>(if_true);
  Scalar<type> const second = unpack<type>(if_false);
  return pack(unpack<Type::boolean>(condition) ? first : second);
}

template <Type from, Type to>
TRANSOM_INLINE Value convert(Value a) {
  return pack(math::cast<Scalar<to>>(unpack<from>(a)));
}

/// An element as it was loaded. In memory a bool can be any byte; here it becomes 0 or 1.
template <Type type>
TRANSOM_INLINE Value from_memory(Value a) {
  return pack(unpack<type>(a));
}

}  // namespace transom::portable
