// How text is shared out among threads.
#pragma once

#include <algorithm>
#include <cstddef>

#include "transom/threads.hpp"

namespace transom::io {

/// A piece of about this size stays in a core's cache. Tests choose tiny ones, to reach every kind of
/// boundary.
inline constexpr std::size_t default_piece_bytes = std::size_t{128} << 10;

/// Enough to keep the threads busy, and few enough that their buffers stay small beside a large array.
inline int pieces_at_once() { return 8 * std::min(num_threads(), 4); }

}  // namespace transom::io
