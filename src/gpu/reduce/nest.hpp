// A fusion as the reducing kernel walks it: its operands, and the vectors that threads take of them.
#pragma once

#include "gpu/reduce/stages.hpp"
#include "gpu/tile/word_nest.hpp"

namespace transom::gpu {

/// What a thread's accumulators may take of its registers.
inline constexpr int most_total_bytes = 128;

/// Where one group's partial results lie, in elements: dense over the kept axes, in the nest's order.
struct Partials {
  Dims strides;
  std::int64_t count = 1;
};

Partials partials_of(LoopNest const& nest);

/// Its output only deals the words out to the threads, and counts the elements of the totals.
WordNest reducing_nest(expr::Fusion const& step, Stages const& stages, int joined_rows);

/// Rows that start anywhere can move back to where the largest input is aligned, if no result depends on a
/// word's place along its row, and the stores are then aligned too. The tiles must cover that much more.
bool should_move_rows(WordNest const& nest, Stages const& stages);

/// Short rows of an odd length suit neither vectors nor a tile of powers of two. If they follow one another,
/// a tile of whole rows is one long run, which is staged. This sets the nest up for that, with so many
/// threads to a row. False if it cannot be.
bool pack_rows(WordNest& nest, Stages const& stages, int row_threads);

/// The words along axis 0 that a thread takes at a time: as many as one aligned load of the largest input
/// brings. If that is under 4 bytes, it is better to shift whole vectors, unless the rows are short.
int vector_for(WordNest const& nest, expr::Fusion const& step, Stages const& stages, int widest);

}  // namespace transom::gpu
