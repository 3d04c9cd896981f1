// The C++ type behind each `Type`, and the way in and out of a `Value`.
#pragma once

#include "math/machine.hpp"
#include "math/operation.hpp"

namespace transom::math {

struct Float16 {
  unsigned short bits;
};

struct BFloat16 {
  unsigned short bits;
};

template <class T>
struct Complex {
  T real;
  T imag;
};

template <Type type>
struct ScalarOf;

template <class T>
struct TypeOf;

#define TRANSOM_SCALAR(name, T)               \
  template <>                                 \
  struct ScalarOf<Type::name> {               \
    using type = T;                           \
  };                                          \
  template <>                                 \
  struct TypeOf<T> {                          \
    static constexpr Type value = Type::name; \
  };
TRANSOM_SCALAR(boolean, bool)
TRANSOM_SCALAR(int8, signed char)
TRANSOM_SCALAR(int16, short)
TRANSOM_SCALAR(int32, int)
TRANSOM_SCALAR(int64, long long)
TRANSOM_SCALAR(uint8, unsigned char)
TRANSOM_SCALAR(uint16, unsigned short)
TRANSOM_SCALAR(uint32, unsigned)
TRANSOM_SCALAR(uint64, unsigned long long)
TRANSOM_SCALAR(float16, Float16)
TRANSOM_SCALAR(bfloat16, BFloat16)
TRANSOM_SCALAR(float32, float)
TRANSOM_SCALAR(float64, double)
TRANSOM_SCALAR(complex64, Complex<float>)
TRANSOM_SCALAR(complex128, Complex<double>)
#undef TRANSOM_SCALAR

/// Has the size and the bits that an element has in memory.
template <Type type>
using Scalar = typename ScalarOf<type>::type;

template <class T>
inline constexpr Type type_of = TypeOf<T>::value;

TRANSOM_INLINE constexpr bool is_signed(Type type) { return type >= Type::int8 && type <= Type::int64; }
TRANSOM_INLINE constexpr bool is_integer(Type type) { return type >= Type::int8 && type <= Type::uint64; }
TRANSOM_INLINE constexpr bool is_half(Type type) { return type == Type::float16 || type == Type::bfloat16; }
TRANSOM_INLINE constexpr bool is_float(Type type) { return type >= Type::float16 && type <= Type::float64; }
TRANSOM_INLINE constexpr bool is_complex(Type type) { return type >= Type::complex64; }

/// The type of a complex number's parts; any other type is its own.
TRANSOM_INLINE constexpr Type part_type(Type type) {
  return type == Type::complex64 ? Type::float32 : type == Type::complex128 ? Type::float64 : type;
}

template <class T>
concept Integer = is_integer(type_of<T>);
template <class T>
concept Half = is_half(type_of<T>);
/// `float` or `double`: those that the machine computes with.
template <class T>
concept Float = type_of<T> == Type::float32 || type_of<T> == Type::float64;

template <class T>
TRANSOM_INLINE Value pack(T x) {
  constexpr Type type = type_of<T>;
  if constexpr (is_complex(type)) {
    Value const real = pack(x.real);
    Value const imag = pack(x.imag);
    if constexpr (type == Type::complex64) return {{real.unit[0], imag.unit[0]}};
    return {{real.unit[0], real.unit[1], imag.unit[0], imag.unit[1]}};
  } else if constexpr (is_half(type)) {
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
  } else if constexpr (type == Type::boolean) {
    return (value.unit[0] & 0xff) != 0;
  } else if constexpr (size_of(type) == 8) {
    return static_cast<Scalar<type>>(static_cast<unsigned long long>(value.unit[1]) << 32 | value.unit[0]);
  } else {
    return static_cast<Scalar<type>>(value.unit[0]);
  }
}

}  // namespace transom::math
