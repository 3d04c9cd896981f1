#include "cpu/copy/copy.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <utility>

#include "cpu/threads/thread_pool.hpp"
#include "cpu/tile/elements.hpp"
#include "cpu/tile/gather.hpp"
#include "cpu/tile/gather_plan.hpp"
#include "cpu/tile/tiling.hpp"
#include "cpu/tile/tuning.hpp"

namespace transom::cpu {
namespace {

/// Up to this many elements, moving them one by one takes less time than making a plan.
constexpr std::int64_t most_unplanned_elements = 768;

template <class Move>
void copy_axes(LoopNest const& nest, std::size_t rank, std::byte* to, std::byte const* from, Move move) {
  std::int64_t const extent = nest.extents[rank - 1];
  std::int64_t const out_stride = nest.output().strides[rank - 1];
  std::int64_t const in_stride = nest.input().strides[rank - 1];
  if (rank == 1) {
#pragma GCC unroll 4
    for (std::int64_t index = 0; index < extent; ++index) {
      move(to + index * out_stride, from + index * in_stride);
    }
    return;
  }
  for (std::int64_t index = 0; index < extent; ++index) {
    copy_axes(nest, rank - 1, to + index * out_stride, from + index * in_stride, move);
  }
}

void copy_contiguous(LoopNest const& nest, Tuning const& tuning) {
  parallel_for(tuning.tasks, tuning.threads, [&](std::int64_t task) {
    auto const [begin, end] = part_of(nest.output().element_size, task, tuning.tasks);
    if (tuning.streaming) {
      stream_copy(nest.output().data + begin, nest.input().data + begin, end - begin);
    } else {
      std::memcpy(nest.output().data + begin, nest.input().data + begin, end - begin);
    }
  });
}

void gather_into_output(LoopNest const& nest, Tuning const& tuning) {
  Tiling const tiling = plan_tiling(nest, tuning);
  GatherPlan const plan = plan_gather(tiling.box, nest.input(), nest.output().strides, vector_bytes());
  for (std::int64_t position = 0; position < tiling.positions; ++position) {
    if (std::optional<Tile> const tile = tile_at(tiling, position)) {
      gather(plan, address_of(*tile, nest.output()), address_of(*tile, nest.input()));
    }
  }
}

/// The axis to divide between tasks: one whose parts are long runs on both sides, and about equal.
std::size_t axis_to_divide(LoopNest const& nest, std::int64_t tasks) {
  auto const merit = [&](std::size_t axis) {
    std::int64_t const extent = nest.extents[axis];
    std::int64_t const in_stride = std::abs(nest.input().strides[axis]);
    std::int64_t const stride =
        std::min(nest.output().strides[axis], in_stride == 0 ? line_bytes : in_stride);
    bool const even = 8 * extent >= 7 * round_up(extent, tasks);
    return std::pair(even, even ? extent * stride : extent);
  };
  std::size_t best = 0;
  for (std::size_t axis = 1; axis < nest.rank(); ++axis) {
    if (merit(axis) >= merit(best)) best = axis;
  }
  return best;
}

/// Where tiles overlap some bytes are written twice, so tasks get separate parts of the nest rather than
/// tiles.
void copy_unstaged(LoopNest const& nest, Tuning const& tuning) {
  if (tuning.threads == 1) return gather_into_output(nest, tuning);
  std::size_t const axis = axis_to_divide(nest, tuning.tasks);
  std::int64_t const tasks = std::min(tuning.tasks, nest.extents[axis]);
  parallel_for(tasks, tuning.threads, [&](std::int64_t task) {
    gather_into_output(slice(nest, axis, part_of(nest.extents[axis], task, tasks)), tuning);
  });
}

void copy_tiled(LoopNest const& nest, Tuning const& tuning) {
  if (tuning.staged) {
    copy_staged(nest, tuning);
  } else {
    copy_unstaged(nest, tuning);
  }
}

/// The same copy with the element's bytes as its first axis, along which tiles can then be cut.
LoopNest with_byte_elements(LoopNest nest) {
  auto const prepend = [](Dims& dims, std::int64_t value) {
    dims.push_back(value);
    std::rotate(dims.begin(), dims.end() - 1, dims.end());
  };
  prepend(nest.extents, nest.output().element_size);
  for (auto& operand : nest.operands) {
    prepend(operand.strides, 1);
    operand.element_size = 1;
  }
  return nest;
}

}  // namespace

void copy_unplanned(LoopNest const& nest) {
  with_element_move(nest.output().element_size, [&](auto move) {
    if (nest.rank() == 0) return move(nest.output().data, nest.input().data);
    return copy_axes(nest, nest.rank(), nest.output().data, nest.input().data, move);
  });
}

void copy(LoopNest const& nest, Tuning const& tuning) {
  if (nest.rank() == 0) {
    copy_contiguous(nest, tuning);
  } else if (nest.output().element_size > tuning.run_bytes) {
    copy_tiled(with_byte_elements(nest), tuning);
  } else {
    copy_tiled(nest, tuning);
  }
}

void copy(LoopNest const& nest) {
  std::int64_t const elements = nest.size();
  std::int64_t const bytes = elements * nest.output().element_size;
  if (bytes > small_bytes || elements > most_unplanned_elements) {
    copy(nest, tune_here(bytes));
  } else {
    copy_unplanned(nest);
  }
}

}  // namespace transom::cpu
