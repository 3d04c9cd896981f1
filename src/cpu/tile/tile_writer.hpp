// Writes staged tiles to the output, a little at a time, so that the writing can go on while the next tile is
// being made.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/tile/workspace.hpp"
#include "cpu/tile/write.hpp"
#include "cpu/tile/write_plan.hpp"

namespace transom::cpu {

/// One for each thread. It has two stages, and keeps a reference to the plan.
class TileWriter {
 public:
  static std::int64_t scratch_bytes(WritePlan const& plan, Stage const& stage) {
    return WriterMemory::bytes(stage.bytes, plan.tails);
  }

  TileWriter(WritePlan const& plan, Stage const& stage, Arena& arena);

  /// Where to make the next tile.
  [[nodiscard]] std::byte* stage() const { return memory_.filling; }

  /// Finishes the tile in hand and takes up the one in `stage()`, whose first element belongs at `to`.
  void begin(Tile const& tile, std::byte* to);

  /// Writes about `bytes` more of the tile in hand.
  void advance(std::int64_t bytes) { kernel_(cursor_, bytes); }

  /// Writes everything that is outstanding, and makes it visible to other threads.
  void flush();

 private:
  void finish_tile();

  WritePlan const& plan_;
  WriteKernel kernel_;
  WriteCursor cursor_;
  WriterMemory memory_;
};

}  // namespace transom::cpu
