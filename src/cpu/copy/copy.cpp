#include "cpu/copy/copy.hpp"

#include <algorithm>
#include <array>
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

/// Up to so many elements, moving them one by one takes less time than making a plan, or than following one.
constexpr std::int64_t most_unplanned_elements = 768;
constexpr std::int64_t most_unplanned_again = 96;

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

Task plan_contiguous(LoopNest const& nest, Tuning const& tuning) {
  return [out = nest.output().data, in = nest.input().data, bytes = nest.output().element_size, tuning](
             Bindings const& bind, ScratchSource const& /*scratch*/) {
    parallel_for(tuning.tasks, tuning.threads, [&](std::int64_t task) {
      auto const [begin, end] = part_of(bytes, task, tuning.tasks);
      if (tuning.streaming) {
        stream_copy(bind(out) + begin, bind(in) + begin, end - begin);
      } else {
        std::memcpy(bind(out) + begin, bind(in) + begin, end - begin);
      }
    });
  };
}

/// Gathers each tile straight into the output, on the calling thread.
struct DirectGather {
  DirectGather(LoopNest whole, Tuning const& tuning)
      : nest(std::move(whole)),
        tiling(plan_tiling(nest, tuning)),
        plan(plan_gather(tiling.box, nest.input(), nest.output().strides, vector_bytes(), true)) {}

  void operator()(Bindings const& bind, ScratchSource const& /*scratch*/) const { run(bind, 0, 0); }

  void run(Bindings const& bind, std::int64_t to, std::int64_t from) const {
    for (std::int64_t position = 0; position < tiling.positions; ++position) {
      if (std::optional<Tile> const tile = tile_at(tiling, position))
        gather(plan, bind(address_of(*tile, nest.output())) + to,
               bind(address_of(*tile, nest.input())) + from);
    }
  }

  LoopNest nest;
  Tiling tiling;
  GatherPlan plan;
};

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
Task plan_unstaged(LoopNest const& nest, Tuning const& tuning) {
  if (tuning.threads == 1) return DirectGather(nest, tuning);
  std::size_t const axis = axis_to_divide(nest, tuning.tasks);
  std::int64_t const tasks = std::min(tuning.tasks, nest.extents[axis]);
  // The parts have at most two shapes.
  auto const part = [=](std::int64_t task) { return part_of(nest.extents[axis], task, tasks); };
  std::array const gathers{DirectGather(slice(nest, axis, {0, part(0).end}), tuning),
                           DirectGather(slice(nest, axis, {0, nest.extents[axis] / tasks}), tuning)};
  return [=](Bindings const& bind, ScratchSource const& /*scratch*/) {
    parallel_for(tasks, tuning.threads, [&](std::int64_t task) {
      auto const [begin, end] = part(task);
      DirectGather const& gather = gathers[end - begin == gathers[0].nest.extents[axis] ? 0 : 1];
      gather.run(bind, begin * nest.output().strides[axis], begin * nest.input().strides[axis]);
    });
  };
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

Task plan_tuned_copy(LoopNest const& nest, Tuning const& tuning) {
  if (nest.rank() == 0) return plan_contiguous(nest, tuning);
  if (tuning.streaming && nest.output().element_size >= shortest_streamed_run)
    return plan_streamed_runs(nest, tuning);
  LoopNest const tiled = nest.output().element_size > tuning.run_bytes ? with_byte_elements(nest) : nest;
  return tuning.staged ? plan_staged_copy(tiled, tuning) : plan_unstaged(tiled, tuning);
}

bool is_tiny(LoopNest const& nest, std::int64_t most_elements) {
  return nest.size() <= most_elements && nest.size() * nest.output().element_size < 2 * thread_bytes;
}

}  // namespace

void copy_unplanned(LoopNest const& nest, Bindings const& bind) {
  std::byte* const to = bind(nest.output().data);
  std::byte const* const from = bind(nest.input().data);
  with_element_move(nest.output().element_size, [&](auto move) {
    return nest.rank() == 0 ? move(to, from) : copy_axes(nest, nest.rank(), to, from, move);
  });
}

Task plan_copy(LoopNest const& nest) {
  std::int64_t const bytes = nest.size() * nest.output().element_size;
  bool const has_short_runs = nest.output().element_size < line_bytes;
  // With a source that repeats, the output has the cache to itself, and plain stores are the faster for
  // longer.
  std::int64_t const spared = distinct_bytes(nest.extents, nest.input()) <= bytes / 16 ? bytes / 4 * 3 : 0;
  if (!is_tiny(nest, most_unplanned_again))
    return plan_tuned_copy(nest, tune_here({bytes - spared, spared + (has_short_runs ? bytes : 0)}));
  return [nest](Bindings const& bind, ScratchSource const& /*scratch*/) { copy_unplanned(nest, bind); };
}

void copy(LoopNest const& nest, Tuning const& tuning) { plan_tuned_copy(nest, tuning)({}, {}); }

void copy(LoopNest const& nest) {
  return is_tiny(nest, most_unplanned_elements) ? copy_unplanned(nest) : plan_copy(nest)({}, {});
}

}  // namespace transom::cpu
