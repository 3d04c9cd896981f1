// Some rows of a table, cut into cells. Whatever the syntax was, each cell is then just text up to a
// `cell_end`.
#pragma once

#include <span>
#include <vector>

#include "io/table/cells.hpp"

namespace transom::tables {

/// Ends each cell once it has been cut out of its row. No text holds one.
inline constexpr char cell_end = '\0';
/// So many bytes may be read, and copied, past the end of a cell.
inline constexpr std::size_t cell_slack = 32;

struct alignas(128) Band {
  struct Cells {
    std::size_t begin;  ///< In `text`.
    std::size_t end;
    std::int64_t count;
  };

  std::string text;  ///< At least `cell_slack` spare bytes follow the cells.
  std::vector<Cells> rows;

  /// Replaces what it held. A cell gets quotes if it needs them for `new_separator`. Throws `Malformed` for a
  /// NUL byte.
  void cut(std::span<io::Row const> given, io::Syntax syntax, std::optional<char> new_separator);

  /// Calls `visit(cell, column)`.
  template <class Visit>
  void for_each_cell(Cells row, Visit const& visit) const {
    std::int64_t column = 0;
    for (std::size_t at = row.begin; at < row.end;) {
      std::string_view const cell(&text[at]);
      visit(cell, column++);
      at += cell.size() + 1;
    }
  }
};

}  // namespace transom::tables
