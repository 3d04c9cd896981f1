// The passes that a benchmark makes over host memory, each on `num_threads()` threads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "transom/view.hpp"

namespace transom::bench {

/// Seeded random bytes which, read as any float type, are normal numbers. Libraries that multiply by one, or
/// load a float16 as a float32, would change a NaN's bits and be slowed by a subnormal.
void fill_with_finite_numbers(std::byte* data, std::size_t bytes);

/// Seeded random operands for arithmetic. Integers take any value. Floats have either sign and a magnitude
/// from 1/8 to 1/2, so that a few operations give nothing subnormal, and a long sum of float16 does not
/// overflow.
void fill_with_operands(std::byte* data, std::size_t bytes, DType dtype, std::uint64_t seed);

/// Seeded random integers from `-largest`, or 0 if they have no sign, to `largest`.
void fill_with_small_integers(std::byte* data, std::size_t bytes, DType dtype, std::uint64_t largest,
                              std::uint64_t seed);

/// One `memcpy` a thread, since the C library picks its method by the size of the call.
void parallel_memcpy(std::byte* to, std::byte const* from, std::size_t bytes);

void parallel_stream_copy(std::byte* to, std::byte const* from, std::size_t bytes);

bool parallel_equal(std::byte const* a, std::byte const* b, std::size_t bytes);

/// Whether integers are equal, and floats agree in the first half of the digits of the largest one nearby.
bool parallel_close(std::byte const* actual, std::byte const* expected, std::size_t bytes, DType dtype);

/// `reference::copy`, on boxes that fit in the cache. The views have the same shape, which is not empty, and
/// positive strides.
void parallel_reference_copy(View const& out, ConstView const& in);

}  // namespace transom::bench
