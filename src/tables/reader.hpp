// Reads a table of any size as bands of cells, on all threads. It checks that the rows are of one length, and
// finds out how the result is to be separated.
#pragma once

#include <functional>

#include "io/malformed.hpp"
#include "tables/joint.hpp"
#include "tables/ragged.hpp"

namespace transom::tables {

/// Its functions throw `Malformed`, naming the line, for the first thing that is wrong.
class Reader {
 public:
  /// It holds at most `window_bytes` of text, and a copy of that, unless a cell is longer.
  Reader(io::Source source, Options const& options, io::Notify notify, std::size_t window_bytes);

  /// Finds the next rows, and returns how many bands they make: 0 only at the end.
  std::size_t advance();
  [[nodiscard]] Batch const& batch() const { return *batch_; }
  /// Calls `work(band, its number)` for each, side by side.
  void for_each_band(std::function<void(Band const&, std::size_t)> const& work);

  // These count what has been read so far.
  [[nodiscard]] std::int64_t rows() const { return row_count_; }
  [[nodiscard]] std::int64_t columns() const { return columns_; }
  [[nodiscard]] Joint joint() const { return joints_.joint(columns_); }

 private:
  Syntax start();
  bool has_blank_rows();
  void choose_rows();
  [[nodiscard]] bool wants_top() const;
  void check_lengths(Band const& band, std::span<Row const> rows) const;
  void count_part();

  io::TextWindow window_;
  Options const& options_;
  io::Notify notify_;
  std::size_t window_bytes_;
  std::int64_t skipped_lines_ = 0;
  Syntax syntax_;
  RowFinder finder_;
  JointFinder joints_;
  bool keeps_blank_rows_;

  Batch const* batch_ = nullptr;
  std::vector<Row> rows_;  ///< Those of the batch that count.
  std::vector<Band> bands_;
  std::size_t band_count_ = 0;
  std::size_t longest_row_ = 0;

  std::vector<RowLength> top_;  ///< The first few rows, which may explain a ragged one.
  RowLength in_parts_{};        ///< Of the row that is coming in parts.
  std::int64_t row_count_ = 0;
  std::int64_t columns_ = 0;
  std::int64_t skipped_blank_line_ = 0;  ///< The first that no note has told of.
  bool has_noted_blank_line_ = false;
  bool first_row_has_empty_cell_ = false;
};

}  // namespace transom::tables
