// Writes staged tiles to the output, a little at a time, so that the writing can go on while the next tile is
// being made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/loop_nest.hpp"
#include "cpu/kernels/stream.hpp"
#include "cpu/plan/tiling.hpp"

namespace transom::cpu {

/// One for each thread. It keeps references to its arguments, and allocates only when constructed.
class TileWriter {
 public:
  TileWriter(LoopNest::Operand const& output, Tiling const& tiling, Stage const& stage, bool streaming);

  /// Finishes the tile in hand and takes up another, of which it writes all but the repeated part. `staged`
  /// needs a readable cache line on either side, and must not change until the next `begin` or `flush`.
  void begin(Tile const& tile, std::byte const* staged);

  /// Writes about `bytes` more of the tile in hand.
  void advance(std::int64_t bytes);

  /// Writes everything that is outstanding, and makes it visible to other threads.
  void flush();

 private:
  /// An axis along which the tile's rows follow each other.
  struct RowAxis {
    std::size_t axis;
    std::int64_t out_stride;
    std::int64_t stage_stride;
    std::int64_t count = 1;
    std::int64_t index = 0;
  };

  void finish_tile();
  void stream_rows();
  void store_rows();
  void skip_rows(std::int64_t count);

  LoopNest::Operand const& output_;
  Tiling const& tiling_;
  Stage const& stage_;
  std::size_t
      row_rank_;  ///< A row spans this many leading axes: it is contiguous in the stage and the output.
  std::vector<RowAxis> row_axes_;

  // Only for streaming.
  StreamRow stream_row_ = nullptr;
  std::int64_t runs_per_tile_ = 0;  ///< A run is as many rows as are contiguous in the output.
  std::vector<PartLine> tails_;     ///< One for each run of a panel.
  PartLineQueue loose_;

  // The tile in hand.
  std::byte* to_ = nullptr;
  std::byte const* from_ = nullptr;
  PartLine* tail_ = nullptr;
  std::int64_t row_bytes_ = 0;
  std::int64_t written_in_row_ = 0;
  std::int64_t rows_left_ = 0;
  std::int64_t credit_ = 0;  ///< Bytes asked for and not yet written; negative when ahead.
};

}  // namespace transom::cpu
