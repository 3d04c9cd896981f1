// Joins runs side by side, a column at a time.
#pragma once

#include "os/random_file.hpp"
#include "tables/runs.hpp"

namespace transom::tables {

struct Merge {
  std::span<Run const> runs;
  os::RandomFile const* file;  ///< Of those that are not in memory.
  std::size_t buffer_bytes;    ///< For each of those.
  std::string_view fill;
  /// Whether what has been read of the file is freed, so that its pages of the cache can hold the result.
  bool discards = true;
  /// Is told now and then how many of the runs' bytes have been merged.
  std::function<void(std::int64_t)> progress = [](std::int64_t) {};

  /// `Writer` is `RunWriter` or `LineWriter`. It gets as many columns as the widest run has.
  template <class Writer>
  void into(Writer& out) const;
};

}  // namespace transom::tables
