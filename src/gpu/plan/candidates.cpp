#include "gpu/plan/candidates.hpp"

#include <array>
#include <bit>

#include "gpu/plan/lanes.hpp"
#include "gpu/plan/tile_plan.hpp"
#include "gpu/plan/walks.hpp"
#include "portable/tile_map.hpp"

namespace transom::gpu {
namespace {

using namespace portable;
constexpr int input = 1;

struct MatrixTile {
  int across;  ///< Words along the output's rows.
  int down;
  int threads;
  int shifted_threads;  ///< A shifted input takes one more load in each row.
};

/// By the logarithm of the word. The first is the best for large matrices on an H100; the second fits some
/// narrow ones better. Each makes four kernels, since either side can be aligned or shifted.
constexpr std::array<std::array<MatrixTile, 2>, 5> matrix_tiles{{
    {{{128, 256, 512, 512}, {128, 128, 512, 160}}},
    {{{128, 64, 512, 288}, {64, 128, 512, 288}}},
    {{{64, 64, 512, 288}, {64, 32, 256, 160}}},
    {{{32, 32, 256, 288}, {64, 32, 512, 384}}},
    {{{32, 16, 256, 256}, {32, 32, 512, 512}}},
}};

/// For narrow words only, where the ragged ends of short output rows cost the most.
constexpr std::array<std::array<MatrixTile, 2>, 2> elastic_tiles{{
    {{{256, 128, 288, 288}, {128, 256, 288, 288}}},
    {{{256, 64, 288, 288}, {128, 64, 288, 288}}},
}};

void offer(WordNest const& nest, MatrixTile const& shape, bool elastic, arch::GpuLimits const& gpu,
           TileVisitor const& visit) {
  Box box{.rank = 2, .edges = {}, .window = elastic ? 0 : sector_bytes, .elastic = elastic};
  box.edges[0] = {.extent = shape.across, .cut = true, .part_count = 1, .parts = {0}};
  box.edges[1] = {.extent = shape.down, .cut = true, .part_count = 1, .parts = {1}};
  std::optional<Tile> tile = make_tile(nest, box);
  if (!tile && !elastic) {
    box.window = 0;
    tile = make_tile(nest, box);
  }
  if (!tile) return;
  set_threads(*tile, tile->walks[input].access == Access::shifted ? shape.shifted_threads : shape.threads);
  if (fits(*tile, gpu)) visit(box, *tile);
}

void for_each_matrix_tile(WordNest const& nest, arch::GpuLimits const& gpu, TileVisitor const& visit) {
  auto const width = static_cast<std::size_t>(std::countr_zero<unsigned>(nest.word()));
  // 64-bit offsets make kernels of their own, so they get only the first of each pair.
  for (std::size_t at = 0; at < (index_bits(nest) == 32 ? 2U : 1U); ++at) {
    offer(nest, matrix_tiles[width][at], false, gpu, visit);
    if (width < elastic_tiles.size() && nest.extent(0) <= elastic_tiles[width][at].across) {
      offer(nest, elastic_tiles[width][at], true, gpu, visit);
    }
  }
}

}  // namespace

bool takes_matrix_menu(WordNest const& nest) {
  return nest.rank() == 2 && nest.extent(0) > short_side && nest.extent(1) > short_side &&
         nest.stride(output, 0) == nest.word() && nest.stride(input, 1) == nest.word();
}

void for_each_tile(WordNest const& nest, arch::GpuLimits const& gpu, TileVisitor const& visit) {
  if (takes_matrix_menu(nest)) return for_each_matrix_tile(nest, gpu, visit);
  for_each_box(nest, {.min_bytes = 3 << 10, .max_bytes = 36 << 10}, [&](Box const& box) {
    std::optional<Tile> tile = make_tile(nest, box);
    if (!tile) return;
    Walk const& in = tile->walks[input];
    for (int const threads : {128, 160, 192, 256, 288, 384, 512}) {
      // The odd sizes are for the 9 or 17 loads that a shifted run often takes.
      if (threads % 64 != 0 && in.access != Access::shifted) continue;
      if (4 * in.rows * in.accesses < 3 * threads || in.rows * in.accesses > max_passes * threads) continue;
      set_threads(*tile, threads);
      if (fits(*tile, gpu)) visit(box, *tile);
    }
  });
}

}  // namespace transom::gpu
