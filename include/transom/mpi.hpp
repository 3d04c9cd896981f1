// Permutes an array that the ranks of a communicator hold in blocks. Link to transom::mpi.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "transom/export.h"
#include "transom/options.hpp"
#include "transom/view.hpp"

namespace transom::mpi {

/// The elements from `begin` on, as many along each axis as `shape` says. With an extent of 0, or as
/// `Block{}`, it holds nothing.
struct Block {
  Dims begin;
  Dims shape;
};

/// What `rank` holds when axis `i` is cut into `grid[i]` nearly equal parts, and the ranks are numbered in C
/// order. A grid of {p, 1, 1} gives slabs, and {p, q, 1} pencils. Any further ranks hold nothing.
TRANSOM_API Block block(Dims const& shape, Dims const& grid, int rank);

struct PlanOptions {
  /// The most scratch that a rank takes, in bytes, and at least 1,024. 0 leaves it to the library. It is the
  /// same on every rank.
  std::size_t memory = 0;
};

/// Every rank of the communicator makes each call, and if one throws an `Error` then all throw the same.
class TRANSOM_API Plan {
 public:
  /// The array has that `shape`, and its result is `array.transposed(axes)`. This rank holds `in` of the
  /// array, and gets `out` of the result. No two ranks hold the same element, but several may get it.
  Plan(MPI_Comm communicator, Dims const& shape, Dims const& axes, Block const& in, Block const& out,
       PlanOptions const& options = {});
  ~Plan();
  Plan(Plan&& other) noexcept;
  Plan& operator=(Plan&& other) noexcept;

  /// The views have the shapes of the two blocks, any strides and any one dtype, and do not overlap. On a GPU
  /// the work follows what is on `options.stream`. The plan keeps its own scratch, so `options.allocator` and
  /// `options.memory` are refused. It returns when `out` is complete.
  void execute(View const& out, ConstView const& in, Options const& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace transom::mpi
