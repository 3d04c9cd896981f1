// A run is some neighbouring rows of a table, transposed: for each column, the length of its cells in those
// rows, and then the cells, each with its `cell_end`. A column of the whole table is that of every run in
// turn.
#pragma once

#include <vector>
#include "io/table/transpose/band.hpp"
#include "os/random_file.hpp"

namespace transom::tables {

struct Run {
  std::int64_t rows;
  std::int64_t columns;  ///< Fewer than the table's, if its rows are to be filled.
  std::int64_t bytes;
  char const* memory;       ///< Null if it is in the temporary file,
  std::int64_t offset = 0;  ///< at this offset.
};

/// A length takes a byte for each 7 bits, the lowest first. The top bit of a byte says that more follow.
inline constexpr std::size_t most_length_bytes = 10;

inline char* put_length(char* out, std::uint64_t length) {
  for (; length >= 0x80; length >>= 7) *out++ = static_cast<char>(length | 0x80);
  *out++ = static_cast<char>(length);
  return out;
}

inline std::uint64_t take_length(char const*& in) {
  std::uint64_t length = 0;
  for (int shift = 0;; shift += 7) {
    auto const byte = static_cast<std::uint8_t>(*in++);
    length |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return length;
  }
}

/// The memory that `transpose_band` needs.
std::size_t room_for_runs(Band const& band);

/// Makes a run of each stretch of rows that are equally long.
std::vector<Run> transpose_band(Band const& band, char* memory);

/// Joins runs side by side, a column at a time.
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
