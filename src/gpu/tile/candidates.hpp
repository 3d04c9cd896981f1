// The tiles among which the planner chooses.
#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "arch/architectures.hpp"
#include "gpu/tile/box.hpp"

namespace transom::gpu {

/// Up to here a problem takes about as long as its launch, whichever kernel does it.
inline constexpr std::int64_t small_words = 1 << 17;

/// The tile has its threads, and fits the GPU.
using TileVisitor = std::function<void(Box const&, kernels::Tile const&)>;

/// The cheapest of the tiles that it has been shown.
struct BestTile {
  Box box;
  std::optional<kernels::Tile> tile;
  double cost = std::numeric_limits<double>::infinity();

  void consider(Box const& its_box, kernels::Tile const& other, double its_cost) {
    if (its_cost < cost) *this = {its_box, other, its_cost};
  }
};

/// The box's tile with each of a few numbers of threads.
void for_each_block_size(WordNest const& nest, Box const& box, arch::GpuLimits const& gpu,
                         TileVisitor const& visit);

/// Whether this is a transpose of a matrix with no short side, and elements of up to 32 bytes. Programs meet
/// those in endless shapes, so they choose from a fixed menu: one dtype can need at most 16 kernels.
bool takes_matrix_menu(WordNest const& nest);

/// For a copy: that menu, or else every box of a sensible size.
void for_each_tile(WordNest const& nest, arch::GpuLimits const& gpu, TileVisitor const& visit);

}  // namespace transom::gpu
