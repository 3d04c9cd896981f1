// Who holds what, and so who sends what to whom. All of it is pure.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "exec/boxes.hpp"
#include "os/private_api.hpp"

namespace transom::exchange {

using exec::Box;

/// One rank's arguments.
struct Layout {
  Dims shape;
  Dims axes;  ///< May be negative.
  Box in;     ///< Of the array.
  Box out;    ///< Of the result.
  std::size_t memory = 0;
};

/// The part of an array that `rank` holds, when axis `i` is cut into `grid[i]` nearly equal parts and the
/// ranks are numbered in C order. Any further ranks hold nothing.
TRANSOM_PRIVATE_API Box block_of(Dims const& shape, Dims const& grid, std::int64_t rank);

/// The same with its axes from 0, and its `out` in the array's own axes. Throws for what is wrong with it.
Layout checked(Layout layout);

/// Between this rank and one other, or itself.
struct Transfer {
  int peer;
  Box box;  ///< Of the array.
};

/// In turn `t`, every rank sends to the one `t` after it. So no rank is everyone's target at once.
struct Routes {
  std::vector<Transfer> sends;
  std::vector<Transfer> receives;
  std::vector<Transfer> kept;  ///< At most one.
};

/// The blocks of all ranks, in the array's own axes.
using BlockOfRank = std::function<Box(int rank)>;

/// Throws if this rank's input overlaps another's, or some of its output is in no input.
Routes plan_routes(int rank, int size, BlockOfRank const& in, BlockOfRank const& out);

/// Cuts a transfer into messages of at most `bytes`, with long runs in both the array and its result. Both of
/// its ends come to the same answer.
exec::Grid messages_of(Box const& box, Dims const& axes, std::int64_t element_bytes, std::int64_t bytes);

}  // namespace transom::exchange
