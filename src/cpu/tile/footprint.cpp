#include "cpu/tile/footprint.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/tile/places.hpp"

namespace transom::cpu {
namespace {

/// The axes in the order in which the gather moves along them: that of the source, except that blocks go down
/// their columns, which are the destination's first axes, before they move on to the next place.
Dims reading_order(Dims const& box, LoopNest::Operand const& source, GatherPlan const& gather) {
  Dims order;
  if (auto const* blocks = std::get_if<BlockGather>(&gather)) {
    for (std::int64_t rows = 1; rows < std::ssize(blocks->rows); rows *= box[order.size() - 1]) {
      order.push_back(std::ssize(order));
    }
  }
  std::int64_t const column_axes = std::ssize(order);
  for (std::int64_t const axis : axes_by_stride(source)) {
    if (axis >= column_axes) order.push_back(axis);
  }
  return order;
}

/// How many runs of the source the gather is in the middle of at one time.
std::int64_t runs_in_use(GatherPlan const& gather, std::int64_t run_bytes, std::int64_t runs) {
  if (std::holds_alternative<ElementGather>(gather)) return 0;
  auto const* blocks = std::get_if<BlockGather>(&gather);
  if (blocks == nullptr) return runs;
  std::int64_t const row_bytes = std::ssize(blocks->columns) * blocks->element_size;
  if (run_bytes != row_bytes) return runs;
  // Narrow elements are taken a few short rows at a time; otherwise all the rows of a strip advance together.
  bool const row_by_row = blocks->element_size < 4 && row_bytes <= 4 * line_bytes;
  return row_by_row ? 0 : blocks->store_bytes / blocks->element_size;
}

}  // namespace

Footprint plan_footprint(Dims const& box, LoopNest::Operand const& source, GatherPlan const& gather,
                         std::int64_t lead_bytes) {
  // A run takes in every axis whose gaps are too small to hold a cache line.
  std::int64_t run_bytes = source.element_size;
  std::int64_t origin = 0;
  Dims outside_run = box;
  for (std::int64_t const axis : axes_by_stride(source)) {
    std::int64_t const stride = source.strides[axis];
    if (std::abs(stride) >= run_bytes + line_bytes) continue;
    run_bytes += (box[axis] - 1) * std::abs(stride);
    origin += (box[axis] - 1) * std::min<std::int64_t>(stride, 0);
    outside_run[axis] = 1;
  }

  std::int64_t const stretches_per_run = divide_up(run_bytes, Footprint::longest_stretch);
  Footprint footprint{.starts = {}, .bytes = divide_up(run_bytes, stretches_per_run), .lead = 0};
  TileAxes axes = {{.extent = run_bytes, .stride = {1, 0}, .piece = footprint.bytes}};
  for (std::int64_t const axis : reading_order(box, source, gather)) {
    axes.push_back({outside_run[axis], {source.strides[axis], 0}});
  }
  footprint.starts = list_side(axes, &Offsets::from, origin);

  std::int64_t const in_use = runs_in_use(gather, run_bytes, volume(outside_run)) * stretches_per_run;
  std::int64_t const lead = std::max(in_use, lead_bytes / footprint.bytes);
  footprint.lead = std::min(lead, std::ssize(footprint.starts));
  return footprint;
}

}  // namespace transom::cpu
