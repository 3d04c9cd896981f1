// What the kernels that compute are told, besides their tile. A *program* is an expression's arithmetic, as
// a class that is generated for the GPU and interpreted for the emulator.
#pragma once

#include "gpu/tile/tile_map.cuh"
#include "math/value.hpp"

namespace transom::kernels {

using namespace math;

inline constexpr int max_scalars = 16;

/// The terms of the totals, and then the words of the stores.
inline constexpr int max_results = max_totals + max_tile_operands - 1;

/// The most words that one thread computes for one tile.
inline constexpr int max_thread_words = 64;

TRANSOM_INLINE unsigned thread_words(Tile const& tile) {
  return pass_count(tile.walks[output].lanes) * vector_words(tile);
}

/// Whether a reduction combines the totals of threads that no shuffle connects.
TRANSOM_INLINE constexpr bool reduces_across_warps(Tile const& tile) {
  return ((tile.threads - 1) & ~tile.reduction.kept_threads) >= unsigned(tile.warp_size);
}

/// Of one accumulator of each reduction.
TRANSOM_INLINE constexpr int accumulator_bytes(Tile const& tile) {
  int bytes = 0;
  for (int which = 0; which < tile.reduction.totals; ++which)
    bytes += tile.reduction.accumulator_bytes[which];
  return bytes;
}

/// A reduction numbers its tiles with the kept digits lowest. Those that differ only in the reduced digits
/// are cut into *groups*, and a block reduces one group.
struct Groups {
  FastDivmod kept_tiles;
  unsigned reduced_tiles;
  unsigned tiles_per_group;
  Uint64 output_stride;  ///< From one group's results to the next one's.
  /// Where each reduction's results go. They lie alike, so the tile's output counts elements and has no base.
  char* outputs[max_totals];
};

template <int Operands = max_tile_operands>
struct ProgramArguments {
  Value scalars[max_scalars];
  Groups groups;
  TileArguments<Operands> tile;
};

struct IndicesArguments {
  char* out;
  unsigned count;
};

inline constexpr unsigned indices_threads = 256;

static_assert(sizeof(ProgramArguments<>) <= 4096, "the most that every GPU passes to a kernel");

}  // namespace transom::kernels
