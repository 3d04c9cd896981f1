// The vocabulary of a typed expression, shared by the front end, both back ends and the generated kernels.
#pragma once

#include "math/annotations.hpp"

namespace transom::math {

enum class Type : int {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

inline constexpr int type_count = static_cast<int>(Type::complex128) + 1;

TRANSOM_INLINE constexpr int size_of(Type type) {
  switch (type) {
    case Type::boolean:
    case Type::int8:
    case Type::uint8:
      return 1;
    case Type::int16:
    case Type::uint16:
    case Type::float16:
    case Type::bfloat16:
      return 2;
    case Type::int32:
    case Type::uint32:
    case Type::float32:
      return 4;
    case Type::complex128:
      return 16;
    default:
      return 8;
  }
}

/// Promotion has already happened: all the arguments of an operation have one type, but for the condition of
/// `where`. So has the rewriting of `>` and `>=`, and of a bool's `+` and `*` as `|` and `&`.
enum class Op : int {
  // No argument.
  input,
  scalar,    ///< Passed at run time.
  constant,  ///< Compiled in.
  // One.
  cast,
  negative,
  invert,
  abs,
  sqrt,
  exp,
  log,
  conj,
  real,
  imag,
  // Two.
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  remainder,
  power,
  minimum,
  maximum,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  equal,
  not_equal,
  less,
  less_equal,
  // Three.
  where,
};

inline constexpr int op_count = static_cast<int>(Op::where) + 1;

TRANSOM_INLINE constexpr int arity(Op op) {
  return op < Op::cast ? 0 : op < Op::add ? 1 : op < Op::where ? 2 : 3;
}

/// Up to sixteen bytes, as they lie in memory. A narrower value fills the low bytes, and the rest are zero.
/// On a GPU these are four registers, and the compiler drops those that are not used.
struct alignas(16) Value {
  unsigned unit[4];
};

}  // namespace transom::math
