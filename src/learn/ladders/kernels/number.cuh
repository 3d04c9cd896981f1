// The `T` that Transom gives the textbook kernels: any dtype, with NumPy's arithmetic.
#pragma once

#include "math/apply.hpp"

namespace transom::ladders {

#if defined(__CUDACC__) || defined(__HIP__)
TRANSOM_INLINE void use_loaded_values() {}
#endif

template <math::Type type>
struct alignas(math::size_of(type)) Number {
  math::Scalar<type> value;

  template <math::Op op>
  TRANSOM_INLINE static Number apply(Number a, Number b) {
    use_loaded_values();
    return {math::compute<op>(a.value, b.value)};
  }

  friend TRANSOM_INLINE Number operator+(Number a, Number b) { return apply<math::Op::add>(a, b); }
  friend TRANSOM_INLINE Number operator-(Number a, Number b) { return apply<math::Op::subtract>(a, b); }
  friend TRANSOM_INLINE Number operator*(Number a, Number b) { return apply<math::Op::multiply>(a, b); }
  TRANSOM_INLINE void operator+=(Number other) { *this = *this + other; }

#if defined(__CUDACC__) || defined(__HIP__)
  friend TRANSOM_INLINE void atomicAdd(Number* total, Number term) { ::atomicAdd(&total->value, term.value); }
#endif
};

}  // namespace transom::ladders
