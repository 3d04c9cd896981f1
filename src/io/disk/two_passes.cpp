#include "io/disk/two_passes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "cpu/copy/copy.hpp"
#include "cpu/tile/arithmetic.hpp"
#include "exec/device/memory.hpp"
#include "io/disk/pipeline.hpp"

namespace transom::disk {
namespace {

/// With `s` slabs on each side there are `s * s` pieces.
std::int64_t slab_bytes_for(std::int64_t total, std::int64_t memory) {
  auto const for_long_pieces =
      static_cast<std::int64_t>(std::sqrt(static_cast<double>(total) * exec::long_run_bytes));
  return std::min(memory / 4, for_long_pieces);
}

class TwoPasses {
 public:
  TwoPasses(LoopNest const& nest, StoredArray const& out, StoredArray const& in, Budget const& budget)
      : nest_(nest),
        out_(out),
        in_(in),
        budget_(budget),
        total_(distinct_bytes(nest.extents, nest.output())),
        in_slabs_(exec::slabs_of(nest.extents, nest.input(), slab_bytes_for(total_, budget.memory))),
        out_slabs_(exec::slabs_of(nest.extents, nest.output(), slab_bytes_for(total_, budget.memory))) {
    std::int64_t const bytes = std::max(bytes_of(in_slabs_[0]), bytes_of(out_slabs_[0]));
    for (device::Buffer& buffer : read_) buffer = device::Buffer(bytes);
    for (device::Buffer& buffer : written_) buffer = device::Buffer(bytes);
  }

  void deal_out() {
    std::vector<std::int64_t> filled(out_slabs_.size());
    auto const write = [&](std::int64_t index) {
      for_each_piece(
          in_slabs_[index], out_slabs_, [&](Box const& piece, std::int64_t other, std::int64_t at) {
            out_.write(out_slabs_[other].offset_in(nest_.output()) + filled[other],
                       {written_[index % 2].data() + at, static_cast<std::size_t>(bytes_of(piece))});
            filled[other] += bytes_of(piece);
          });
    };
    run_pipelined(
        in_slabs_.size(),
        [&](std::int64_t index) { in_.read_box(in_slabs_[index], nest_.input(), read_[index % 2].data()); },
        [&](std::int64_t index) {
          Box const slab = in_slabs_[index];
          for_each_piece(slab, out_slabs_, [&](Box const& piece, std::int64_t /*other*/, std::int64_t at) {
            cpu::copy(make_copy_nest(packed(piece, written_[index % 2].data() + at),
                                     within(slab, piece, nest_.input(), read_[index % 2].data())));
          });
          report(slab);
        },
        write);
  }

  void put_in_order() {
    run_pipelined(
        out_slabs_.size(),
        [&](std::int64_t index) {
          out_.read_box(out_slabs_[index], nest_.output(), read_[index % 2].data());
        },
        [&](std::int64_t index) {
          Box const slab = out_slabs_[index];
          for_each_piece(slab, in_slabs_, [&](Box const& piece, std::int64_t /*other*/, std::int64_t at) {
            cpu::copy(make_copy_nest(within(slab, piece, nest_.output(), written_[index % 2].data()),
                                     packed(piece, read_[index % 2].data() + at)));
          });
          report(slab);
        },
        [&](std::int64_t index) {
          out_.write_box(out_slabs_[index], nest_.output(), written_[index % 2].data());
        });
  }

 private:
  [[nodiscard]] std::int64_t bytes_of(Box const& box) const {
    return distinct_bytes(box.extents, nest_.output());
  }

  /// Calls `visit(piece, the other slab's number, the bytes of the pieces before it)`.
  template <class Visit>
  void for_each_piece(Box const& slab, Grid const& others, Visit const& visit) const {
    std::int64_t at = 0;
    for (std::int64_t other = 0; other < others.size(); ++other) {
      if (std::optional<Box> const piece = intersection(slab, others[other]))
        visit(*piece, other, std::exchange(at, at + bytes_of(*piece)));
    }
  }

  /// Between the passes a piece is dense, and in the output's order.
  [[nodiscard]] View packed(Box const& piece, std::byte* data) const {
    return {data, DType::opaque(nest_.output().element_size), piece.extents,
            exec::packed_strides(piece.extents, nest_.output())};
  }

  static View within(Box const& slab, Box const& piece, LoopNest::Operand const& operand, std::byte* data) {
    return {data + piece.offset_in(operand) - slab.offset_in(operand), DType::opaque(operand.element_size),
            piece.extents, operand.strides};
  }

  void report(Box const& slab) { budget_.progress((done_ += bytes_of(slab)) / 2, total_); }

  LoopNest const& nest_;
  StoredArray const& out_;
  StoredArray const& in_;
  Budget const& budget_;
  std::int64_t total_;
  std::int64_t done_ = 0;
  Grid in_slabs_;
  Grid out_slabs_;
  std::array<device::Buffer, 2> read_;
  std::array<device::Buffer, 2> written_;
};

}  // namespace

bool prefers_two_passes(LoopNest const& nest, Grid const& boxes, std::int64_t memory) {
  std::int64_t const total = distinct_bytes(nest.extents, nest.output());
  std::int64_t shortest = total;
  for (LoopNest::Operand const& operand : nest.operands) {
    if (exec::run_in(nest.extents, operand).bytes != total) return false;
    shortest = std::min(shortest, exec::run_in(boxes.box, operand).bytes);
  }
  std::int64_t const slab = std::max<std::int64_t>(slab_bytes_for(total, memory), 1);
  std::int64_t const piece = slab / cpu::divide_up(total, slab);
  return shortest < exec::long_run_bytes / 8 && piece > 2 * shortest;
}

void copy_in_two_passes(LoopNest const& nest, StoredArray const& out, StoredArray const& in,
                        Budget const& budget) {
  TwoPasses passes(nest, out, in, budget);
  passes.deal_out();
  passes.put_in_order();
}

}  // namespace transom::disk
