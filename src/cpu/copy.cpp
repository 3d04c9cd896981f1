#include "cpu/copy.hpp"

#include <cstring>

namespace transom::cpu {
namespace {

void copy_axes(LoopNest const& nest, std::size_t rank, std::byte* to, std::byte const* from) {
  if (rank == 0) {
    std::memcpy(to, from, nest.output().element_size);
    return;
  }
  std::size_t const axis = rank - 1;
  for (std::int64_t index = 0; index < nest.extents[axis]; ++index) {
    copy_axes(nest, axis, to + index * nest.output().strides[axis],
              from + index * nest.input().strides[axis]);
  }
}

}  // namespace

void copy(LoopNest const& nest) { copy_axes(nest, nest.rank(), nest.output().data, nest.input().data); }

}  // namespace transom::cpu
