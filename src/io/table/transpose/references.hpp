// A whole table in memory, as a matrix of references into its own text. A reference is a plain 8-byte
// element, which any device and any kernel can transpose.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "exec/device/memory.hpp"
#include "io/table/transpose/reader.hpp"
#include "io/text_writer.hpp"
#include "transom/view.hpp"

namespace transom::tables {

struct Cell {
  static constexpr int offset_bits = 40;
  static constexpr int length_bits = 24;

  std::uint64_t offset : offset_bits;
  std::uint64_t length : length_bits;
};

struct Table {
  std::string text;
  /// What to write between cells: a separator, and perhaps a blank after that.
  std::string separator;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  device::Buffer storage;
  bool is_abridged = false;  ///< Titles or comments were left out.

  [[nodiscard]] std::span<Cell> cells() const {
    return {reinterpret_cast<Cell*>(storage.data()), static_cast<std::size_t>(rows * columns)};
  }
  [[nodiscard]] ConstView view() const { return transom::view(cells().data(), {rows, columns}); }
  [[nodiscard]] std::string_view operator[](Cell cell) const {
    return {text.data() + cell.offset, cell.length};
  }
};

/// Throws `Malformed` as `Reader` does.
Table read_table(io::Source source, Options const& options, io::Notify const& notify);

/// A row a line, each ended by LF.
void write_table(Table const& table, io::Sink const& sink);

}  // namespace transom::tables
