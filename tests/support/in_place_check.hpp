// Transposes in place under limits so small that every path is taken, on any back end.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "cpu/inplace/squares.hpp"
#include "learn/emulator/backend.hpp"
#include "support/random_copy.hpp"

namespace transom::test {

struct InPlaceProblem {
  std::int64_t element_bytes;
  Dims shape;
  Dims axes;
  std::int64_t scratch_bytes;
  std::int64_t offset = 0;  ///< From an aligned address.
};

inline expr::InPlaceTuning h100_in_place_tuning(std::int64_t bytes) {
  return emulator::Backend(1).in_place_tuning(bytes);
}

struct InPlaceBackend {
  Device device;
  expr::InPlaceTuning (*tuning)(std::int64_t array_bytes);
  std::function<void(LoopNest const&)> copy;
  std::function<void(Squares const&)> transpose_squares;
};

/// The array and the scratch have exactly their sizes, so that a sanitizer sees an overrun.
testing::AssertionResult permutes_in_place(InPlaceProblem const& problem, InPlaceBackend const& backend);

/// Every shape up to `side` x `side`, with a budget of about a sixth of it.
std::vector<InPlaceProblem> every_matrix(std::int64_t side);

/// Stacks of squares of a few GPU tiles, whose rows start at each place in a sector, and whose last tile is
/// anything from one element to whole.
std::vector<InPlaceProblem> squares_of_every_alignment();

/// Matrices, stacks of squares and tensors, of up to about so many bytes.
InPlaceProblem random_in_place(Random& random, std::int64_t bytes);

}  // namespace transom::test
