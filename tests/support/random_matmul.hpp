// Seeded matmuls with awkward layouts and values. Their floats are small integers, so every result is
// exact.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "support/random_copy.hpp"
#include "transom/options.hpp"

namespace transom::test {

/// How many limbs an integer's values need, and whether they have a sign.
enum class Values { any, small, small_positive, some_limbs, extremes, one_large };

struct MatmulProblem {
  struct Array {
    DType dtype;
    Dims shape;
    Placement placement;
    std::vector<std::byte> bytes;
  };

  std::array<Array, 3> arrays;  ///< The output, then the two factors.

  /// Of one of the arrays, if its bytes were at `buffer`.
  [[nodiscard]] View view(int which, std::byte* buffer, Device device = {}) const;
  /// The output's bytes afterwards, gaps included.
  [[nodiscard]] std::vector<std::byte> expected() const;
  [[nodiscard]] testing::AssertionResult has_result(std::span<std::byte const> actual) const;
};

struct MatmulShape {
  Dims batch;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
};

/// The inputs are of `dtype` or, for integers, sometimes narrower.
MatmulProblem random_matmul(Random& random, MatmulShape const& shape, DType dtype);

/// Dense, in C order.
MatmulProblem dense_matmul(Random& random, MatmulShape const& shape, DType inputs, DType dtype,
                           Values values);

/// Up to so many axes of up to 3.
Dims random_batch(Random& random, int most_axes);

}  // namespace transom::test
