// The transposing kernel. A block reads its tile along the input's runs and writes it along the output's, so
// that both are coalesced; the change of direction happens in shared memory, where scattered access is cheap.
#pragma once

#include "gpu/tile/tile_load.cuh"
#include "gpu/tile/tile_store.cuh"

namespace transom::kernels {

template <Tile const& tile, class Index, int Operands>
TRANSOM_INLINE void tile_copy(TileArguments<Operands> const& arguments, char* shared) {
  constexpr int input = 1;
  Block<tile, Index> const block(arguments, block_index());
  if (block.is_empty()) return;

  load_tile<input>(block, shared, [] {});
  sync_block();
  store_tile(block, [&](unsigned row, unsigned position, int bytes) {
    int const word = tile.walks[input].word;
    Vector vector{};
    gather<input>(block, shared, row, position, bytes / word,
                  [&](int step, Vector const& value) { insert_word(vector, step * word, value, word); });
    return vector;
  });
}

}  // namespace transom::kernels
