// Reads a table of any size as bands of cells, on all threads. Cells are never converted, so 007, 1e3, NA and
// "a ""b""" stay as they are.
#pragma once

#include <functional>

#include "io/table/rows.hpp"
#include "io/table/transpose/band.hpp"

namespace transom::tables {

struct Options {
  io::TextOptions text = {};
  std::optional<char> output_separator = std::nullopt;  ///< With none, the input's.
};

/// Its functions throw `Malformed`, naming the line, for the first thing that is wrong.
class Reader {
 public:
  /// It holds at most `window_bytes` of text, and a copy of that, unless a cell is longer.
  Reader(io::Source source, Options const& options, io::Notify const& notify, std::size_t window_bytes);

  /// Finds the next rows, and returns how many bands they make: 0 only at the end.
  std::size_t advance();
  [[nodiscard]] io::Row const& first_row() const { return rows_.front(); }
  /// Calls `work(band, its number)` for each, side by side.
  void for_each_band(std::function<void(Band const&, std::size_t)> const& work);

  /// What goes between the cells of the result: a separator, and perhaps a blank after it.
  [[nodiscard]] std::string const& joint() const { return joint_; }
  /// The cell that lengthens short rows, as it is to be written.
  [[nodiscard]] std::string const& fill() const { return fill_; }

  // These tell of what has been read so far.
  [[nodiscard]] std::int64_t rows() const { return row_count_; }
  [[nodiscard]] std::int64_t columns() const { return columns_; }
  [[nodiscard]] bool is_abridged() const { return reader_->dialect().is_abridged; }

 private:
  io::TextWindow window_;
  std::optional<io::RowReader> reader_;
  std::optional<char> new_separator_;
  std::string joint_;
  std::string fill_;
  std::span<io::Row const> rows_;
  std::vector<Band> bands_;
  std::size_t band_count_ = 0;
  std::int64_t row_count_ = 0;
  std::int64_t columns_ = 0;
};

}  // namespace transom::tables
