// Holds the CPU's matmul to a plain loop, on buffers that touch unmapped pages.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>

#include "cpu/matmul/route.hpp"
#include "support/random_copy.hpp"

namespace transom::test {

struct MatmulCase {
  /// An integer's bits, or 2^20 times a float.
  using Values = std::function<std::int64_t()>;

  struct Operand {
    math::Type type;
    Placement placement;  ///< In elements: of the rows, the columns, and then the batch.
    Values values = {};   ///< Called for each element of the buffer in turn.
  };

  /// All in C order, with no batch.
  static MatmulCase dense(math::Type in, math::Type out, std::int64_t m, std::int64_t n, std::int64_t k,
                          Values const& a, Values const& b);

  Dims batch;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  Operand out;
  Operand a;
  Operand b;
};

/// Integers must be exact, and floats within the standard bound. The output starts as NaNs, and its gaps must
/// stay so.
testing::AssertionResult multiplies_correctly(MatmulCase const& problem, cpu::MatmulTuning const& tuning,
                                              cpu::Route* taken = nullptr);

}  // namespace transom::test
