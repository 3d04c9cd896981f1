// What the kernels that compute are told, besides their tile. A *program* is an expression's arithmetic, as
// a class that is generated for the GPU and interpreted for the emulator.
#pragma once

#include "gpu/tile/tile_map.cuh"
#include "math/value.hpp"

namespace transom::kernels {

using namespace math;

inline constexpr int max_scalars = 16;

/// The most words that one thread computes for one tile.
inline constexpr int max_thread_words = 64;

TRANSOM_INLINE unsigned thread_words(Tile const& tile) {
  return pass_count(tile.walks[output].lanes) * vector_words(tile);
}

/// Whether a reduction combines the totals of threads that no shuffle connects.
TRANSOM_INLINE constexpr bool reduces_across_warps(Tile const& tile) {
  return ((tile.threads - 1) & ~tile.reduction.kept_threads) >= unsigned(tile.warp_size);
}

/// A reduction numbers its tiles with the kept digits lowest. Those that differ only in the reduced digits
/// are cut into *groups*, and a block reduces one group.
struct Groups {
  FastDivmod kept_tiles;
  unsigned reduced_tiles;
  unsigned tiles_per_group;
  Uint64 output_stride;  ///< From one group's results to the next one's.
};

template <int Operands = max_tile_operands>
struct ProgramArguments {
  Value scalars[max_scalars];
  Groups groups;
  TileArguments<Operands> tile;
};

static_assert(sizeof(ProgramArguments<>) <= 4096, "the most that every GPU passes to a kernel");

}  // namespace transom::kernels
