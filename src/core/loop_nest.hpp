// A loop nest is what is left of an elementwise operation once the views are forgotten: a few loops, and for
// each operand a pointer and a stride in every loop. Problems that move the same bytes get the same nest, so
// the back ends never see size-1 axes, or two axes that could be one.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "transom/view.hpp"

namespace transom {

struct LoopNest {
  struct Operand {
    std::byte* data;  ///< The element at index 0 of every axis. Only the output's is written through.
    std::int64_t element_size;
    Dims strides;  ///< In bytes. The output's are positive and rise; an input's may be anything.
  };

  /// Innermost axis first, in the order of the output's strides. Each is at least 2.
  Dims extents;
  /// The output, then the inputs.
  std::vector<Operand> operands;

  [[nodiscard]] std::size_t rank() const noexcept { return extents.size(); }
  [[nodiscard]] Operand const& output() const noexcept { return operands[0]; }
  [[nodiscard]] Operand const& input(std::size_t index = 0) const noexcept { return operands[index + 1]; }
  /// The number of elements; 1 at rank 0.
  [[nodiscard]] std::int64_t size() const noexcept;
};

/// The bytes that an operand can touch, relative to its `data`.
struct ByteRange {
  std::int64_t begin;
  std::int64_t end;
};

/// Drops size-1 axes, flips those on which the output runs backwards, sorts, and merges. The output must not
/// be empty, and each input must broadcast to its shape.
LoopNest make_loop_nest(View const& out, std::span<ConstView const> inputs);

/// The nest of a copy, in which an innermost axis that is contiguous on both sides has become part of the
/// element. Elements can therefore have any size, and a plain `memcpy` has rank 0.
LoopNest make_copy_nest(View const& out, ConstView const& in);

/// The nest of a reduction over `shape`, which is not empty. `out` has that rank, and size 1 on the reduced
/// axes; in the nest its stride on those is 0, and on the others anything else. The axes are in the order of
/// the input with the most distinct bytes, whose strides are not negative.
LoopNest make_reduction_nest(View const& out, Dims const& shape, std::span<ConstView const> inputs);

/// Walks `axis` from its other end, in every operand.
void flip_axis(LoopNest& nest, std::size_t axis);

ByteRange byte_range(Dims const& extents, LoopNest::Operand const& operand);

/// Those of the elements within these extents, with any that repeat counted once.
std::int64_t distinct_bytes(Dims const& extents, LoopNest::Operand const& operand);

/// The axes from the smallest stride of `operand` to its largest, by magnitude; broadcast axes come last.
Dims axes_by_stride(LoopNest::Operand const& operand);

using AxisSet = std::bitset<max_rank>;

/// Those along which an array stays where it is.
AxisSet repeating_axes(Dims const& strides);

}  // namespace transom
