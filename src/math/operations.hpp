// The table of elementwise operations. Each row's mathematics is the function of its name in `scalar`.
//
// Promotion has already happened: all the arguments of an operation have one type, but for the condition of
// `where`. So has the rewriting of `>` and `>=`.
#pragma once

#include "math/dtypes.hpp"

namespace transom::math {

/// The types that an operation takes. `ordered` is all but complex numbers, and `parts` is what those are
/// made of.
enum class Domain { any, numbers, ordered, bits, integers, reals, inexact, floats, parts };

/// What NumPy casts bools or integers to first.
enum class Promote { none, bool_to_int8, to_narrowest_float, to_float64 };

/// `part` is the type of a complex number's parts, and `whole` the complex type that has such parts.
enum class Gives { same, part, whole, truth };

/// Whether every back end gives the same bits, or only keeps within the error in docs/arithmetic.md.
enum class Exact { always, if_real, if_integer };

// `call` says whether a program can call it by this name. `cost` is roughly a GPU's instructions for a float.
// clang-format off
#define TRANSOM_OPERATIONS(ROW)                                                          \
  /*  name         arity  domain    promotion           gives  exact       call  cost */ \
  ROW(negative,        1, numbers,  none,               same,  always,     false,  1)    \
  ROW(invert,          1, bits,     none,               same,  always,     false,  1)    \
  ROW(abs,             1, any,      none,               part,  if_real,    true,   1)    \
  ROW(sqrt,            1, inexact,  to_narrowest_float, same,  if_real,    true,  10)    \
  ROW(exp,             1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(log,             1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(tanh,            1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(exp2,            1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(expm1,           1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(log2,            1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(log10,           1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(log1p,           1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(sin,             1, inexact,  to_narrowest_float, same,  if_integer, true,  70)    \
  ROW(cos,             1, inexact,  to_narrowest_float, same,  if_integer, true,  70)    \
  ROW(tan,             1, inexact,  to_narrowest_float, same,  if_integer, true,  70)    \
  ROW(arcsin,          1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(arccos,          1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(arctan,          1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(sinh,            1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(cosh,            1, inexact,  to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(arcsinh,         1, inexact,  to_narrowest_float, same,  if_integer, true,  50)    \
  ROW(arccosh,         1, inexact,  to_narrowest_float, same,  if_integer, true,  50)    \
  ROW(arctanh,         1, inexact,  to_narrowest_float, same,  if_integer, true,  50)    \
  ROW(cbrt,            1, floats,   to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(erf,             1, floats,   to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(rsqrt,           1, floats,   to_narrowest_float, same,  if_integer, true,   5)    \
  ROW(floor,           1, ordered,  none,               same,  always,     true,   1)    \
  ROW(ceil,            1, ordered,  none,               same,  always,     true,   1)    \
  ROW(trunc,           1, ordered,  none,               same,  always,     true,   1)    \
  ROW(rint,            1, inexact,  to_narrowest_float, same,  always,     true,   1)    \
  ROW(sign,            1, numbers,  none,               same,  if_real,    true,   4)    \
  ROW(signbit,         1, floats,   to_narrowest_float, truth, always,     true,   1)    \
  ROW(reciprocal,      1, numbers,  bool_to_int8,       same,  if_real,    true,  10)    \
  ROW(conj,            1, any,      bool_to_int8,       same,  always,     true,   1)    \
  ROW(real,            1, any,      none,               part,  always,     false,  1)    \
  ROW(imag,            1, any,      none,               part,  always,     false,  1)    \
  ROW(add,             2, any,      none,               same,  always,     false,  1)    \
  ROW(subtract,        2, numbers,  none,               same,  always,     false,  1)    \
  ROW(multiply,        2, any,      none,               same,  if_real,    false,  1)    \
  ROW(multiply_scaled, 2, any,      none,               same,  if_real,    false, 25)    \
  ROW(rescale,         2, inexact,  none,               same,  if_integer, false, 70)    \
  ROW(divide,          2, inexact,  to_float64,         same,  if_real,    false, 10)    \
  ROW(floor_divide,    2, reals,    bool_to_int8,       same,  always,     false, 70)    \
  ROW(remainder,       2, reals,    bool_to_int8,       same,  always,     false, 70)    \
  ROW(power,           2, numbers,  bool_to_int8,       same,  if_integer, false, 70)    \
  ROW(fmod,            2, reals,    bool_to_int8,       same,  always,     true,  70)    \
  ROW(arctan2,         2, floats,   to_narrowest_float, same,  if_integer, true,  50)    \
  ROW(hypot,           2, floats,   to_narrowest_float, same,  if_integer, true,  25)    \
  ROW(logaddexp,       2, floats,   to_narrowest_float, same,  if_integer, true,  50)    \
  ROW(copysign,        2, floats,   to_narrowest_float, same,  always,     true,   1)    \
  ROW(nextafter,       2, floats,   to_narrowest_float, same,  always,     true,  10)    \
  ROW(complex,         2, parts,    to_float64,         whole, always,     true,   1)    \
  ROW(minimum,         2, any,      none,               same,  always,     true,   1)    \
  ROW(maximum,         2, any,      none,               same,  always,     true,   1)    \
  ROW(bit_and,         2, bits,     none,               same,  always,     false,  1)    \
  ROW(bit_or,          2, bits,     none,               same,  always,     false,  1)    \
  ROW(bit_xor,         2, bits,     none,               same,  always,     false,  1)    \
  ROW(shift_left,      2, integers, bool_to_int8,       same,  always,     false,  1)    \
  ROW(shift_right,     2, integers, bool_to_int8,       same,  always,     false,  1)    \
  ROW(equal,           2, any,      none,               truth, always,     false,  1)    \
  ROW(not_equal,       2, any,      none,               truth, always,     false,  1)    \
  ROW(less,            2, any,      none,               truth, always,     false,  1)    \
  ROW(less_equal,      2, any,      none,               truth, always,     false,  1)    \
  ROW(where,           3, any,      none,               same,  always,     true,   1)
// clang-format on

/// An instruction of a program: a leaf, a cast, or a row of the table.
enum class Op : int {
  input,
  scalar,    ///< Passed at run time.
  constant,  ///< Compiled in.
  cast,
  view,  ///< The same bits, as another type of that size but bool.
  TRANSOM_OPERATIONS(TRANSOM_ENUMERATOR)
};

inline constexpr int op_count = 5 TRANSOM_OPERATIONS(TRANSOM_PLUS_ONE);

struct OpTraits {
  int arity = 0;
  bool is_row = false;
  Domain domain = Domain::any;
  Promote promotion = Promote::none;
  Gives gives = Gives::same;
  Exact exact = Exact::always;
  bool is_function = false;
  int cost = 0;
};

TRANSOM_INLINE constexpr OpTraits traits_of(Op op) {
#define TRANSOM_ROW(name, arity, domain, promotion, gives, exact, call, cost) \
  case Op::name:                                                              \
    return {arity, true, Domain::domain, Promote::promotion, Gives::gives, Exact::exact, call, cost};
  switch (op) {
    TRANSOM_OPERATIONS(TRANSOM_ROW)
    case Op::cast:
      return {.arity = 1, .cost = 1};
    case Op::view:
      return {.arity = 1};
    case Op::input:
    case Op::scalar:
    case Op::constant:
      break;
  }
#undef TRANSOM_ROW
  return {};
}

TRANSOM_INLINE constexpr int arity(Op op) { return traits_of(op).arity; }
TRANSOM_INLINE constexpr bool is_comparison(Op op) {
  return traits_of(op).gives == Gives::truth && arity(op) == 2;
}

TRANSOM_INLINE constexpr bool holds(Domain domain, Type type) {
  switch (domain) {
    case Domain::numbers:
      return type != Type::boolean;
    case Domain::ordered:
      return !is_complex(type);
    case Domain::bits:
      return type == Type::boolean || is_integer(type);
    case Domain::integers:
      return is_integer(type);
    case Domain::reals:
      return is_integer(type) || is_float(type);
    case Domain::inexact:
      return is_inexact(type);
    case Domain::floats:
      return is_float(type);
    case Domain::parts:
      return type == Type::float32 || type == Type::float64;
    case Domain::any:
      break;
  }
  return true;
}

/// Whether `apply` has the operation for arguments of that type. Casts are `convert`'s.
TRANSOM_INLINE constexpr bool is_defined(Op op, Type type) {
  if (is_minifloat(type)) return op == Op::where;
  return traits_of(op).is_row && holds(traits_of(op).domain, type);
}

/// Whether back ends may differ in its last bits.
TRANSOM_INLINE constexpr bool is_approximate(Op op, Type type) {
  Exact const exact = traits_of(op).exact;
  return (exact == Exact::if_real && is_complex(type)) || (exact == Exact::if_integer && is_inexact(type));
}

}  // namespace transom::math
