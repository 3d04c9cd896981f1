#include "gpu/plan/copy_plan.hpp"

#include <algorithm>

#include "gpu/plan/candidates.hpp"
#include "gpu/plan/cost.hpp"
#include "os/fail.hpp"

namespace transom::gpu {
namespace {

using portable::output;
using portable::Tile;

/// Wide aligned elements are coalesced on both sides as they are.
bool has_long_shared_runs(WordNest const& nest) {
  return nest.word() == portable::chunk_bytes && nest.stride(output, 0) == nest.word() &&
         nest.stride(1, 0) == nest.word() && nest.extent(0) * nest.word() >= 1024;
}

std::optional<TilePlan> plan_best_tile(WordNest const& nest, arch::GpuLimits const& gpu) {
  BestTile best;
  for_each_tile(nest, gpu, [&](Box const& box, Tile const& tile) {
    best.consider(box, tile, tile_cost(tile, tile_traits(nest, box, tile), gpu));
  });
  return best.tile ? plan_in_best_order(nest, best.box, *best.tile, copy_orders(nest)) : std::nullopt;
}

void plan_direct_pieces(WordNest const& nest, DirectShape shape, std::vector<CopyPlan>& plans) {
  if (static_cast<portable::Uint64>(nest.loops.size()) < portable::Divider::limit / 2) {
    plans.emplace_back(plan_direct(nest, shape));
    return;
  }
  auto const axis =
      static_cast<std::size_t>(std::ranges::max_element(nest.loops.extents) - nest.loops.extents.begin());
  std::int64_t const half = nest.extent(axis) / 2;
  WordNest piece = nest;
  piece.loops.extents[axis] = half;
  plan_direct_pieces(piece, shape, plans);
  piece.loops.extents[axis] = nest.extent(axis) - half;
  for (auto& operand : piece.loops.operands) operand.data += half * operand.strides[axis];
  plan_direct_pieces(piece, shape, plans);
}

}  // namespace

std::span<GridOrder const> copy_orders(WordNest const& nest) {
  return std::span(grid_orders).first(takes_matrix_menu(nest) ? 2 : grid_orders.size());
}

std::vector<CopyPlan> plan_copy(LoopNest const& nest, arch::GpuLimits const& gpu) {
  WordNest const words = make_word_nest(nest);
  if (words.loops.size() <= small_words)
    return {plan_direct(words, {.threads = 256, .words_per_thread = 1, .min_rank = 4})};
  if (!has_long_shared_runs(words)) {
    if (std::optional<TilePlan> const plan = plan_best_tile(words, gpu)) return {*plan};
  }
  // No GPU has the memory for more, and the plans alone would take long.
  if (words.loops.size() > std::int64_t{1} << 44)
    fail(ErrorCode::invalid_argument, "copy: {} words are too many for a GPU; the limit is 2^44",
         words.loops.size());
  std::vector<CopyPlan> plans;
  bool const wide = words.word() == portable::chunk_bytes;
  plan_direct_pieces(words, {.threads = 512, .words_per_thread = wide ? 1 : 4, .min_rank = 2}, plans);
  return plans;
}

}  // namespace transom::gpu
