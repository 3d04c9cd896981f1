// The fused kernel: a copy with several inputs, and a program between the gather and the store. Each input is
// read once and the output is written once, whatever their layouts.
#pragma once

#include "gpu/map/tile_inputs.cuh"

namespace transom::kernels {

template <Tile const& tile, class Index, class InputList, class Program>
TRANSOM_INLINE Vector evaluate_words(InputList list, Block<tile, Index> const& block, Words const& words,
                                     Program const& program) {
  Arguments arguments[max_vector_bytes];
  Results results[max_vector_bytes];
  compute_words(list, block, words, program, TRANSOM_CONSTANT(0), arguments, results);
  return pack_results(program, TRANSOM_CONSTANT(0), results, 0, words.count);
}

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
    Words const words{share.row, share.position, vector_words(tile), 0, vector_words(tile), pass,
                      held,      shared};
    store_global(block.operands[output].base + share.offset,
                 evaluate_words(InputList{}, block, words, program), walk.access_bytes);
  }

  TRANSOM_IF (tile.walks[output].access == Access::shifted) {
    store_ragged_ends(block, run, [&](unsigned row, unsigned position, int /*bytes*/) {
      return evaluate_words(InputList{}, block, {row, position, 1, 0, 1, none, nullptr, shared}, program);
    });
  }
}

}  // namespace transom::kernels
