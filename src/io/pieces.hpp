// How text is shared out among threads, and how much of it is held at a time.
#pragma once

#include <algorithm>
#include <cstddef>

#include "io/spool.hpp"
#include "io/table/rows.hpp"
#include "transom/threads.hpp"

namespace transom::io {

/// Enough to keep the threads busy, and few enough that their buffers stay small beside a large array.
inline int pieces_at_once() { return 8 * std::min(num_threads(), 4); }

/// Tests choose tiny sizes, to reach every kind of boundary.
struct Budget {
  /// A piece of about this size stays in a core's cache.
  std::size_t piece_bytes = std::size_t{128} << 10;
  std::size_t window_bytes = cell_limit;
  /// With none, all numbers stay in memory.
  Spill spill = {};

  std::span<Row const> next(RowReader& reader) const {
    return reader.next(pieces_at_once() * piece_bytes, std::min(num_threads(), pieces_at_once()));
  }
};

}  // namespace transom::io
