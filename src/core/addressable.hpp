#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "transom/dims.hpp"

namespace transom {

/// Far beyond any memory, and low enough that sums of a few offsets stay inside 64 bits.
inline constexpr std::int64_t max_view_bytes = std::int64_t{1} << 60;

/// Whether a dense array of this shape is within that limit, even if no extent were 0.
inline bool is_addressable(Dims const& shape, std::size_t element_size) {
  auto bytes = std::max<std::int64_t>(1, static_cast<std::int64_t>(element_size));
  for (std::int64_t const extent : shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) return false;
  }
  return bytes <= max_view_bytes;
}

}  // namespace transom
