#include "cpu/tile_writer.hpp"

#include <limits>
#include <memory>
#include <utility>

namespace transom::cpu {

// The kernel reads up to a cache line on either side of a stage.
std::int64_t TileWriter::scratch_bytes(WritePlan const& plan, Stage const& stage) {
  return 2 * (line_bytes + Arena::room_for(stage.bytes)) +
         Arena::room_for(plan.tails * std::int64_t{sizeof(PartLine)});
}

TileWriter::TileWriter(WritePlan const& plan, Stage const& stage, Arena& arena)
    : plan_(plan),
      kernel_(write_kernel(plan.streaming)),
      filling_(arena.take(line_bytes + stage.bytes) + line_bytes),
      emptying_(arena.take(stage.bytes + line_bytes)),
      tails_(reinterpret_cast<PartLine*>(arena.take(plan.tails * std::int64_t{sizeof(PartLine)})),
             plan.tails) {
  std::ranges::uninitialized_default_construct(tails_);
  cursor_.row_stride = plan.row_stride;
}

void TileWriter::begin(Tile const& tile, std::byte* to) {
  finish_tile();
  std::swap(filling_, emptying_);
  std::vector<WritePlan::Piece> const& pieces = plan_.pieces(tile);
  cursor_.next = pieces.data();
  cursor_.end = pieces.data() + pieces.size();
  cursor_.to = to;
  cursor_.from = emptying_;
  if (plan_.streaming) cursor_.tails = &tails_[tile.place_in_panel * plan_.runs];
}

void TileWriter::flush() {
  finish_tile();
  for (PartLine& tail : tails_) {
    if (tail.begin != tail.end) cursor_.loose.push(tail);
    tail.begin = tail.end = nullptr;
  }
  cursor_.loose.drain();
  finish_streaming();
}

void TileWriter::finish_tile() {
  cursor_.credit = 0;
  advance(std::numeric_limits<std::int64_t>::max());
  cursor_.credit = 0;
}

}  // namespace transom::cpu
