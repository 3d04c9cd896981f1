// A large copy is a pipeline three tiles deep on each thread: while one tile is gathered into a stage, the
// next is being fetched from memory and the one before is being written out of a second stage.
#include "cpu/copy.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "cpu/kernels/elements.hpp"
#include "cpu/kernels/gather.hpp"
#include "cpu/plan/gather_plan.hpp"
#include "cpu/plan/tiling.hpp"
#include "cpu/thread_pool.hpp"
#include "cpu/tile_prefetcher.hpp"
#include "cpu/tile_writer.hpp"
#include "os/cpu_limits.hpp"
#include "transom/threads.hpp"

namespace transom::cpu {
namespace {

/// Up to this many elements, moving them one by one takes less time than making a plan.
constexpr std::int64_t most_unplanned_elements = 2048;

Machine this_machine() {
  static constinit std::atomic<std::int64_t> cache_bytes = 0;  // No guard that a fork could leave locked.
  if (cache_bytes == 0) cache_bytes = os::last_level_cache_bytes();
  return {num_threads(), cache_bytes};
}

/// The `task`th of `tasks` nearly equal parts of [0, count).
std::pair<std::int64_t, std::int64_t> share(std::int64_t count, std::int64_t task, std::int64_t tasks) {
  auto const start = [&](std::int64_t part) { return count / tasks * part + std::min(part, count % tasks); };
  return {start(task), start(task + 1)};
}

template <class Move>
void copy_axes(LoopNest const& nest, std::size_t rank, std::byte* to, std::byte const* from, Move move) {
  std::int64_t const extent = nest.extents[rank - 1];
  std::int64_t const out_stride = nest.output().strides[rank - 1];
  std::int64_t const in_stride = nest.input().strides[rank - 1];
  if (rank == 1) {
    for (std::int64_t index = 0; index < extent; ++index)
      move(to + index * out_stride, from + index * in_stride);
    return;
  }
  for (std::int64_t index = 0; index < extent; ++index) {
    copy_axes(nest, rank - 1, to + index * out_stride, from + index * in_stride, move);
  }
}

void copy_unplanned(LoopNest const& nest) {
  with_element_move(nest.output().element_size, [&](auto move) {
    if (nest.rank() == 0) return move(nest.output().data, nest.input().data);
    return copy_axes(nest, nest.rank(), nest.output().data, nest.input().data, move);
  });
}

void copy_contiguous(LoopNest const& nest, Tuning const& tuning) {
  parallel_for(tuning.tasks, tuning.threads, [&](std::int64_t task) {
    auto const [begin, end] = share(nest.output().element_size, task, tuning.tasks);
    if (tuning.streaming) {
      stream_copy(nest.output().data + begin, nest.input().data + begin, end - begin);
    } else {
      std::memcpy(nest.output().data + begin, nest.input().data + begin, end - begin);
    }
  });
}

/// Tiles overlap at the edges and so write some bytes twice, which is why this takes only one thread.
void copy_unstaged(LoopNest const& nest, Tiling const& tiling) {
  auto const& out = nest.output();
  auto const& in = nest.input();
  GatherPlan const plan = plan_gather(tiling.box, in, out.strides, vector_bytes());
  for (std::int64_t position = 0; position < tiling.positions; ++position) {
    if (std::optional<Tile> const tile = tile_at(tiling, position)) {
      gather(plan, out.data + offset_of(tile->origin, out.strides),
             in.data + offset_of(tile->origin, in.strides));
    }
  }
}

/// What the threads of a staged copy share.
struct StagedPlan {
  LoopNest const& nest;
  Tiling const& tiling;
  Stage stage = plan_stage(tiling.box, nest.output());
  GatherPlan gather = plan_gather(tiling.box, nest.input(), stage.strides, vector_bytes());
  Footprint footprint = plan_footprint(tiling.box, nest.input());
};

/// One thread's part of a staged copy. It is aligned so that no two threads write to one cache line.
class alignas(2 * line_bytes) Pipeline {
 public:
  Pipeline(StagedPlan const& plan, bool streaming)
      : plan_(plan),
        prefetcher_(plan.footprint, volume(plan.tiling.box) * plan.nest.output().element_size),
        writer_(plan.nest.output(), plan.tiling, plan.stage, streaming),
        stage_pitch_(round_up(plan.stage.bytes, line_bytes)),
        memory_(std::make_unique_for_overwrite<std::byte[]>(2 * stage_pitch_ + 3 * line_bytes)) {}

  /// Copies the tiles at positions [position, end) of the walk.
  void run(std::int64_t position, std::int64_t end) {
    // Both stages are aligned, and have the readable line on either side that the writer needs.
    std::byte* filling =
        memory_.get() + 2 * line_bytes - reinterpret_cast<std::uintptr_t>(memory_.get()) % line_bytes;
    std::byte* emptying = filling + stage_pitch_;
    for (std::optional<Tile> tile = next_tile(position, end); tile;) {
      std::optional<Tile> const upcoming = next_tile(position, end);
      if (upcoming) prefetcher_.begin(source_of(*upcoming));
      gather(plan_.gather, filling, source_of(*tile), {advance, this});
      writer_.begin(*tile, filling);
      std::swap(filling, emptying);
      tile = upcoming;
    }
    writer_.flush();
  }

 private:
  static void advance(void* state, std::int64_t bytes) {
    auto& self = *static_cast<Pipeline*>(state);
    self.prefetcher_.advance(bytes);
    self.writer_.advance(bytes);
  }

  std::optional<Tile> next_tile(std::int64_t& position, std::int64_t end) const {
    while (position < end) {
      if (std::optional<Tile> tile = tile_at(plan_.tiling, position++)) return tile;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::byte const* source_of(Tile const& tile) const {
    return plan_.nest.input().data + offset_of(tile.origin, plan_.nest.input().strides);
  }

  StagedPlan const& plan_;
  TilePrefetcher prefetcher_;
  TileWriter writer_;
  std::int64_t stage_pitch_;
  std::unique_ptr<std::byte[]> memory_;
};

void copy_staged(LoopNest const& nest, Tiling const& tiling, Tuning const& tuning) {
  StagedPlan const plan{nest, tiling};
  // All scratch is allocated first, so that running out of memory leaves the output untouched.
  std::vector<Pipeline> pipelines;
  pipelines.reserve(tuning.threads);
  while (std::ssize(pipelines) < tuning.threads) pipelines.emplace_back(plan, tuning.streaming);
  parallel_for(tuning.tasks, tuning.threads, [&](std::int64_t task, int slot) {
    auto const [begin, end] = share(tiling.positions, task, tuning.tasks);
    pipelines[slot].run(begin, end);
  });
}

void copy_tiled(LoopNest const& nest, Tuning const& tuning) {
  Tiling const tiling = plan_tiling(nest, tuning);
  if (tuning.staged) {
    copy_staged(nest, tiling, tuning);
  } else {
    copy_unstaged(nest, tiling);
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
  if (bytes > min_bytes_per_thread) {
    copy(nest, tune(bytes, this_machine()));
  } else if (elements > most_unplanned_elements) {
    copy(nest, tune(bytes, {.threads = 1, .cache_bytes = 1 << 30}));
  } else {
    copy_unplanned(nest);
  }
}

}  // namespace transom::cpu
