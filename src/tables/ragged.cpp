#include "tables/ragged.hpp"

#include <algorithm>

#include "io/malformed.hpp"
#include "io/separator.hpp"
#include "os/counted.hpp"
#include "tables/band.hpp"

namespace transom::tables {
namespace {

std::int64_t cells_in(Row row, Syntax syntax) {
  Band band;
  band.cut({&row, 1}, syntax);
  return band.rows[0].count;
}

/// If the table settles down after a few lines, those are a title, or R's header with no name above the row
/// names.
std::string advice_on_top(std::span<RowLength const> top) {
  std::int64_t const cells = top.back().cells;
  std::size_t settled = top.size();
  while (settled > 0 && top[settled - 1].cells == cells) --settled;
  // One short row below several is no table with a title.
  if (settled == 0 || (settled > 1 && settled + 1 == top.size() && cells < top[0].cells)) return {};
  auto const title = [&](std::size_t header) {
    std::int64_t const lines = top[header].line - 1;
    return fmt::format("; if there is a title above the header, give --skip-rows {}", lines);
  };
  if (top[settled - 1].cells != cells - 1) return title(settled);
  std::string const short_header =
      fmt::format("; if line {} is a header one cell shorter than its rows, as R writes, give --row-names",
                  top[settled - 1].line);
  // A single cell could as well be a title.
  if (top[settled - 1].cells == 1) return title(settled) + short_header;
  return (settled > 1 ? title(settled - 1) : "") + short_header;
}

}  // namespace

RowLength length_of(Row const& row, Syntax syntax) {
  return {.line = row.line,
          .cells = cells_in(row, syntax),
          .comment_marks =
              row.text.starts_with("##") ? 2 : static_cast<int>(io::trimmed(row.text).starts_with('#')),
          .has_quote = io::contains(row.text, '"'),
          .words = syntax.separator == '\t' ? cells_in({row.text, row.line, false}, {' ', false}) : 0};
}

void fail_ragged(std::span<RowLength const> top, RowLength odd, Syntax syntax, Options const& options) {
  RowLength const first = top[0];
  std::string advice;
  // In a VCF, the line with one mark is the header.
  if (int const marks = std::max(first.comment_marks, odd.comment_marks); marks > 0) {
    advice =
        fmt::format("; a comment is read as a row, unless you give --comment '{}'", std::string(marks, '#'));
  } else if (options.row_names) {
    advice = "; that counts the corner cell that --row-names adds";
  } else if (odd.line <= top.back().line) {
    advice = advice_on_top(top);
  }
  if (odd.words != 0 && odd.words == first.words)
    advice += "; if the tabs only line the columns up, give --delimiter blanks";
  if (!syntax.has_quotes && (odd.has_quote || first.has_quote))
    advice += "; if quoted cells hold tabs or line breaks, give --quotes";
  if (advice.empty() || odd.cells < first.cells) advice += "; --fill TEXT lengthens short rows";
  io::malformed("line {} has {}, but line {} has {} (separated by {}){}", odd.line,
                counted(odd.cells, "cell"), first.line, first.cells, io::name_of_separator(syntax.separator),
                advice);
}

}  // namespace transom::tables
