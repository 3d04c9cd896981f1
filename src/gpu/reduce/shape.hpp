// The shape of a reduction's work: its box, the rows that it joins, and how many tiles one block takes. The
// box has up to three cuts. Each edge is a power of two long, and either kept or reduced.
#pragma once

#include <cstdint>
#include <optional>
#include "gpu/tile/box.hpp"
#include "gpu/tile/word_nest.hpp"

namespace transom::gpu {

inline bool is_kept(WordNest const& nest, int axis) { return nest.stride(kernels::output, axis) != 0; }

/// A box of exactly `words`, a power of two, whose edge 0 is axis 0 and holds at least `vector` of them.
/// Its runs are long in every input, and beyond that it takes as much as it can of the reduced axes.
Box reducing_box(WordNest const& nest, int words, int vector);

/// The same for a kernel that also writes. It first gives every large operand short runs, then covers as much
/// as it can of the `spanned` axes, and then makes the runs longer.
/// Where the nest has packed rows, the box has those whole, and so many of them as `words` says.
Box storing_box(WordNest const& nest, AxisSet const& spanned, int words, int vector);

/// The bytes on end that a box, or else the whole nest, has of an operand, with any gaps between its words.
std::int64_t run_bytes(WordNest const& nest, std::optional<Box> const& box, int operand);

/// Summing RGB pixels by channel keeps an axis of three bytes, which is too short for a vector. So many rows
/// are taken as one long row, and the next round reduces their results together.
///
/// The most rows, up to `most`, that can be joined: they must follow one another, and divide their axis. A
/// multiple of a vector comes first, since it keeps the loads aligned.
int joinable_rows(WordNest const& nest, std::int64_t most);

/// Joining pays for short rows of narrow words, while the partial results stay a small part of the traffic.
int rows_to_join(WordNest const& nest);

LoopNest with_joined_rows(LoopNest nest, int rows);

struct Workload {
  std::int64_t kept_tiles;
  std::int64_t reduced_tiles;
  int resident_blocks;  ///< On the whole GPU.
  double input_bytes;
  double partial_bytes;  ///< Of one group.
  int totals;
};

/// How many tiles one block should reduce. Short groups write many partial results. Long ones are few, and a
/// last wave of blocks that does not fill the GPU leaves its memory idle.
std::int64_t best_group_length(Workload const& work, std::int64_t longest);

}  // namespace transom::gpu
