// An element of any type as plain bits, and the way in and out of that.
#pragma once

#include "math/dtypes.hpp"
#include "math/machine.hpp"

namespace transom::math {

/// Up to sixteen bytes, as they lie in memory. A narrower value fills the low bytes, and the rest are zero.
/// On a GPU these are four registers, and the compiler drops those that are not used.
struct alignas(16) Value {
  unsigned unit[4];
};

template <class T>
TRANSOM_INLINE Value pack(T x) {
  constexpr Type type = type_of<T>;
  if constexpr (is_complex(type)) {
    Value const real = pack(x.real);
    Value const imag = pack(x.imag);
    if constexpr (type == Type::complex64) return {{real.unit[0], imag.unit[0]}};
    return {{real.unit[0], real.unit[1], imag.unit[0], imag.unit[1]}};
  } else if constexpr (is_half(type) || is_minifloat(type)) {
    return {{x.bits}};
  } else if constexpr (is_float(type)) {
    return pack(machine::bits_of(x));
  } else if constexpr (sizeof(T) == 8) {
    return {{static_cast<unsigned>(x), static_cast<unsigned>(x >> 32)}};
  } else {
    return {{static_cast<unsigned>(x) & (~0U >> (32 - 8 * sizeof(T)))}};
  }
}

/// Looks at the type's own bytes only.
template <Type type>
TRANSOM_INLINE Scalar<type> unpack(Value value) {
  if constexpr (type == Type::complex128) {
    return {unpack<Type::float64>(value), unpack<Type::float64>({{value.unit[2], value.unit[3]}})};
  } else if constexpr (type == Type::complex64) {
    return {machine::float_from(value.unit[0]), machine::float_from(value.unit[1])};
  } else if constexpr (type == Type::float64) {
    return machine::double_from(unpack<Type::uint64>(value));
  } else if constexpr (type == Type::float32) {
    return machine::float_from(value.unit[0]);
  } else if constexpr (is_half(type)) {
    return {static_cast<unsigned short>(value.unit[0])};
  } else if constexpr (is_minifloat(type)) {
    return {static_cast<unsigned char>(value.unit[0])};
  } else if constexpr (type == Type::boolean) {
    return (value.unit[0] & 0xff) != 0;
  } else if constexpr (size_of(type) == 8) {
    return static_cast<Scalar<type>>(static_cast<unsigned long long>(value.unit[1]) << 32 | value.unit[0]);
  } else {
    return static_cast<Scalar<type>>(value.unit[0]);
  }
}

}  // namespace transom::math
