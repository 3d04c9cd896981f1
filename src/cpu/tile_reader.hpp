// Brings a tile of each input to a routine, strip by strip. The gathers come first, one after another, and
// then the rows. Each input is prefetched while it is being read, so that memory is never left idle.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/loop_nest.hpp"
#include "cpu/evaluator.hpp"
#include "cpu/kernels/pace.hpp"
#include "cpu/plan/read_plan.hpp"
#include "cpu/plan/tiling.hpp"
#include "cpu/routine.hpp"
#include "cpu/tile_prefetcher.hpp"
#include "cpu/workspace.hpp"

namespace transom::cpu {

/// What the threads' readers share.
struct Reading {
  LoopNest const& nest;
  Dims const& box;
  ReadPlan const& plan;
  Routine const& routine;
};

struct Strip {
  std::int64_t row;    ///< The offset of its row, under the strides that were asked for.
  std::int64_t start;  ///< In the row.
  std::int64_t count;
};

/// One for each thread.
class TileReader {
 public:
  static std::int64_t scratch_bytes(Reading const& reading);

  TileReader(Reading const& reading, Arena& arena);

  /// Has `background` advanced by `bytes` in the course of each tile.
  void keep_going(Background background, std::int64_t bytes);

  /// Calls `visit(strip, evaluator)` for all of the tile but what it repeats, with the evaluator's inputs
  /// set to the strip.
  template <class Visit>
  void read(Tile const& tile, std::optional<Tile> const& upcoming, Dims const& strides, Visit const& visit) {
    Cursor cursor{.row = 0, .inputs = {}};
    load(tile, upcoming, cursor);
    std::size_t const last = plan_.rows.rank - 1;
    std::int64_t const first = tile.repeated[last] * (plan_.rows.length / box_[last]);
    for_each_row(tile, box_.size(), cursor, strides, [&](Cursor const& at) {
      for (std::int64_t start = first; start < plan_.rows.length; start += plan_.rows.strip) {
        std::int64_t const count = std::min(plan_.rows.strip, plan_.rows.length - start);
        prepare_strip(at, start, count);
        visit(Strip{at.row, start, count}, evaluator_);
      }
    });
  }

 private:
  /// Where a row begins.
  struct Cursor {
    std::int64_t row;
    std::array<std::byte const*, expr::max_step_inputs> inputs;
  };

  struct Source {
    Access access;
    std::int64_t element_size;
    std::byte* buffer;                  ///< A stage, or a strip to fill.
    std::byte const* loaded = nullptr;  ///< What the buffer was last made from.
    Fill fill;
    std::optional<TilePrefetcher> prefetcher;
  };

  template <class VisitRow>
  void for_each_row(Tile const& tile, std::size_t rank, Cursor const& corner, Dims const& strides,
                    VisitRow const& visit_row) {
    if (rank == plan_.rows.rank) return visit_row(corner);
    std::size_t const axis = rank - 1;
    Cursor at;
    for (std::int64_t index = tile.repeated[axis]; index < box_[axis]; ++index) {
      at.row = corner.row + index * strides[axis];
      for (std::size_t input = 0; input < inputs_; ++input) {
        at.inputs[input] = corner.inputs[input] + index * plan_.inputs[input].strides[axis];
      }
      for_each_row(tile, axis, at, strides, visit_row);
    }
  }

  void load(Tile const& tile, std::optional<Tile> const& upcoming, Cursor& corner);
  void prepare_strip(Cursor const& row, std::int64_t start, std::int64_t count);
  void advance_background(std::int64_t bytes) const;

  LoopNest const& nest_;
  Dims const& box_;
  ReadPlan const& plan_;
  std::size_t inputs_;
  Evaluator evaluator_;
  std::array<Source, expr::max_step_inputs> sources_;
  Source* gathering_ = nullptr;

  Background background_;
  std::int64_t bytes_per_element_;     ///< What evaluating an element counts as, beside the gathers' bytes.
  std::int64_t background_share_ = 0;  ///< Its bytes for each of the reader's, in fixed point.
};

/// The longest strip with which the routine's registers stay in the first-level cache.
std::int64_t longest_strip(Routine const& routine);

}  // namespace transom::cpu
