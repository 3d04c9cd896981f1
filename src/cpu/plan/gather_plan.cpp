#include "cpu/plan/gather_plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>
#include <utility>

#include "cpu/plan/places.hpp"
#include "cpu/plan/shuffle_plan.hpp"

namespace transom::cpu {
namespace {

ElementGather plan_elements(TileAxes axes, std::int64_t element_size) {
  constexpr std::int64_t inner_bytes = 1024;
  constexpr std::int64_t most_inner_places = 64;
  return {element_size,
          split_places(std::move(axes), std::min(inner_bytes / element_size, most_inner_places))};
}

/// Axes that together are contiguous on one side.
struct Chain {
  TileAxes axes;
  std::int64_t bytes;

  /// Moves over from `rest` the axis that continues the chain on `side`, forwards or backwards, if any does.
  bool extend(TileAxes& rest, std::int64_t Offsets::* side) {
    auto const next =
        std::ranges::find(rest, bytes, [&](TileAxis const& axis) { return std::abs(axis.stride.*side); });
    if (next == rest.end()) return false;
    bytes *= next->extent;
    axes.push_back(*next);
    rest.erase(next);
    return true;
  }
};

/// Where each index of the chain lies on `side`.
std::vector<std::int64_t> list_side(Chain const& chain, std::int64_t Offsets::* side) {
  std::vector<Offsets> const places = list_places(chain.axes);
  std::vector<std::int64_t> offsets(places.size());
  std::ranges::transform(places, offsets.begin(), side);
  return offsets;
}

std::optional<BlockGather> plan_blocks(TileAxes rest, std::int64_t element_size, std::int64_t vector_bytes) {
  if (!std::has_single_bit(static_cast<std::uint64_t>(element_size))) return std::nullopt;
  // An axis can serve only one of the two chains, so the shorter has the first claim.
  Chain row{{}, element_size};
  Chain column{{}, element_size};
  while ((row.bytes < column.bytes && row.extend(rest, &Offsets::from)) ||
         column.extend(rest, &Offsets::to) || row.extend(rest, &Offsets::from)) {
  }
  if (std::min(row.bytes, column.bytes) < lane_group_bytes) return std::nullopt;

  Offsets origin{0, 0};
  for (TileAxis& axis : row.axes) {
    if (axis.stride.from > 0) continue;
    origin = {origin.from + (axis.extent - 1) * axis.stride.from,
              origin.to + (axis.extent - 1) * axis.stride.to};
    axis.stride = {-axis.stride.from, -axis.stride.to};
  }
  constexpr std::int64_t wide = 2 * lane_group_bytes;
  bool const wide_loads = vector_bytes >= wide && row.bytes >= wide &&
                          4 * round_up(row.bytes, wide) <= 5 * round_up(row.bytes, lane_group_bytes);
  sort_by_source(rest);
  return BlockGather{.element_size = element_size,
                     .load_bytes = wide_loads ? wide : lane_group_bytes,
                     .rows = list_side(column, &Offsets::from),
                     .columns = list_side(row, &Offsets::to),
                     .places = list_places(rest, origin)};
}

// The costs are rough cycles for a tile, on a core that does two loads, two shuffles and a store in each.

double cost(BlockGather const& plan) {
  std::int64_t const side = lane_group_bytes / plan.element_size;
  std::int64_t const groups = plan.load_bytes / lane_group_bytes;
  std::int64_t const strips = divide_up(std::ssize(plan.rows), side);
  std::int64_t const blocks = divide_up(std::ssize(plan.columns), side * groups);
  double const per_row =
      static_cast<double>(groups) + 0.5 * std::countr_zero(static_cast<std::uint64_t>(side));
  double const per_strip = 4 + static_cast<double>(blocks * side) * per_row;
  return static_cast<double>(std::ssize(plan.places) * strips) * per_strip;
}

double cost(ShuffleGather const& plan) {
  double per_place = 0;
  for (auto const& vector : plan.pattern) per_place += 1 + 0.5 * static_cast<double>(vector.picks.size());
  return per_place * static_cast<double>(plan.places.outer.size() * plan.places.inner.size());
}

}  // namespace

GatherPlan plan_gather(Dims const& box, LoopNest::Operand const& source, Dims const& destination_strides,
                       std::int64_t vector_bytes) {
  std::int64_t element_size = source.element_size;
  TileAxes axes;
  axes.reserve(box.size());
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    Offsets const stride{source.strides[axis], destination_strides[axis]};
    if (stride.from == element_size && stride.to == element_size) {
      element_size *= box[axis];
    } else if (box[axis] > 1) {
      axes.push_back({box[axis], stride});
    }
  }
  if (element_size >= lane_group_bytes || vector_bytes < lane_group_bytes) {
    return plan_elements(std::move(axes), element_size);
  }

  std::optional<BlockGather> blocks = plan_blocks(axes, element_size, vector_bytes);
  // Shuffles take longer to plan, and cannot win against blocks that are mostly full.
  auto const mostly_full = [&](std::size_t count) {
    return std::cmp_greater_equal(count * element_size, 64);
  };
  if (blocks && mostly_full(blocks->rows.size()) && mostly_full(blocks->columns.size()))
    return std::move(*blocks);
  std::optional<ShuffleGather> shuffles = plan_shuffles(axes, element_size);
  if (blocks && (!shuffles || cost(*blocks) <= cost(*shuffles))) return std::move(*blocks);
  if (shuffles) return std::move(*shuffles);
  return plan_elements(std::move(axes), element_size);
}

Footprint plan_footprint(Dims const& box, LoopNest::Operand const& source) {
  Footprint footprint{.starts = {}, .bytes = source.element_size};
  Offsets origin{0, 0};
  TileAxes apart;
  for (std::int64_t const axis : axes_by_stride(source)) {
    std::int64_t const stride = source.strides[axis];
    if (std::abs(stride) >= footprint.bytes + line_bytes) {
      apart.push_back({box[axis], {stride, 0}});
    } else {
      footprint.bytes += (box[axis] - 1) * std::abs(stride);
      origin.from += (box[axis] - 1) * std::min<std::int64_t>(stride, 0);
    }
  }
  for (Offsets const place : list_places(apart, origin)) footprint.starts.push_back(place.from);
  return footprint;
}

}  // namespace transom::cpu
