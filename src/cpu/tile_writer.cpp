#include "cpu/tile_writer.hpp"

#include <limits>

namespace transom::cpu {

TileWriter::TileWriter(WritePlan const& plan, std::span<PartLine> tails)
    : plan_(plan), kernel_(write_kernel(plan.streaming)), tails_(tails) {
  cursor_.row_stride = plan.row_stride;
}

void TileWriter::begin(Tile const& tile, std::byte* to, std::byte const* staged) {
  finish_tile();
  std::vector<WritePlan::Piece> const& pieces = plan_.pieces(tile);
  cursor_.next = pieces.data();
  cursor_.end = pieces.data() + pieces.size();
  cursor_.to = to;
  cursor_.from = staged;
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
