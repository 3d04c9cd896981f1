// Whether a text's fractions follow a point or a comma. Its first such number decides for all, so that 1.234
// and 1,5 are never both read. If every mark could as well part thousands, that is an error.
#pragma once

#include <span>

#include "io/notation.hpp"
#include "io/table/cells.hpp"

namespace transom::io {

class DecimalMark {
 public:
  /// Between blanks it is a point unless the user says otherwise.
  DecimalMark(TextOptions const& options, Syntax syntax);

  /// The mark with which to read these rows, whose first `skipped` columns are no numbers.
  char look_at(std::span<Row const> rows, std::int64_t skipped);
  /// Throws `Malformed` if the whole text has left it in doubt.
  void finish() const;

 private:
  Notation notation_;
  Syntax syntax_;
  bool is_settled_;
  std::string doubtful_;
  std::int64_t line_ = 0;
};

}  // namespace transom::io
