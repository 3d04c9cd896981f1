// The loop over the scalar arithmetic of src/math.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/dtypes.hpp"
#include "math/apply.hpp"

namespace transom::cpu {

template <Type type>
[[gnu::always_inline]] inline math::Scalar<type> scalar_at(std::byte const* strip, std::int64_t index) {
  math::Scalar<type> value;
  if constexpr (is_complex(type)) {
    value = {scalar_at<part_type(type)>(strip, 2 * index), scalar_at<part_type(type)>(strip, 2 * index + 1)};
  } else {
    std::memcpy(&value, strip + index * sizeof value, sizeof value);
  }
  return value;
}

/// Part by part, or the compiler would not vectorise it.
template <class T>
[[gnu::always_inline]] inline void put_scalar(T value, std::byte* strip, std::int64_t index) {
  if constexpr (is_complex(math::type_of<T>)) {
    put_scalar(value.real, strip, 2 * index);
    put_scalar(value.imag, strip, 2 * index + 1);
  } else {
    std::memcpy(strip + index * sizeof value, &value, sizeof value);
  }
}

/// A `Loop::Function`. It takes the instruction set of what it is inlined into.
template <Op op, Type type, Type target = type>
[[gnu::always_inline]] inline void run_scalars(std::byte* to, std::byte const* a,
                                               [[maybe_unused]] std::byte const* b,
                                               [[maybe_unused]] std::byte const* c, std::int64_t count) {
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (std::int64_t at = 0; at < count; ++at) {
    if constexpr (op == Op::cast) {
      put_scalar(math::scalar::cast<math::Scalar<target>>(scalar_at<type>(a, at)), to, at);
    } else if constexpr (op == Op::where) {
      put_scalar(scalar_at<type>(a[at] != std::byte{0} ? b : c, at), to, at);
    } else if constexpr (arity(op) == 1) {
      put_scalar(math::compute<op>(scalar_at<type>(a, at)), to, at);
    } else {
      put_scalar(math::compute<op>(scalar_at<type>(a, at), scalar_at<type>(b, at)), to, at);
    }
  }
}

}  // namespace transom::cpu
