#include "cpu/tile/tile_writer.hpp"

#include <limits>
#include <utility>

namespace transom::cpu {

TileWriter::TileWriter(WritePlan const& plan, Stage const& stage, Arena& arena)
    : plan_(plan), kernel_(write_kernel(plan.streaming)), memory_(stage.bytes, plan.tails, arena) {
  cursor_.row_stride = plan.row_stride;
}

void TileWriter::begin(Tile const& tile, std::byte* to) {
  finish_tile();
  std::swap(memory_.filling, memory_.emptying);
  std::vector<WritePlan::Piece> const& pieces = plan_.pieces(tile);
  cursor_.next = pieces.data();
  cursor_.end = pieces.data() + pieces.size();
  cursor_.to = to;
  cursor_.from = memory_.emptying;
  if (plan_.streaming) cursor_.tails = &memory_.tails[tile.place_in_panel * plan_.runs];
}

void TileWriter::flush() {
  finish_tile();
  finish_streaming(memory_.tails, cursor_.loose);
}

void TileWriter::finish_tile() {
  cursor_.credit = 0;
  advance(std::numeric_limits<std::int64_t>::max());
  cursor_.credit = 0;
}

}  // namespace transom::cpu
