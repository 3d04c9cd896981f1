// Writes staged tiles to the output, a little at a time, so that the writing can go on while the next tile is
// being made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/kernels/write.hpp"
#include "cpu/plan/write_plan.hpp"

namespace transom::cpu {

/// One for each thread. It keeps references to the plan and to `tails`, of which it needs `plan.tails`.
class TileWriter {
 public:
  TileWriter(WritePlan const& plan, std::span<PartLine> tails);

  /// Finishes the tile in hand and takes up another, whose first element belongs at `to`. `staged` needs a
  /// readable cache line on either side, and must not change until the next `begin` or `flush`.
  void begin(Tile const& tile, std::byte* to, std::byte const* staged);

  /// Writes about `bytes` more of the tile in hand.
  void advance(std::int64_t bytes) { kernel_(cursor_, bytes); }

  /// Writes everything that is outstanding, and makes it visible to other threads.
  void flush();

 private:
  void finish_tile();

  WritePlan const& plan_;
  WriteKernel kernel_;
  WriteCursor cursor_;
  std::span<PartLine> tails_;
};

}  // namespace transom::cpu
