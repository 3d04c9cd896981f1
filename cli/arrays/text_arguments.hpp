// The options that say how text is read. Each function throws `UsageError` for what can never work.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/format.hpp"
#include "io/numbers/notation.hpp"
#include "io/numbers/stream_layout.hpp"

namespace transom::cli {

/// As they were typed.
struct TextArguments {
  std::optional<std::string> layout;
  std::optional<std::string> dtype;
  /// One character, "tab" or "blanks".
  std::optional<std::string> delimiter;
  std::optional<std::string> decimal;
  std::optional<std::string> thousands;
  std::vector<std::string> missing;
  std::optional<std::int64_t> skip_rows;
  std::optional<std::int64_t> skip_columns;
  /// "none", "top", "left" or "both", for all tables, or after "NAME=" for one operand.
  std::vector<std::string> labels;
  std::optional<std::string> comment;
  std::optional<std::string> fill;
  bool drop_labels = false;
  bool quotes = false;
  bool row_names = false;
  bool trim = false;
};

io::TextOptions options_of(TextArguments const& arguments);

/// What `--labels NAME=WHICH` says, for some of `names`.
std::map<std::string, io::Margins> labels_by_name(TextArguments const& arguments,
                                                  std::span<std::string const> names);

/// Cells that stay text can be separated by anything, but numbers not by a letter of their own.
void check_delimiter_of_numbers(io::TextOptions const& options);

/// For inputs that are no tables or streams. `reason` follows "but".
void refuse_options_of_text(io::TextOptions const& options, std::string_view reason);

/// That of `--read`, if it was given.
std::optional<io::StreamLayout> layout_of(TextArguments const& arguments);

}  // namespace transom::cli
