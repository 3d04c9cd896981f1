// The properties of a tile that decide its speed. The cost model reads them, and the tuner records them.
#pragma once

#include "gpu/plan/box.hpp"

namespace transom::gpu {

struct SideTraits {
  double run_bytes;   ///< Contiguous in memory, on average, in tiles that the array's edges cut short too.
  double line_bytes;  ///< Contiguous in memory if the cut were whole.
  int alignment;      ///< Of the runs, up to 256.
};

struct TileTraits {
  double bytes;  ///< In a full tile, halo aside.
  double fill;   ///< The share of all tiles that lies inside the array.
  double halo;   ///< Bytes staged twice, as a share of `bytes`.
  double tiles;
  int grid_axes;
  SideTraits out;
  SideTraits in;
};

/// The tile has its threads.
TileTraits tile_traits(WordNest const& nest, Box const& box, portable::Tile const& tile);

}  // namespace transom::gpu
