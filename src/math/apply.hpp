// Every operation on every type, as NumPy defines it. The GPU's kernels, the CPU's plain loops and the
// reference all compute through this header, so they agree. `compute` and `scalar::cast` work on C++ scalars;
// `apply` and `convert` are the same on `Value`s.
#pragma once

#include "math/cast.hpp"
#include "math/ordering.hpp"

namespace transom::math {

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
    return scalar::negative(a);
  } else if constexpr (op == Op::abs) {
    return scalar::abs(a);
  } else if constexpr (is_half(type)) {
    return scalar::narrow<T>(compute<op>(scalar::widen(a)));
  } else if constexpr (op == Op::sqrt) {
    return scalar::sqrt(a);
  } else if constexpr (op == Op::exp) {
    return scalar::exp(a);
  } else {
    return scalar::log(a);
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
    return scalar::add(a, b);
  } else if constexpr (op == Op::subtract) {
    return scalar::subtract(a, b);
  } else if constexpr (op == Op::multiply) {
    return scalar::multiply(a, b);
  } else if constexpr (is_half(type) && is_comparison(op)) {
    return compute<op>(scalar::widen(a), scalar::widen(b));
  } else if constexpr (is_half(type)) {
    return scalar::narrow<T>(compute<op>(scalar::widen(a), scalar::widen(b)));
  } else if constexpr (op == Op::divide) {
    return scalar::divide(a, b);
  } else if constexpr (op == Op::floor_divide) {
    return scalar::floor_divide(a, b);
  } else if constexpr (op == Op::remainder) {
    return scalar::remainder(a, b);
  } else if constexpr (op == Op::power) {
    return scalar::power(a, b);
  } else if constexpr (op == Op::minimum) {
    return scalar::minimum(a, b);
  } else if constexpr (op == Op::maximum) {
    return scalar::maximum(a, b);
  } else if constexpr (op == Op::shift_left) {
    return scalar::shift_left(a, b);
  } else if constexpr (op == Op::shift_right) {
    return scalar::shift_right(a, b);
  } else if constexpr (op == Op::less) {
    return scalar::less(a, b);
  } else if constexpr (op == Op::less_equal) {
    return scalar::less_equal(a, b);
  } else {
    return scalar::equal(a, b) == (op == Op::equal);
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
  return pack(scalar::cast<Scalar<to>>(unpack<from>(a)));
}

/// An element as it was loaded. In memory a bool can be any byte; here it becomes 0 or 1.
template <Type type>
TRANSOM_INLINE Value from_memory(Value a) {
  return pack(unpack<type>(a));
}

}  // namespace transom::math
