// The arithmetic of the portable matmul kernels. The emulator has its own, for types that it learns at run
// time.
#pragma once

#include "gpu/matmul/arguments.cuh"
#include "gpu/platform.cuh"
#include "math/apply.hpp"

namespace transom::kernels {

template <MatmulTypes const& types>
struct MatmulArithmetic {
  TRANSOM_INLINE static Value from_a(Value word) { return convert<types.a, types.sum>(word); }
  TRANSOM_INLINE static Value from_b(Value word) { return convert<types.b, types.sum>(word); }
  TRANSOM_INLINE static Value finish(Value sum) { return convert<types.sum, types.out>(sum); }

  TRANSOM_INLINE static Value multiply_add(Value a, Value b, Value sum) {
    constexpr Type type = types.sum;
    if constexpr (is_float(type)) {
      return pack(machine::fma(unpack<type>(a), unpack<type>(b), unpack<type>(sum)));
    } else if constexpr (is_integer(type) && size_of(type) == 4) {
      return {kernels::multiply_add(a.unit[0], b.unit[0], sum.unit[0])};
    } else {
      return apply<Op::add, type>(apply<Op::multiply, type>(a, b), sum);
    }
  }
};

}  // namespace transom::kernels
