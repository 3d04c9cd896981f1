#include "gpu/copy/plan.hpp"
#include <algorithm>
#include <bit>
#include "gpu/tile/candidates.hpp"
#include "gpu/tile/cost.hpp"
#include "os/fail.hpp"

namespace transom::gpu {

DirectPlan plan_direct(WordNest const& nest, DirectShape shape) {
  using math::FastDivmod;
  LoopNest const& loops = nest.loops;
  DirectPlan plan{};
  plan.direct = {.word = nest.word(),
                 .threads = shape.threads,
                 .index_bits = index_bits(nest),
                 .rank = 0,
                 .words_per_thread = shape.words_per_thread};

  std::int64_t const in_begin = byte_range(loops.extents, loops.input()).begin;
  std::int64_t const out_begin = byte_range(loops.extents, loops.output()).begin;
  plan.arguments.out = reinterpret_cast<char*>(loops.output().data + out_begin);
  plan.arguments.in = reinterpret_cast<char const*>(loops.input().data + in_begin);
  plan.arguments.out_first = -out_begin;
  plan.arguments.in_first = -in_begin;
  plan.arguments.words = loops.size();
  int rank = 0;
  for (int axis = 0; axis < nest.rank(); ++axis) {
    if (nest.extent(axis) == 1) continue;  // Left by cutting a long copy into pieces.
    plan.arguments.axes[rank++] = {FastDivmod::by(nest.extent(axis)),
                                   static_cast<math::Uint64>(loops.output().strides[axis]),
                                   static_cast<math::Uint64>(loops.input().strides[axis])};
  }
  plan.direct.rank = static_cast<int>(std::bit_ceil<unsigned>(std::max(rank, shape.min_rank)));
  for (; rank < plan.direct.rank; ++rank) plan.arguments.axes[rank].extent = FastDivmod::by(1);
  plan.blocks = math::divide_up<unsigned>(plan.arguments.words, shape.threads * shape.words_per_thread);
  return plan;
}

namespace {

using kernels::output;
using kernels::Tile;

/// Wide aligned elements are coalesced on both sides as they are.
bool has_shared_runs(WordNest const& nest, std::int64_t bytes) {
  return nest.word() == kernels::max_vector_bytes && nest.stride(output, 0) == nest.word() &&
         nest.stride(1, 0) == nest.word() && nest.extent(0) * nest.word() >= bytes;
}

std::optional<TilePlan> plan_best_tile(WordNest const& nest, arch::GpuLimits const& gpu) {
  BestTile best;
  for_each_tile(nest, gpu, [&](Box const& box, Tile const& tile) {
    best.consider(box, tile, tile_cost(tuning_for(gpu).tile, tile, tile_traits(nest, box, tile), gpu));
  });
  return best.tile ? plan_in_best_order(nest, best.box, *best.tile, copy_orders(nest), gpu) : std::nullopt;
}

void plan_direct_pieces(WordNest const& nest, DirectShape shape, std::vector<CopyPlan>& plans) {
  if (static_cast<math::Uint64>(nest.loops.size()) < math::FastDivmod::limit / 2) {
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

std::optional<PiecesPlan> plan_pieces(std::span<LoopNest const> nests) {
  using namespace kernels;
  constexpr unsigned round_blocks = 256;
  if (nests.size() < 2 || nests.size() > max_pieces) return std::nullopt;
  PiecesPlan plan{};
  std::vector<unsigned> blocks;
  for (LoopNest const& nest : nests) {
    WordNest const words = make_word_nest(nest);
    std::int64_t const size = words.loops.size();
    if (words.rank() > max_piece_rank || (plan.count != 0 && words.word() != plan.direct.word) ||
        (size > small_words && !has_shared_runs(words, 2 * sector_bytes)) ||
        static_cast<Uint64>(size) >= FastDivmod::limit / 2)
      return std::nullopt;
    auto const [direct, arguments, count] =
        plan_direct(words, {.threads = 256, .words_per_thread = nests.size() > 2 ? 4 : 2, .min_rank = 4});
    plan.direct = {direct.word, direct.threads, std::max(direct.index_bits, plan.direct.index_bits),
                   std::max({4, words.rank(), plan.direct.rank}), direct.words_per_thread};
    auto& piece = plan.arguments.pieces[plan.count++] = {
        arguments.out, arguments.in, arguments.out_first, arguments.in_first, arguments.words, {}};
    for (int axis = 0; axis < max_piece_rank; ++axis)
      piece.axes[axis] = axis < direct.rank ? arguments.axes[axis] : DirectAxis{FastDivmod::by(1), 0, 0};
    blocks.push_back(count);
  }
  unsigned const rounds = divide_up(std::ranges::max(blocks), round_blocks);
  unsigned round = 0;
  for (int at = 0; at < plan.count; ++at) round += plan.arguments.share[at] = divide_up(blocks[at], rounds);
  plan.arguments.round = FastDivmod::by(round);
  plan.blocks = rounds * round;
  return plan;
}

std::span<GridOrder const> copy_orders(WordNest const& nest) {
  return std::span(grid_orders).first(takes_matrix_menu(nest) ? 2 : grid_orders.size());
}

std::vector<CopyPlan> plan_copy(LoopNest const& nest, arch::GpuLimits const& gpu) {
  WordNest const words = make_word_nest(nest);
  if (words.loops.size() <= small_words)
    return {plan_direct(words, {.threads = 256, .words_per_thread = 1, .min_rank = 4})};
  if (!has_shared_runs(words, 1024)) {
    if (std::optional<TilePlan> const plan = plan_best_tile(words, gpu)) return {*plan};
  }
  // No GPU has the memory for more, and the plans alone would take long.
  if (words.loops.size() > std::int64_t{1} << 44)
    fail(ErrorCode::invalid_argument, "copy: {} words are too many for a GPU; the limit is 2^44",
         words.loops.size());
  std::vector<CopyPlan> plans;
  bool const wide = words.word() == kernels::max_vector_bytes;
  plan_direct_pieces(words, {.threads = 512, .words_per_thread = wide ? 1 : 4, .min_rank = 2}, plans);
  return plans;
}

}  // namespace transom::gpu
