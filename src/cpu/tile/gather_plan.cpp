#include "cpu/tile/gather_plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <optional>
#include <utility>

#include "cpu/tile/places.hpp"
#include "cpu/tile/shuffle_plan.hpp"

namespace transom::cpu {
namespace {

ElementGather plan_elements(TileAxes axes, std::int64_t element_size) {
  constexpr std::int64_t inner_bytes = 1024;
  constexpr std::int64_t most_inner_places = 64;
  return {element_size,
          split_places(std::move(axes), std::min(inner_bytes / element_size, most_inner_places))};
}

/// Each place is a stretch of `count` elements of the first axis, which is contiguous in the destination.
ElementGather plan_stretches(TileAxes axes, std::int64_t element_size, std::int64_t count) {
  std::int64_t const step = axes[0].stride.from;
  axes[0].piece = count;
  return {element_size, split_places(std::move(axes), 1), count, step};
}

/// Rows whose pitch is near a large power of two share a few sets of the cache, which hold only some of them.
bool crowd_the_cache(std::span<std::int64_t const> rows) {
  std::array<int, 64> in_set{};
  for (std::int64_t const row : rows) ++in_set[static_cast<std::uint64_t>(row) / line_bytes % in_set.size()];
  return std::ranges::max(in_set) > std::max<std::int64_t>(7, std::ssize(rows) / 20);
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

/// The widest access along `bytes` whose last one would not repeat too much.
std::int64_t access_bytes(std::int64_t bytes, std::int64_t narrowest, std::int64_t vector_bytes) {
  std::int64_t width = std::min(vector_bytes, 2 * lane_group_bytes);
  while (width > narrowest && (width > bytes || 2 * round_up(bytes, width) > 3 * round_up(bytes, width / 2)))
    width /= 2;
  return width;
}

std::optional<BlockGather> plan_blocks(TileAxes rest, std::int64_t element_size, std::int64_t vector_bytes) {
  if (!std::has_single_bit(static_cast<std::uint64_t>(element_size))) return std::nullopt;
  // An axis can serve only one of the two chains. The shorter has the first claim, until the columns fill
  // cache lines; from then on the rows have it, so that the source is read in order.
  Chain row{{}, element_size};
  Chain column{{}, element_size};
  for (bool grew = true; grew;) {
    bool const row_first = row.bytes < column.bytes || column.bytes >= line_bytes;
    grew = (row_first && row.extend(rest, &Offsets::from)) || column.extend(rest, &Offsets::to) ||
           row.extend(rest, &Offsets::from);
  }
  std::int64_t const narrowest = element_size == 1 ? lane_group_bytes / 2 : lane_group_bytes;
  if (std::min(row.bytes, column.bytes) < narrowest) return std::nullopt;

  Offsets origin{0, 0};
  for (TileAxis& axis : row.axes) {
    if (axis.stride.from > 0) continue;
    origin = origin + (axis.extent - 1) * axis.stride;
    axis.stride = -1 * axis.stride;
  }
  sort_by_source(rest);
  std::vector<std::int64_t> const columns = list_side(row.axes, &Offsets::to);
  return BlockGather{
      .element_size = element_size,
      .load_bytes = element_size < 4 ? access_bytes(row.bytes, narrowest, vector_bytes) : lane_group_bytes,
      .store_bytes = access_bytes(column.bytes, narrowest, vector_bytes),
      .rows = list_side(column.axes, &Offsets::from),
      .columns = columns,
      .places = list_places(rest, origin),
      .band = std::ssize(columns)};
}

// A gather's time goes by its loads and stores, those of its tables included, so a cost counts them for a
// tile.

std::int64_t cost(BlockGather const& plan) {
  constexpr std::int64_t per_strip = 12;
  std::int64_t const height = plan.store_bytes / plan.element_size;
  std::int64_t const width = plan.load_bytes / plan.element_size;
  std::int64_t per_block = height + 2 * width;
  if (plan.element_size < 4)
    per_block += 2 * height * plan.load_bytes / lane_group_bytes;  // By way of words.
  std::int64_t const strips = std::ssize(plan.places) * divide_up(std::ssize(plan.rows), height);
  return strips * (per_strip + height + divide_up(std::ssize(plan.columns), width) * per_block);
}

std::int64_t cost(ShuffleGather const& plan) {
  // Further picks spill their shuffles or offsets, and measure about five times as dear.
  constexpr std::int64_t picks_in_registers = 6;
  std::int64_t const stores = plan.twin ? 2 : 1;
  std::int64_t per_place = 0;
  for (auto const& vector : plan.pattern) {
    std::int64_t const picks = std::ssize(vector.picks);
    per_place += 2 + stores + picks + 4 * std::max<std::int64_t>(0, picks - picks_in_registers);
  }
  return per_place * std::ssize(plan.places.outer) * std::ssize(plan.places.inner);
}

}  // namespace

GatherPlan plan_gather(Dims const& box, LoopNest::Operand const& source, Dims const& destination_strides,
                       std::int64_t vector_bytes, bool is_direct) {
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
  bool const can_fill =
      element_size <= lane_group_bytes && std::has_single_bit(static_cast<std::uint64_t>(element_size));
  if (!axes.empty() && axes[0].stride.to == element_size && axes[0].extent * element_size >= line_bytes) {
    if (can_fill && axes[0].stride.from == 0) return plan_stretches(axes, element_size, axes[0].extent);
    if (is_direct && element_size >= lane_group_bytes && element_size < line_bytes &&
        axes[0].stride.from != 0) {
      TileAxis stretch = axes[0];
      stretch.extent = divide_up(stretch.extent, divide_up(stretch.extent, 128));
      bool const is_crowded = crowd_the_cache(list_side({&stretch, 1}, &Offsets::from));
      return plan_stretches(axes, element_size,
                            is_crowded ? std::min<std::int64_t>(stretch.extent, 7) : stretch.extent);
    }
  }
  if (element_size >= lane_group_bytes || vector_bytes < lane_group_bytes) {
    return plan_elements(std::move(axes), element_size);
  }

  std::optional<BlockGather> blocks = plan_blocks(axes, element_size, vector_bytes);
  if (is_direct && blocks && element_size > 1 && crowd_the_cache(blocks->columns))
    blocks->band = std::min<std::int64_t>(blocks->band, element_size == 2 ? 16 : 8);
  // Shuffles cannot win against blocks that are mostly full, nor repay their planning on little work.
  constexpr std::int64_t cost_of_planning = 3000;
  if (blocks && cost(*blocks) < cost_of_planning) return std::move(*blocks);
  if (blocks && std::min(std::ssize(blocks->rows), std::ssize(blocks->columns)) * element_size >= line_bytes)
    return std::move(*blocks);
  std::optional<ShuffleGather> shuffles = plan_shuffles(axes, element_size, vector_bytes);
  if (blocks && (!shuffles || cost(*blocks) <= cost(*shuffles))) return std::move(*blocks);
  if (shuffles) return std::move(*shuffles);
  return plan_elements(std::move(axes), element_size);
}

}  // namespace transom::cpu
