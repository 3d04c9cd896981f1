#include "expr/lower/temporaries.hpp"

#include <algorithm>

namespace transom::expr {

View Temporaries::take(DType dtype, Dims const& shape, ConstView const& model) {
  // Last axis first, so that C order settles whatever the model leaves open.
  LoopNest::Operand order{};
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    bool const known = back <= model.rank() && model.shape()[model.rank() - back] != 1;
    order.strides.push_back(known ? model.byte_strides()[model.rank() - back] : 0);
  }
  Dims strides = shape;
  auto bytes = static_cast<std::int64_t>(dtype.size());
  for (std::int64_t const back : axes_by_stride(order)) {
    std::size_t const axis = shape.size() - 1 - back;
    strides[axis] = bytes;
    bytes *= shape[axis];
  }
  return {take_bytes(static_cast<std::size_t>(bytes)), dtype, shape, strides, model.device()};
}

View Temporaries::take(DType dtype, Dims const& shape) {
  return take(dtype, shape, ConstView(this, dtype, {}));
}

std::byte* Temporaries::take_bytes(std::size_t bytes) {
  auto free = std::ranges::find_if(
      blocks_, [&](Allocation const& block) { return !block.taken && block.bytes >= bytes; });
  if (free == blocks_.end()) free = blocks_.insert(free, {backend_.scratch(bytes), bytes, false});
  free->taken = true;
  return free->data;
}

void Temporaries::give_back(void const* data) {
  std::ranges::find(blocks_, data, &Allocation::data)->taken = false;
  backend_.recycle(static_cast<std::byte const*>(data));
}

}  // namespace transom::expr
