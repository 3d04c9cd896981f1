#include "cpu/tile_writer.hpp"

#include <algorithm>

#include "cpu/kernels/elements.hpp"
#include "cpu/plan/arithmetic.hpp"

namespace transom::cpu {
namespace {

/// A long row is written in pieces, or the stores would queue up and stall the work in between.
constexpr std::int64_t piece_bytes = 1024;

/// An output with gaps closer than this has too few whole lines for streaming to pay.
constexpr std::int64_t shortest_streamed_run = 4 * line_bytes;

}  // namespace

TileWriter::TileWriter(LoopNest::Operand const& output, Tiling const& tiling, Stage const& stage,
                       bool streaming)
    : output_(output), tiling_(tiling), stage_(stage) {
  Run const run = leading_run(tiling.box, output.strides, output.element_size);
  row_rank_ = std::min(run.rank, leading_run(tiling.box, stage.strides, output.element_size).rank);
  for (std::size_t axis = row_rank_; axis < tiling.box.size(); ++axis) {
    if (tiling.box[axis] > 1) row_axes_.push_back({axis, output.strides[axis], stage.strides[axis]});
  }
  if (streaming &&
      leading_run(tiling.extents, output.strides, output.element_size).bytes >= shortest_streamed_run) {
    stream_row_ = stream_row_kernel();
    runs_per_tile_ = volume(tiling.box) * output.element_size / run.bytes;
    tails_.resize(runs_per_tile_ * tiling.panel_tiles);
  }
}

void TileWriter::begin(Tile const& tile, std::byte const* staged) {
  finish_tile();
  to_ = output_.data + offset_of(tile.origin, output_.strides) + offset_of(tile.repeated, output_.strides);
  from_ = staged + offset_of(tile.repeated, stage_.strides);
  tail_ = tails_.data() + tile.place_in_panel * runs_per_tile_;
  row_bytes_ = output_.element_size;
  for (std::size_t axis = 0; axis < row_rank_; ++axis) row_bytes_ *= tiling_.box[axis] - tile.repeated[axis];
  rows_left_ = 1;
  for (RowAxis& rows : row_axes_) {
    rows.count = tiling_.box[rows.axis] - tile.repeated[rows.axis];
    rows.index = 0;
    rows_left_ *= rows.count;
  }
  credit_ = 0;
}

void TileWriter::advance(std::int64_t bytes) {
  credit_ += bytes;
  if (stream_row_ != nullptr) {
    stream_rows();
  } else {
    store_rows();
  }
}

void TileWriter::flush() {
  finish_tile();
  if (stream_row_ == nullptr) return;
  for (PartLine& tail : tails_) {
    if (tail.begin != tail.end) loose_.push(tail);
    tail.begin = tail.end = nullptr;
  }
  loose_.drain();
  finish_streaming();
}

void TileWriter::finish_tile() {
  credit_ = 0;
  advance(rows_left_ * row_bytes_);
}

/// Moves on by `count` rows, which must not pass the end of the first axis.
inline void TileWriter::skip_rows(std::int64_t count) {
  rows_left_ -= count;
  if (rows_left_ == 0) return;
  for (RowAxis& rows : row_axes_) {
    std::int64_t const step = rows.index + count < rows.count ? count : -rows.index;
    rows.index += step;
    to_ += step * rows.out_stride;
    from_ += step * rows.stage_stride;
    if (step > 0) return;
    count = 1;
  }
}

void TileWriter::stream_rows() {
  while (credit_ > 0 && rows_left_ > 0) {
    std::int64_t const left = row_bytes_ - written_in_row_;
    std::int64_t const bytes = left < 2 * piece_bytes ? left : piece_bytes;
    stream_row_(to_ + written_in_row_, from_ + written_in_row_, bytes, *tail_, loose_);
    credit_ -= bytes;
    written_in_row_ += bytes;
    if (bytes < left) continue;
    written_in_row_ = 0;
    skip_rows(1);
    if (to_ != tail_->end) ++tail_;
  }
}

void TileWriter::store_rows() {
  RowAxis const single_row{.axis = 0, .out_stride = 0, .stage_stride = 0};
  RowAxis const& rows = row_axes_.empty() ? single_row : row_axes_.front();
  while (credit_ > 0 && rows_left_ > 0) {
    std::int64_t const count = std::min(rows.count - rows.index, divide_up(credit_, row_bytes_));
    with_element_move(row_bytes_, [count, to = to_, from = from_, rows](auto move) {
      for (std::int64_t row = 0; row < count; ++row)
        move(to + row * rows.out_stride, from + row * rows.stage_stride);
    });
    credit_ -= count * row_bytes_;
    skip_rows(count);
  }
}

}  // namespace transom::cpu
