// The table of dtypes: for each, its name, the C++ type that has its bits, and its kind.
#pragma once

#include "math/annotations.hpp"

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

/// As the public `DType::Kind`. A kind and a size name one dtype.
enum class Kind {
  boolean,
  signed_integer,
  unsigned_integer,
  real,
  bfloat,
  complex,
  float8_e4m3fn,
  float8_e5m2,
  float8_e4m3fnuz,
  float8_e5m2fnuz,
  float8_e8m0fnu,
  float4_e2m1fn
};

/// A float in one byte. It is stored and cast, but never computed with.
template <Kind kind>
struct Minifloat {
  unsigned char bits;
};

// clang-format off
#define TRANSOM_DTYPES(ROW)                                                                   \
  /*  enumerator       NumPy's name       C++ type                          kind */           \
  ROW(boolean,         "bool",            bool,                             boolean)          \
  ROW(int8,            "int8",            signed char,                      signed_integer)   \
  ROW(int16,           "int16",           short,                            signed_integer)   \
  ROW(int32,           "int32",           int,                              signed_integer)   \
  ROW(int64,           "int64",           long long,                        signed_integer)   \
  ROW(uint8,           "uint8",           unsigned char,                    unsigned_integer) \
  ROW(uint16,          "uint16",          unsigned short,                   unsigned_integer) \
  ROW(uint32,          "uint32",          unsigned,                         unsigned_integer) \
  ROW(uint64,          "uint64",          unsigned long long,               unsigned_integer) \
  ROW(float16,         "float16",         Float16,                          real)             \
  ROW(bfloat16,        "bfloat16",        BFloat16,                         bfloat)           \
  ROW(float32,         "float32",         float,                            real)             \
  ROW(float64,         "float64",         double,                           real)             \
  ROW(complex64,       "complex64",       Complex<float>,                   complex)          \
  ROW(complex128,      "complex128",      Complex<double>,                  complex)          \
  ROW(float8_e4m3fn,   "float8_e4m3fn",   Minifloat<Kind::float8_e4m3fn>,   float8_e4m3fn)    \
  ROW(float8_e5m2,     "float8_e5m2",     Minifloat<Kind::float8_e5m2>,     float8_e5m2)      \
  ROW(float8_e4m3fnuz, "float8_e4m3fnuz", Minifloat<Kind::float8_e4m3fnuz>, float8_e4m3fnuz)  \
  ROW(float8_e5m2fnuz, "float8_e5m2fnuz", Minifloat<Kind::float8_e5m2fnuz>, float8_e5m2fnuz)  \
  ROW(float8_e8m0fnu,  "float8_e8m0fnu",  Minifloat<Kind::float8_e8m0fnu>,  float8_e8m0fnu)   \
  ROW(float4_e2m1fn,   "float4_e2m1fn",   Minifloat<Kind::float4_e2m1fn>,   float4_e2m1fn)
// clang-format on

enum class Type : int { TRANSOM_DTYPES(TRANSOM_ENUMERATOR) };

inline constexpr int type_count = 0 TRANSOM_DTYPES(TRANSOM_PLUS_ONE);

template <Type type>
struct ScalarOf;
template <class T>
struct TypeOf;

#define TRANSOM_ROW(name, spelling, T, kind)  \
  template <>                                 \
  struct ScalarOf<Type::name> {               \
    using type = T;                           \
  };                                          \
  template <>                                 \
  struct TypeOf<T> {                          \
    static constexpr Type value = Type::name; \
  };
TRANSOM_DTYPES(TRANSOM_ROW)
#undef TRANSOM_ROW

/// Has the size and the bits that an element has in memory.
template <Type type>
using Scalar = typename ScalarOf<type>::type;

template <class T>
inline constexpr Type type_of = TypeOf<T>::value;

struct TypeTraits {
  Kind kind;
  int size;
};

TRANSOM_INLINE constexpr TypeTraits traits_of(Type type) {
#define TRANSOM_ROW(name, spelling, T, kind) \
  case Type::name:                           \
    return {Kind::kind, sizeof(T)};
  switch (type) { TRANSOM_DTYPES(TRANSOM_ROW) }
#undef TRANSOM_ROW
  return {};
}

TRANSOM_INLINE constexpr int size_of(Type type) { return traits_of(type).size; }
TRANSOM_INLINE constexpr bool is_kind(Type type, Kind kind) { return traits_of(type).kind == kind; }
TRANSOM_INLINE constexpr bool is_signed(Type type) { return is_kind(type, Kind::signed_integer); }
TRANSOM_INLINE constexpr bool is_integer(Type type) {
  return is_signed(type) || is_kind(type, Kind::unsigned_integer);
}
TRANSOM_INLINE constexpr bool is_minifloat(Type type) { return traits_of(type).kind > Kind::complex; }
TRANSOM_INLINE constexpr bool is_float(Type type) {
  return is_kind(type, Kind::real) || is_kind(type, Kind::bfloat) || is_minifloat(type);
}
TRANSOM_INLINE constexpr bool is_half(Type type) { return is_float(type) && size_of(type) == 2; }
TRANSOM_INLINE constexpr bool is_complex(Type type) { return is_kind(type, Kind::complex); }

/// As NumPy's `inexact`: a float or a complex number.
TRANSOM_INLINE constexpr bool is_inexact(Type type) { return is_float(type) || is_complex(type); }

/// The type of that kind and size, or `otherwise` if there is none.
TRANSOM_INLINE constexpr Type find_type(Kind kind, int size, Type otherwise) {
  for (int row = 0; row < type_count; ++row) {
    if (is_kind(Type{row}, kind) && size_of(Type{row}) == size) return Type{row};
  }
  return otherwise;
}

/// The type of a complex number's parts; any other type is its own.
TRANSOM_INLINE constexpr Type part_type(Type type) {
  return is_complex(type) ? find_type(Kind::real, size_of(type) / 2, type) : type;
}

template <class T>
concept Boolean = type_of<T> == Type::boolean;

template <class T>
concept Integer = is_integer(type_of<T>);

template <class T>
concept Half = is_half(type_of<T>);

/// `float` or `double`: those that the machine computes with.
template <class T>
concept Float = is_float(type_of<T>) && sizeof(T) >= 4;

}  // namespace transom::math
