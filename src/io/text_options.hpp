// What the user says about a text. Whatever is left out must be certain from the text itself.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "io/format.hpp"
#include "transom/dtype.hpp"

namespace transom::io {

/// Whether the first row is a header, and whether the first column holds the rows' names.
struct Margins {
  bool top = false;
  bool left = false;
};

struct TextOptions {
  Extension extension = Extension::other;
  std::optional<DType> dtype = std::nullopt;
  /// A space stands for any run of spaces and tabs.
  std::optional<char> delimiter = std::nullopt;
  std::optional<char> decimal = std::nullopt;
  std::optional<char> thousands = std::nullopt;
  /// Further spellings of a missing value.
  std::vector<std::string> missing = {};
  std::optional<std::int64_t> skip_rows = std::nullopt;
  std::optional<std::int64_t> skip_columns = std::nullopt;
  std::optional<Margins> labels = std::nullopt;
  /// Lines that begin with it are left out. If it is empty, not even # begins a comment.
  std::optional<std::string> comment = std::nullopt;
  /// Lengthens short rows.
  std::optional<std::string> fill = std::nullopt;
  bool quotes = false;     ///< Also between tabs.
  bool row_names = false;  ///< The header lacks its first cell.
  bool trim = false;       ///< Empty rows are left out, and empty columns at the end.

  [[nodiscard]] bool has_empty_values() const { return std::ranges::count(missing, "") != 0; }
};

}  // namespace transom::io
