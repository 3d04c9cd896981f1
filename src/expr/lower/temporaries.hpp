// Dense arrays in a back end's scratch. Work runs in order, so one that has been given back can be written at
// once by the next step, even if the step that last read it is only queued.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "expr/lower/backend.hpp"
#include "transom/view.hpp"

namespace transom::expr {

/// Whether every element is on a multiple of its size, as those of a temporary are.
template <class Void>
bool is_aligned(BasicView<Void> const& view) {
  auto bits = reinterpret_cast<std::uintptr_t>(view.data());
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.shape()[axis] != 1) bits |= static_cast<std::uintptr_t>(view.byte_strides()[axis]);
  }
  return bits % view.dtype().size() == 0;
}

class Temporaries {
 public:
  explicit Temporaries(expr::Backend& backend) : backend_(backend) {}

  /// Its axes lie in memory in the order of those of `model`, matched from the back, so that a pass over both
  /// transposes nothing. It is not empty.
  [[nodiscard]] View take(DType dtype, Dims const& shape, ConstView const& model);
  /// In C order.
  [[nodiscard]] View take(DType dtype, Dims const& shape);
  [[nodiscard]] std::byte* take_bytes(std::size_t bytes);

  void give_back(void const* data);

 private:
  struct Allocation {
    std::byte* data;
    std::size_t bytes;
    bool taken;
  };

  expr::Backend& backend_;
  std::vector<Allocation> blocks_;
};

}  // namespace transom::expr
