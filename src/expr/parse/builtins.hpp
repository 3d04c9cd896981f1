// The functions of the language that are neither one elementwise operation nor defined in the language
// itself. Each row is the function of its name in `expr::builtin`.
#pragma once

#include "math/annotations.hpp"

// Parameters are written as in Python. `*axes` takes a tuple or, in a method, any number of arguments, and
// `**operands` takes any number in a function too. `a|b` has two names.
#define TRANSOM_REDUCING "x|a, axis=None, *, keepdims=False"
#define TRANSOM_ADDING TRANSOM_REDUCING ", dtype=None"
#define TRANSOM_VARYING TRANSOM_ADDING ", ddof|correction=0"

// clang-format off
#define TRANSOM_BUILTINS(ROW)                                                                 \
  /*  name              usage      parameters */                                              \
  ROW(transpose,        both,      "x|a, *axes=None")                                         \
  ROW(matrix_transpose, function,  "x")                                                       \
  ROW(swapaxes,         both,      "x|a, axis1, axis2")                                       \
  ROW(moveaxis,         function,  "x|a, source, destination")                                \
  ROW(reshape,          both,      "x|a, *shape|newshape")                                    \
  ROW(expand_dims,      function,  "x|a, axis=0")                                             \
  ROW(squeeze,          both,      "x|a, axis=None")                                          \
  ROW(broadcast_to,     function,  "x|array, shape")                                          \
  ROW(flip,             function,  "x|m, axis=None")                                          \
  ROW(diagonal,         both,      "x|a, offset=0, axis1=0, axis2=1")                         \
  ROW(split,            function,  "x|ary, indices_or_sections, axis=0")                      \
  ROW(unstack,          function,  "x, *, axis=0")                                            \
  ROW(concatenate,      function,  "arrays, axis=0")                                          \
  ROW(stack,            function,  "arrays, axis=0")                                          \
  ROW(hstack,           function,  "arrays|tup")                                              \
  ROW(vstack,           function,  "arrays|tup")                                              \
  ROW(pad,              function,  "x|array, pad_width, mode='constant', *, constant_values=0") \
  ROW(roll,             function,  "x|a, shift, axis=None")                                   \
  ROW(fftshift,         function,  "x, axes=None")                                            \
  ROW(ifftshift,        function,  "x, axes=None")                                            \
  ROW(repeat,           both,      "x|a, repeats, axis=None")                                 \
  ROW(tile,             function,  "x|A, reps|repetitions")                                   \
  ROW(view,             method,    "x, dtype")                                                \
  ROW(asarray,          function,  "x|a, dtype=None")                                         \
  ROW(shape,            attribute, "x")                                                       \
  ROW(ndim,             attribute, "x")                                                       \
  ROW(size,             attribute, "x")                                                       \
  ROW(dtype,            attribute, "x")                                                       \
  ROW(clip,             both,      "x|a, min|a_min=None, max|a_max=None")                     \
  ROW(round,            both,      "x|a, decimals=0")                                         \
  ROW(isinf,            function,  "x")                                                       \
  ROW(isfinite,         function,  "x")                                                       \
  ROW(conjugate,        method,    "x")                                                       \
  ROW(einsum,           function,  "subscripts, **operands, *, dtype=None, modulus=None, optimize=True") \
  ROW(tensordot,        function,  "a, b, axes=2, *, modulus=None")                           \
  ROW(matrix_power,     function,  "x|a, n, *, modulus=None")                                 \
  ROW(any,              both,      TRANSOM_REDUCING)                                          \
  ROW(all,              both,      TRANSOM_REDUCING)                                          \
  ROW(mean,             both,      TRANSOM_ADDING)                                            \
  ROW(var,              both,      TRANSOM_VARYING)                                           \
  ROW(std,              both,      TRANSOM_VARYING)                                           \
  ROW(argmin,           both,      TRANSOM_REDUCING)                                          \
  ROW(argmax,           both,      TRANSOM_REDUCING)                                          \
  ROW(nanmin,           function,  TRANSOM_REDUCING)                                          \
  ROW(nanmax,           function,  TRANSOM_REDUCING)                                          \
  ROW(nanmean,          function,  TRANSOM_ADDING)                                            \
  ROW(nanvar,           function,  TRANSOM_VARYING)                                           \
  ROW(nanstd,           function,  TRANSOM_VARYING)                                           \
  ROW(nanargmin,        function,  TRANSOM_REDUCING)                                          \
  ROW(nanargmax,        function,  TRANSOM_REDUCING)
// clang-format on

namespace transom::expr {

enum class Builtin { TRANSOM_BUILTINS(TRANSOM_ENUMERATOR) };

}  // namespace transom::expr
