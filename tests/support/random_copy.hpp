// Seeded copy problems, and the check that every back end is held to.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <span>
#include <string>

#include "transom/view.hpp"

namespace transom::test {

using Random = std::mt19937_64;

/// Where an array's elements lie in a buffer that ends with its last byte.
struct Placement {
  Dims strides;            ///< In bytes.
  std::int64_t first = 0;  ///< The offset of the element at index 0.
  std::int64_t bytes = 0;  ///< The size of the buffer.
};

struct CopyProblem {
  std::int64_t element_size = 0;
  Dims shape;
  Placement out;
  Placement in;

  [[nodiscard]] View out_view(void* buffer, Device device = {}) const;
  [[nodiscard]] ConstView in_view(void const* buffer, Device device = {}) const;
};

std::string to_string(CopyProblem const& problem);

/// A uniform integer in [low, high].
std::int64_t between(Random& random, std::int64_t low, std::int64_t high);

bool one_in(Random& random, std::int64_t count);
std::int64_t one_of(Random& random, std::initializer_list<std::int64_t> values);
Dims random_order(Random& random, std::size_t rank);

void fill_random(std::span<std::byte> bytes, std::uint64_t seed);

/// NumPy's `ascontiguousarray(a.transpose(axes))` for a dense `a` of that shape.
CopyProblem permutation(std::int64_t element_size, Dims const& shape, Dims const& axes);

/// Of roughly up to so many elements.
Dims random_shape(Random& random, std::int64_t elements);

enum class Layout { dense, strided, strided_or_broadcast };

/// With the axes in any order.
Placement random_placement(Random& random, Dims const& shape, std::int64_t element_size, Layout layout);

/// With the axes in that order, innermost first. If `strided`, some are padded or reversed, but never
/// misaligned.
Placement aligned_placement(Random& random, Dims const& shape, DType dtype, Dims const& order, bool strided);

/// A non-empty problem of roughly up to `max_bytes`. Half are permutations of dense arrays; the others have
/// padding, steps, reversed, broadcast or overlapping axes, or odd alignment.
CopyProblem random_copy(Random& random, std::int64_t max_bytes);

using CopyFunction = std::function<void(View const& out, ConstView const& in)>;

/// Runs `copy` on host buffers that touch unmapped pages, once at their ends and once at their starts, and
/// compares the whole output buffer, gaps included, with the reference loop's.
testing::AssertionResult copies_correctly(CopyProblem const& problem, CopyFunction const& copy);

}  // namespace transom::test
