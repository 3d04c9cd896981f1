// Cuts a staged tile into pieces that are contiguous in both the stage and the output. A tile at the end of
// an axis leaves out what it repeats, so there is one list of pieces for each combination of such ends.
#pragma once

#include <cstdint>
#include <vector>

#include "core/loop_nest.hpp"
#include "cpu/tile/tiling.hpp"

namespace transom::cpu {

struct WritePlan {
  struct Piece {
    std::int64_t to;    ///< From the tile's first element in the output.
    std::int64_t from;  ///< From the start of the stage.
    std::int32_t run;   ///< Pieces that adjoin in the output belong to one run.
    std::int16_t bytes;
    std::int16_t rows;  ///< Short rows come several to a piece, `row_stride` apart. Always 1 when streaming.
    bool starts_row;
    bool ends_row;
  };

  bool streaming;
  Offsets row_stride;
  std::int64_t runs;   ///< In a whole tile.
  std::int64_t tails;  ///< How many runs a thread can have unfinished: when streaming, a panel's.
  Dims ragged_axes;    ///< Those whose last tile repeats something.
  std::vector<std::vector<Piece>> lists;

  [[nodiscard]] std::vector<Piece> const& pieces(Tile const& tile) const;
};

/// Whether the output's gaps leave it enough whole cache lines to stream.
bool has_long_runs(LoopNest::Operand const& output, Dims const& extents);

/// Streams only if that is allowed and the output has long runs.
WritePlan plan_write(LoopNest::Operand const& output, Tiling const& tiling, Stage const& stage,
                     bool may_stream);

}  // namespace transom::cpu
