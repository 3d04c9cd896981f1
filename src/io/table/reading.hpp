// The start of a text, as one syntax cuts it: its rows, which of them are titles, and whether the rest make a
// table.
#pragma once

#include <vector>

#include "io/numbers/cell_kinds.hpp"
#include "io/table/dialect.hpp"
#include "io/text_window.hpp"

namespace transom::io {

struct SampleRow {
  std::string_view text;
  std::int64_t line;
  std::int64_t next_line = line + 1;  ///< The next that `--comment` does not leave out.
  /// The first few, after those that `--skip-columns` skips.
  std::vector<std::string_view> cells = {};
  std::vector<CellKind> kinds = {};
  std::int64_t count = 0;
  std::int64_t filled = 0;  ///< Up to the last cell that is not empty.
  bool is_cut = false;      ///< It goes on beyond the sample.
  bool precedes_blank = false;

  /// How many of the cells from `first` on are of that kind.
  [[nodiscard]] std::int64_t count_of(CellKind kind, std::size_t first = 0) const;
  [[nodiscard]] CellKind first_kind() const { return kinds.empty() ? CellKind::empty : kinds[0]; }
};

struct Reading {
  Dialect dialect;
  /// The table's first rows.
  std::vector<SampleRow> rows = {};
  /// Lines that may be comments, or else rows.
  std::vector<SampleRow> marked = {};
  std::size_t titles = 0;
  bool is_table = false;         ///< Its rows are of one length.
  bool has_gaps = false;         ///< Some cell among the numbers is empty.
  bool has_names = false;        ///< Some row of numbers begins with something else.
  bool has_header = false;       ///< Something other than numbers comes above them.
  bool may_lack_corner = false;  ///< Its first line is a title, or else a header as R writes it.

  /// The rows alone: `dialect` says which lines cannot be any.
  static Reading scan(TextWindow::Text sample, Dialect const& dialect, TextOptions const& options);
  /// With its titles taken off, and the rest of the dialect filled in.
  static Reading of(TextWindow::Text sample, Dialect dialect, TextOptions const& options);
};

/// Whether the cells are whole numbers that rise by 1, from `least` to `most` at first.
bool counts_up(std::span<std::string_view const> cells, std::int64_t least, std::int64_t most);
std::vector<std::string_view> column_of(std::span<SampleRow const> rows, std::size_t column);

}  // namespace transom::io
