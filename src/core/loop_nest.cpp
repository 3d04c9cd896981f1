#include "core/loop_nest.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

namespace transom {
namespace {

/// A stable insertion sort: ranks are small, and std::stable_sort would allocate.
template <class Key>
void sort_axes(Dims& axes, Key key) {
  for (std::size_t next = 1; next < axes.size(); ++next) {
    for (std::size_t at = next; at > 0 && key(axes[at]) < key(axes[at - 1]); --at) {
      std::swap(axes[at], axes[at - 1]);
    }
  }
}

/// NumPy's broadcasting: shapes are matched from the right, and a missing or size-1 axis repeats.
template <class Void>
std::int64_t broadcast_stride(BasicView<Void> const& in, std::size_t out_rank, std::size_t out_axis) {
  if (out_axis + in.rank() < out_rank) return 0;
  std::size_t const axis = out_axis + in.rank() - out_rank;
  return in.shape()[axis] == 1 ? 0 : in.byte_strides()[axis];
}

LoopNest::Operand operand_at(void const* data, DType dtype) {
  return {static_cast<std::byte*>(const_cast<void*>(data)), static_cast<std::int64_t>(dtype.size()), {}};
}

void erase_axis(Dims& dims, std::size_t axis) {
  std::copy(dims.begin() + axis + 1, dims.end(), dims.begin() + axis);
  dims = Dims(dims.begin(), dims.end() - 1);
}

void erase_axis(LoopNest& nest, std::size_t axis) {
  erase_axis(nest.extents, axis);
  for (auto& operand : nest.operands) erase_axis(operand.strides, axis);
}

void merge_axes(LoopNest& nest) {
  for (std::size_t outer = nest.rank(); outer-- > 1;) {
    std::size_t const inner = outer - 1;
    auto const continues = [&](LoopNest::Operand const& operand) {
      return operand.strides[outer] == operand.strides[inner] * nest.extents[inner];
    };
    if (!std::ranges::all_of(nest.operands, continues)) continue;
    nest.extents[inner] *= nest.extents[outer];
    erase_axis(nest, outer);
  }
}

/// Broadcast axes sort last.
std::int64_t stride_rank(std::int64_t stride) {
  return stride == 0 ? std::numeric_limits<std::int64_t>::max() : std::abs(stride);
}

double distinct_bytes(ConstView const& in) {
  auto bytes = static_cast<double>(in.dtype().size());
  for (std::size_t axis = 0; axis < in.rank(); ++axis) {
    if (in.byte_strides()[axis] != 0) bytes *= static_cast<double>(in.shape()[axis]);
  }
  return bytes;
}

/// The axes follow operand number `leader`, and run forwards in it.
LoopNest make_nest(View const& out, Dims const& shape, std::span<ConstView const> inputs,
                   std::size_t leader) {
  auto const stride = [&](std::size_t operand, std::int64_t axis) {
    return operand == 0 ? broadcast_stride(out, shape.size(), axis)
                        : broadcast_stride(inputs[operand - 1], shape.size(), axis);
  };
  Dims axes;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1) axes.push_back(static_cast<std::int64_t>(axis));
  }
  sort_axes(axes, [&](std::int64_t axis) { return stride_rank(stride(leader, axis)); });

  LoopNest nest;
  nest.operands.reserve(1 + inputs.size());
  nest.operands.push_back(operand_at(out.data(), out.dtype()));
  for (ConstView const& in : inputs) nest.operands.push_back(operand_at(in.data(), in.dtype()));
  for (std::int64_t const axis : axes) {
    nest.extents.push_back(shape[axis]);
    for (std::size_t operand = 0; operand < nest.operands.size(); ++operand) {
      nest.operands[operand].strides.push_back(stride(operand, axis));
    }
    if (stride(leader, axis) < 0) flip_axis(nest, nest.rank() - 1);
  }
  merge_axes(nest);
  return nest;
}

}  // namespace

std::int64_t LoopNest::size() const noexcept {
  std::int64_t count = 1;
  for (std::int64_t const extent : extents) count *= extent;
  return count;
}

LoopNest make_loop_nest(View const& out, std::span<ConstView const> inputs) {
  return make_nest(out, out.shape(), inputs, 0);
}

LoopNest make_reduction_nest(View const& out, Dims const& shape, std::span<ConstView const> inputs) {
  // Between equals, and where the results are many, one whose elements follow each other as they do.
  auto const worth = [&](ConstView const& in) {
    bool agrees = false;
    for (std::size_t back = 1; back <= in.rank(); ++back) {
      std::size_t const axis = out.rank() - back;
      agrees |= out.shape()[axis] > 1 && std::cmp_equal(out.byte_strides()[axis], out.dtype().size()) &&
                std::cmp_equal(in.byte_strides()[in.rank() - back], in.dtype().size());
    }
    return std::pair(distinct_bytes(in), agrees && out.size() * 16 > in.size());
  };
  auto const largest = std::ranges::max_element(inputs, {}, worth);
  return make_nest(out, shape, inputs, inputs.empty() ? 0 : 1 + (largest - inputs.begin()));
}

LoopNest make_copy_nest(View const& out, ConstView const& in) {
  LoopNest nest = make_loop_nest(out, {&in, 1});
  auto const contiguous = [](LoopNest::Operand const& operand) {
    return operand.strides[0] == operand.element_size;
  };
  if (nest.rank() > 0 && std::ranges::all_of(nest.operands, contiguous)) {
    for (auto& operand : nest.operands) operand.element_size *= nest.extents[0];
    erase_axis(nest, 0);
  }
  return nest;
}

void flip_axis(LoopNest& nest, std::size_t axis) {
  for (auto& operand : nest.operands) {
    operand.data += (nest.extents[axis] - 1) * operand.strides[axis];
    operand.strides[axis] = -operand.strides[axis];
  }
}

std::int64_t distinct_bytes(Dims const& extents, LoopNest::Operand const& operand) {
  std::int64_t bytes = operand.element_size;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (operand.strides[axis] != 0) bytes *= extents[axis];
  }
  return bytes;
}

ByteRange byte_range(Dims const& extents, LoopNest::Operand const& operand) {
  ByteRange range{0, operand.element_size};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    std::int64_t const reach = (extents[axis] - 1) * operand.strides[axis];
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

AxisSet repeating_axes(Dims const& strides) {
  AxisSet axes;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) axes[axis] = strides[axis] == 0;
  return axes;
}

Dims axes_by_stride(LoopNest::Operand const& operand) {
  Dims axes;
  for (std::size_t axis = 0; axis < operand.strides.size(); ++axis)
    axes.push_back(static_cast<std::int64_t>(axis));
  sort_axes(axes, [&](std::int64_t axis) { return stride_rank(operand.strides[axis]); });
  return axes;
}

}  // namespace transom
