#include "cpu/tile/write_plan.hpp"

#include <algorithm>

#include "cpu/tile/places.hpp"

namespace transom::cpu {
namespace {

/// More stores than this at once would fill the core's queue, and stall the work in between.
constexpr std::int64_t piece_bytes = 1024;

constexpr std::int64_t shortest_streamed_run = 4 * line_bytes;

/// Rows of `row_bytes` along `axes`, the first of which is at `origin`.
std::vector<WritePlan::Piece> cut_rows(TileAxes axes, Offsets origin, std::int64_t row_bytes,
                                       bool streaming) {
  TileAxis const first = axes.empty() ? TileAxis{1, {0, 0}} : axes.front();
  if (!axes.empty()) axes.erase(axes.begin());
  std::int64_t const rows_at_once = streaming ? 1 : std::max<std::int64_t>(1, piece_bytes / row_bytes);

  std::vector<WritePlan::Piece> pieces;
  std::int32_t run = -1;
  std::int64_t end_of_run = -1;
  for (Offsets const place : list_places(axes, origin)) {
    for (std::int64_t row = 0; row < first.extent; row += rows_at_once) {
      Offsets const start = place + row * first.stride;
      if (start.to != end_of_run) ++run;
      end_of_run = start.to + row_bytes;
      for (std::int64_t at = 0, bytes = 0; at < row_bytes; at += bytes) {
        bytes = row_bytes - at < piece_bytes + piece_bytes / 2 ? row_bytes - at : piece_bytes;
        pieces.push_back({.to = start.to + at,
                          .from = start.from + at,
                          .run = run,
                          .bytes = static_cast<std::int16_t>(bytes),
                          .rows = static_cast<std::int16_t>(std::min(rows_at_once, first.extent - row)),
                          .starts_row = at == 0,
                          .ends_row = at + bytes == row_bytes});
      }
    }
  }
  return pieces;
}

}  // namespace

std::vector<WritePlan::Piece> const& WritePlan::pieces(Tile const& tile) const {
  std::size_t ends = 0;
  for (std::size_t bit = 0; bit < ragged_axes.size(); ++bit) {
    if (tile.repeated[ragged_axes[bit]] > 0) ends |= std::size_t{1} << bit;
  }
  return lists[ends];
}

bool has_long_runs(LoopNest::Operand const& output, Dims const& extents) {
  return leading_run(extents, output.strides, output.element_size).bytes >= shortest_streamed_run;
}

WritePlan plan_write(LoopNest::Operand const& output, Tiling const& tiling, Stage const& stage,
                     bool may_stream) {
  Dims const& box = tiling.box;
  std::int64_t const size = output.element_size;
  std::size_t const row_rank =
      std::min(leading_run(box, output.strides, size).rank, leading_run(box, stage.strides, size).rank);

  WritePlan plan{};
  plan.streaming = may_stream && has_long_runs(output, tiling.extents);
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    if (tiling.extents[axis] % box[axis] != 0) plan.ragged_axes.push_back(static_cast<std::int64_t>(axis));
  }
  for (std::size_t ends = 0; ends < std::size_t{1} << plan.ragged_axes.size(); ++ends) {
    Dims repeated = filled(box.size(), 0);
    for (std::size_t bit = 0; bit < plan.ragged_axes.size(); ++bit) {
      std::int64_t const axis = plan.ragged_axes[bit];
      if ((ends >> bit) % 2 == 1) repeated[axis] = box[axis] - tiling.extents[axis] % box[axis];
    }
    std::int64_t row_bytes = size;
    TileAxes axes;
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      if (axis < row_rank) {
        row_bytes *= box[axis] - repeated[axis];
      } else if (box[axis] > 1) {
        axes.push_back({box[axis] - repeated[axis], {stage.strides[axis], output.strides[axis]}});
      }
    }
    if (!axes.empty()) plan.row_stride = axes.front().stride;
    Offsets const origin = {offset_of(repeated, stage.strides), offset_of(repeated, output.strides)};
    plan.lists.push_back(cut_rows(std::move(axes), origin, row_bytes, plan.streaming));
    plan.runs = std::max<std::int64_t>(plan.runs, plan.lists.back().back().run + 1);
  }
  plan.tails = plan.streaming ? plan.runs * tiling.panel_tiles : 0;
  return plan;
}

}  // namespace transom::cpu
