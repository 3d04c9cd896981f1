#include "gpu/plan/candidates.hpp"

#include <array>

#include "gpu/plan/lanes.hpp"
#include "gpu/plan/tile_plan.hpp"
#include "gpu/plan/walks.hpp"
#include "portable/tile_map.hpp"

namespace transom::gpu {
namespace {

using namespace portable;
constexpr int input = 1;

struct MatrixTile {
  int word;
  int across;  ///< Words along the output's rows.
  int down;
  int threads;
  int shifted_threads;  ///< A shifted input takes one more load in each row.
  bool elastic;
  bool for_huge;  ///< Whether it is also compiled with 64-bit offsets.
};

/// The best on an H100. A plain tile makes four kernels, as either side can be aligned or shifted, and two
/// more with 64-bit offsets. An elastic tile makes one, or two. With the direct kernel that is at most 16 a
/// word.
constexpr auto matrix_menu = std::to_array<MatrixTile>({
    {1, 128, 128, 512, 288, false, true},
    {1, 256, 128, 256, 288, false, false},
    {1, 128, 256, 288, 288, true, false},
    {1, 192, 128, 288, 288, true, false},
    {1, 256, 128, 288, 288, true, true},
    {1, 384, 96, 224, 224, true, false},
    {2, 128, 64, 512, 288, false, true},
    {2, 64, 128, 512, 288, false, false},
    {2, 128, 128, 288, 288, true, true},
    {2, 256, 64, 288, 288, true, true},
    {4, 64, 64, 512, 288, false, true},
    {4, 64, 32, 256, 160, false, false},
    {4, 128, 32, 288, 288, true, true},
    {8, 32, 32, 256, 288, false, true},
    {8, 64, 32, 512, 384, false, false},
    {16, 32, 16, 256, 256, false, true},
    {16, 32, 32, 512, 512, false, false},
});

void for_each_matrix_tile(WordNest const& nest, arch::GpuLimits const& gpu, TileVisitor const& visit) {
  bool const huge = index_bits(nest) == 64;
  for (MatrixTile const& item : matrix_menu) {
    if (item.word != nest.word() || (huge && !item.for_huge) ||
        (item.elastic && nest.extent(0) > item.across))
      continue;
    Box box{.rank = 2,
            .edges = {},
            .window = item.elastic ? 0 : sector_bytes,
            .elastic = item.elastic,
            .assume_shifted_input = item.elastic || huge};
    box.edges[0] = {.extent = item.across, .cut = true, .part_count = 1, .parts = {0}};
    box.edges[1] = {.extent = item.down, .cut = true, .part_count = 1, .parts = {1}};
    std::optional<Tile> tile = make_tile(nest, box);
    if (!tile) {
      box.window = 0;  // The output's rows start on sectors as they are.
      tile = make_tile(nest, box);
    }
    if (!tile) continue;
    set_threads(*tile, tile->walks[input].access == Access::shifted ? item.shifted_threads : item.threads);
    if (fits(*tile, gpu)) visit(box, *tile);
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
