#include "gpu/tile/candidates.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <vector>

#include "gpu/tile/lanes.hpp"
#include "gpu/tile/tile_map.cuh"
#include "gpu/tile/tile_plan.hpp"
#include "gpu/tile/walks.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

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

/// Whether axis 0 is the words of a small element, such as an RGB pixel or a record.
bool has_element_axis(WordNest const& nest) {
  return nest.stride(output, 0) == nest.word() && nest.stride(input, 0) == nest.word() &&
         nest.extent(0) * nest.word() <= 32;
}

/// Elements of several words get three shapes of 12 to 24 KiB.
std::vector<MatrixTile> menu_for(WordNest const& nest) {
  std::vector<MatrixTile> menu;
  if (nest.rank() == 2) {
    std::ranges::copy_if(matrix_menu, std::back_inserter(menu),
                         [&](MatrixTile const& item) { return item.word == nest.word(); });
    return menu;
  }
  auto const elements = std::bit_floor<unsigned>((24 << 10) / (nest.extent(0) * nest.word() + 1));
  int const side = 1 << (std::countr_zero(elements) + 1) / 2;
  for (int const across : {side, side / 2, side * 2}) {
    menu.push_back(
        {nest.word(), across, static_cast<int>(elements) / across, 256, 288, false, across == side});
  }
  return menu;
}

void for_each_matrix_tile(WordNest const& nest, arch::GpuLimits const& gpu, TileVisitor const& visit) {
  bool const huge = index_bits(nest) == 64;
  for (MatrixTile const& item : menu_for(nest)) {
    if ((huge && !item.for_huge) || (item.elastic && nest.extent(0) > item.across)) continue;
    Box box{.rank = nest.rank(),
            .edges = {},
            .window = item.elastic ? 0 : sector_bytes,
            .elastic = item.elastic,
            .assume_shifted_input = item.elastic || huge};
    int const first = nest.rank() - 2;
    if (first == 1) box.edges[0] = {.extent = static_cast<int>(nest.extent(0)), .parts = {0}};
    box.edges[first] = {.extent = item.across, .cut = true, .part_count = 1, .parts = {first}};
    box.edges[first + 1] = {.extent = item.down, .cut = true, .part_count = 1, .parts = {first + 1}};
    std::optional<Tile> tile = make_tile(nest, box);
    if (!tile) {
      box.window = 0;  // The output's rows start on sectors as they are.
      tile = make_tile(nest, box);
    }
    if (!tile) continue;
    int const threads = tile->walks[input].access == Access::shifted ? item.shifted_threads : item.threads;
    set_threads(*tile, round_up(threads, gpu.warp_size), gpu.warp_size);
    if (fits(*tile, gpu)) visit(box, *tile);
  }
}

}  // namespace

bool takes_matrix_menu(WordNest const& nest) {
  int const first = nest.rank() - 2;
  if (first != 0 && (first != 1 || !has_element_axis(nest))) return false;
  // Short output rows of an odd element are mostly ragged ends, unless a whole edge joins them.
  if (first == 1 && nest.word() == 1 && nest.extent(1) <= 256) return false;
  std::int64_t const element = nest.word() * (first == 1 ? nest.extent(0) : 1);
  return nest.extent(first) > short_side && nest.extent(first + 1) > short_side &&
         nest.stride(output, first) == element && nest.stride(input, first + 1) == element;
}

void for_each_block_size(WordNest const& nest, Box const& box, arch::GpuLimits const& gpu,
                         TileVisitor const& visit) {
  std::optional<Tile> tile = make_tile(nest, box);
  if (!tile) return;
  Walk const& walk = tile->walks[nest.staged.empty() ? output : nest.staged[0]];
  int const accesses = walk.rows * walk.accesses;
  for (int const threads : {128, 160, 192, 256, 288, 384, 512}) {
    if (threads % gpu.warp_size != 0) continue;
    // The odd sizes are for the 9 or 17 loads that a shifted run often takes.
    if (threads % 64 != 0 && walk.access != Access::shifted) continue;
    if (4 * accesses < 3 * threads || accesses > max_passes * threads) continue;
    set_threads(*tile, threads, gpu.warp_size);
    if (fits(*tile, gpu)) visit(box, *tile);
  }
}

void for_each_tile(WordNest const& nest, arch::GpuLimits const& gpu, TileVisitor const& visit) {
  if (takes_matrix_menu(nest)) return for_each_matrix_tile(nest, gpu, visit);
  for_each_box(nest, {.min_bytes = 3 << 10, .max_bytes = 36 << 10},
               [&](Box const& box) { for_each_block_size(nest, box, gpu, visit); });
}

}  // namespace transom::gpu
