// The transposing kernel. A block reads its tile along the input's runs and writes it along the output's, so
// that both are coalesced; the change of direction happens in shared memory, where scattered access is cheap.
#pragma once

#include "gpu/kernels/tile_load.cuh"
#include "gpu/kernels/tile_store.cuh"

namespace transom::kernels {

/// Collects consecutive words of one of the output's runs from an input's staged tile.
template <Tile const& tile, class Index>
TRANSOM_INLINE Chunk gather(Block<tile, Index> const& block, int operand, char const* shared, unsigned row,
                            unsigned position, int bytes) {
  Staging const& staging = tile.staging[operand];
  int const elastic_cut = tile.elastic != 0 ? tile.edges[tile.walks[output].order[0]].cut : 0;
  RunPosition const first = run_position(tile, block.arguments.part_extent[elastic_cut][0], position);
  auto const start = static_cast<int>(staged_row(tile, output, staging, row));
  Chunk chunk{};
  TRANSOM_UNROLL
  for (int step = 0; step < bytes / tile.word; ++step) {
    Place const place = staged_output_word(tile, staging, start, first, step);
    insert_word(chunk, step * tile.word, load(shared + place.varying + place.fixed, tile.word), tile.word);
  }
  return chunk;
}

template <Tile const& tile, class Index>
TRANSOM_INLINE void tile_copy(TileArguments const& arguments, char* shared) {
  constexpr int input = 1;
  Block<tile, Index> const block(arguments);
  if (block.is_empty()) return;

  load_tile<input>(block, shared);
  sync_block();
  store_tile(block, [&](unsigned row, unsigned position, int bytes) {
    return gather(block, input, shared, row, position, bytes);
  });
}

}  // namespace transom::kernels
