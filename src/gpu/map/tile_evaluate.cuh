// The fused kernel: a copy with several inputs, and a program between the gather and the store. Each input is
// read once and the output is written once, whatever their layouts.
#pragma once

#include "gpu/map/tile_inputs.cuh"

namespace transom::kernels {

/// `program(inputs, results)` computes one element.
template <Tile const& tile, class Index, class InputList, int Operands, class Program>
TRANSOM_INLINE void tile_evaluate(ProgramArguments<Operands> const& arguments, Program const& program,
                                  char* shared) {
  Block<tile, Index> const block(arguments.tile, block_index());
  if (block.is_empty()) return;
  Walk const& walk = tile.walks[output];
  Runs const run = block.runs(output);

  Held held[max_passes];
  load_inputs(InputList{}, block, run, held, shared);

  // Unrolled, as registers cannot be indexed.
  TRANSOM_UNROLL
  for (int pass = 0; pass < pass_count(walk.lanes); ++pass) {
    next_pass();
    Share<Index> const share = share_of(block, run, pass);
    if (!share.whole) continue;
    Vector vector{};
    compute_words(
        InputList{}, block,
        {share.row, share.position, vector_words(tile), vector_words(tile), true, held + pass, shared},
        program, [&](int step, Value const* results) {
          insert_word(vector, step * walk.word, results[0], walk.word);
        });
    store_global(block.operands[output].base + share.offset, vector, walk.access_bytes);
  }

  TRANSOM_IF (tile.walks[output].access == Access::shifted) {
    store_ragged_ends(block, run, [&](unsigned row, unsigned position, int /*bytes*/) {
      Vector word{};
      compute_words(InputList{}, block, {row, position, 1, 1, false, nullptr, shared}, program,
                    [&](int /*step*/, Value const* results) { word = results[0]; });
      return word;
    });
  }
}

}  // namespace transom::kernels
