// How a matmul is cut up, and what memory that takes. A pure function of the matmul and its route.
//
// Threads share out tiles of the output. A tile's sums are taken a block of K at a time; within that, each
// block of columns of `b` is made ready and meets the tile's rows of `a`, a band at a time.
#pragma once

#include <cstdint>

#include "cpu/matmul/route.hpp"
#include "expr/lower/matmul.hpp"

namespace transom::cpu {

/// A buffer for the blocks of a matrix that the kernel cannot use where it lies.
struct Staging {
  std::int64_t bytes = 0;  ///< 0 if it can.
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
};

struct Blocking {
  int threads;
  std::int64_t tasks;  ///< Each is a run of tiles.
  std::int64_t tile_rows;
  std::int64_t tile_columns;
  std::int64_t block_terms;
  std::int64_t block_columns;
  std::int64_t band_rows;

  /// A small output with long sums is computed in parts, each into a dense matrix of `part_type`.
  std::int64_t parts;
  std::int64_t part_terms;
  math::Type part_type;  ///< The output's, if there is one part.

  /// Staged sums are added to the output after each stretch of K this long, which is whole blocks.
  std::int64_t staged_terms;

  bool expands;  ///< Complex numbers go through a real kernel: see `expand_complex`.
  Staging a;
  Staging b;
  Staging sums;  ///< A whole tile if they stay for several blocks, and otherwise one band of one block.
  std::int64_t panel_bytes;

  std::int64_t tiles;  ///< In all parts of all matrices.
  std::int64_t parts_bytes;

  [[nodiscard]] bool keeps_sums() const { return staged_terms > block_terms; }
  [[nodiscard]] std::int64_t thread_bytes() const { return a.bytes + b.bytes + sums.bytes + panel_bytes; }
};

/// Every count of bytes is whole cache lines.
Blocking plan_blocking(expr::Matmul const& matmul, Route const& route, MatmulTuning const& tuning);

}  // namespace transom::cpu
