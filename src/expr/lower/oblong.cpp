// The matrix is cut into k x k tiles, after a few rows and columns that are left over have been put aside.
// Tiles then change places across the diagonal, without being transposed. That gathers what will be one panel
// of the result's rows in one panel of the input's, which is small enough to be transposed through the
// scratch.
#include "expr/lower/oblong.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace transom::expr {
namespace {

using Copy = InPlacePlan::Copy;
using SquareStack = InPlacePlan::SquareStack;

struct TileGrid {
  std::int64_t tiles;  ///< Along each side.
  std::int64_t height;
  std::int64_t width;

  [[nodiscard]] std::int64_t panel_bytes(DenseMatrix matrix) const {
    return tiles * height * width * matrix.element_bytes;
  }
  [[nodiscard]] std::int64_t edge_bytes(DenseMatrix matrix) const {
    return matrix.bytes() - tiles * panel_bytes(matrix);
  }
  [[nodiscard]] std::int64_t scratch_bytes(DenseMatrix matrix) const {
    return panel_bytes(matrix) + edge_bytes(matrix);
  }
  /// Whether tiles that change places lie equally far from a multiple of `word` bytes.
  [[nodiscard]] bool is_in_step(DenseMatrix matrix, std::int64_t word) const {
    return (height * matrix.columns - width) * matrix.element_bytes % word == 0;
  }
};

/// The same with narrower tiles, if that lets them be swapped in the widest words.
TileGrid in_step(TileGrid grid, DenseMatrix matrix) {
  for (TileGrid narrower = grid; narrower.width > 0; --narrower.width) {
    if (narrower.is_in_step(matrix, 16)) return narrower;
  }
  return grid;
}

/// In plain copies of the matrix.
double passes_for(TileGrid grid, DenseMatrix matrix, InPlaceTuning const& tuning) {
  auto const ratio = [](std::int64_t part, std::int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  double const narrow_words = grid.is_in_step(matrix, 16) ? 1 : grid.is_in_step(matrix, 4) ? 1.1 : 3;
  double const short_runs = 1 + ratio(256, grid.width * matrix.element_bytes);
  return ratio(grid.tiles - 1, grid.tiles) * narrow_words * short_runs +
         (grid.panel_bytes(matrix) <= tuning.cached_bytes ? 1.4 : 2) +
         ratio(2 * grid.tiles * tuning.step_bytes, matrix.bytes());
}

/// The fastest that fits, or else the one that takes least. One tile stands for the whole matrix through
/// scratch.
TileGrid choose_grid(DenseMatrix matrix, std::int64_t room, InPlaceTuning const& tuning) {
  constexpr std::int64_t most_tiles = 512;
  auto const demerit = [&](TileGrid grid) {
    return std::pair(std::max(grid.scratch_bytes(matrix), room), passes_for(grid, matrix, tuning));
  };
  TileGrid best{1, matrix.rows, matrix.columns};
  auto least = demerit(best);
  for (std::int64_t tiles = 2; tiles <= std::min({matrix.rows, matrix.columns, most_tiles}); ++tiles) {
    TileGrid const widest{tiles, matrix.rows / tiles, matrix.columns / tiles};
    for (TileGrid const grid : {widest, in_step(widest, matrix)}) {
      if (auto const found = demerit(grid); found < least) std::tie(best, least) = std::pair(grid, found);
    }
  }
  return best;
}

class OblongPlanner {
 public:
  explicit OblongPlanner(InPlaceTuning const& tuning) : tuning_(tuning) {}

  /// The result begins at `out`, which is not after `in`. The scratch is free from `saved` on.
  void transpose(DenseMatrix matrix, std::int64_t out, std::int64_t in, std::int64_t saved) {
    auto const [rows, columns, size] = matrix;
    std::int64_t const room = tuning_.scratch_bytes - saved;
    TileGrid grid = choose_grid(matrix, room, tuning_);
    // With few rows even one is too much for the scratch. Each is then a matrix to treat in the same way.
    bool nests = false;
    if (grid.scratch_bytes(matrix) > room && columns / rows >= 2) {
      TileGrid const by_rows = in_step({rows, 1, columns / rows}, matrix);
      nests = by_rows.edge_bytes(matrix) <= room / 2;
      if (nests) grid = by_rows;
    }
    auto const [tiles, height, width] = grid;
    std::int64_t const pitch = columns * size;
    std::int64_t const top = rows - tiles * height;
    std::int64_t const body = tiles * width;

    // With the spare rows on top, a panel of the result never reaches one that has yet to be read.
    std::vector<Copy> restoring;
    auto const put_aside = [&](Dims const& shape, std::int64_t first_column) {
      if (shape[0] == 0 || shape[1] == 0) return;
      InPlacePlan::Region const aside{true, saved, {shape[1] * size, size}};
      plan.steps.emplace_back(Copy{shape, size, aside, {false, in + first_column * size, {pitch, size}}});
      restoring.push_back(
          {shape, size, {false, out + first_column * rows * size, {size, rows * size}}, aside});
      saved += shape[0] * shape[1] * size;
    };
    put_aside({top, body}, 0);
    put_aside({rows, columns - body}, body);
    plan.edge_bytes = std::max(plan.edge_bytes, saved);

    std::int64_t const first = in + top * pitch;
    if (tiles > 1) {
      plan.steps.emplace_back(SquareStack{first,
                                          {.data = nullptr,
                                           .side = tiles,
                                           .element_bytes = width * size,
                                           .row_stride = height * pitch,
                                           .column_stride = width * size,
                                           .count = height,
                                           .stack_stride = pitch}});
    }
    for (std::int64_t panel = 0; panel < tiles; ++panel) {
      std::int64_t const from = first + panel * height * pitch;
      std::int64_t const to = out + (panel * width * rows + top) * size;
      if (nests) {
        transpose({rows, width, size}, to, from, saved);
        continue;
      }
      plan.panel_bytes = std::max(plan.panel_bytes, grid.panel_bytes(matrix));
      plan.steps.emplace_back(Copy{{height, tiles, width},
                                   size,
                                   {false, to, {size, height * size, rows * size}},
                                   {false, from, {pitch, width * size, size}}});
    }
    plan.steps.insert(plan.steps.end(), restoring.begin(), restoring.end());
  }

  OblongPlan plan;

 private:
  InPlaceTuning const& tuning_;
};

}  // namespace

OblongPlan plan_oblong(DenseMatrix matrix, InPlaceTuning const& tuning) {
  // Tiles are swapped by their rows, which should be long. So a tall matrix undoes the transpose of a wide
  // one.
  bool const is_tall = matrix.rows > matrix.columns;
  if (is_tall) std::swap(matrix.rows, matrix.columns);
  OblongPlanner planner(tuning);
  planner.transpose(matrix, 0, 0, 0);
  if (is_tall) {
    std::ranges::reverse(planner.plan.steps);
    for (InPlacePlan::Move& step : planner.plan.steps) {
      if (auto* const copy = std::get_if<Copy>(&step)) std::swap(copy->out, copy->in);
    }
  }
  return std::move(planner.plan);
}

}  // namespace transom::expr
