// Summing RGB pixels by channel keeps an axis of three bytes, which is too short for a vector. So many rows
// are taken as one long row, and the next round folds their results together.
#pragma once

#include "gpu/plan/word_nest.hpp"

namespace transom::gpu {

/// The most rows, up to `most`, that can be joined: they must follow one another, and divide their axis. A
/// multiple of a chunk comes first, since it keeps the loads aligned.
int joinable_rows(WordNest const& nest, std::int64_t most);

/// Joining pays for short rows of narrow words, while the partial results stay a small part of the traffic.
int rows_to_join(WordNest const& nest);

WordNest with_joined_rows(LoopNest nest, int rows);

}  // namespace transom::gpu
