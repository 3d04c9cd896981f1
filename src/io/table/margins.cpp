#include "io/table/margins.hpp"

#include <algorithm>
#include <array>

#include "io/malformed.hpp"

namespace transom::io {
namespace {

using enum CellKind;

std::string option_for(Margins margins) {
  return std::string("--labels ") + (margins.top    ? margins.left ? "both" : "top"
                                     : margins.left ? "left"
                                                    : "none");
}

bool is_whole_number(std::string_view cell) {
  return !bare(cell).empty() && std::ranges::all_of(bare(cell), is_digit);
}

bool has_unquoted_cell(SampleRow const& row) {
  return std::ranges::any_of(row.cells, [](auto cell) { return !trimmed(cell).empty() && !is_quoted(cell); });
}

/// Such as gene_id, #OTU ID, SampleID or "Unnamed: 0".
bool names_identifiers(std::string_view cell) {
  constexpr std::string_view words =
      " id ids identifier idx index key code no nr row name label gene entrez probe accession taxon taxid "
      "otu sample"
      " subject patient participant barcode zip geneid sampleid userid iid fid eid uid pid ";
  std::string_view const given = bare(cell);
  std::string const name = lower_case(given);
  auto const is_letter = [](char c) { return (c >= 'a' && c <= 'z') || is_digit(c); };
  auto const end = std::find_if(name.rbegin(), name.rend(), is_letter);
  std::string const last(std::find_if_not(end, name.rend(), is_letter).base(), end.base());
  return last.empty() || words.find(' ' + last + ' ') != words.npos || given.ends_with("ID") ||
         given.ends_with("Id") || name.starts_with("id_") || name.starts_with("unnamed:");
}

class MarginFinder {
 public:
  MarginFinder(Survey const& survey, TextOptions const& options)
      : survey_(survey),
        options_(options),
        first_(survey.rows[0]),
        below_(std::span(survey.rows).subspan(1)),
        may_have_left_(!options.skip_columns && first_.cells.size() > 1 && survey.dialect.width != 1) {}

  FoundMargins find() {
    Margins margins{.top = has_header()};
    std::span<SampleRow const> const body = margins.top ? below_ : std::span(survey_.rows);
    std::optional<std::string_view> const corner =
        margins.top && !first_.cells.empty() ? first_.cells[0]
                                             : std::optional<std::string_view>(survey_.corner_above);
    if (!may_have_left_) return {margins};
    auto const count = [&](CellKind kind) { return std::ranges::count(body, kind, &SampleRow::first_kind); };
    bool const is_index = corner && bare(*corner).empty() && count(empty) < std::ssize(body);
    bool const has_identifiers = corner && names_identifiers(*corner);
    margins.left = is_index || (count(name) > 0 && (count(number) == 0 || has_identifiers));
    // A row with no number at all is no matter of labels.
    if (!margins.left && count(name) + count(near_number) > 0 && body[0].count_of(name) < body[0].filled) {
      SampleRow const& row = *std::ranges::find_if(body, [](SampleRow const& each) {
        return each.first_kind() == name || each.first_kind() == near_number;
      });
      malformed("line {}, column 1: '{}' is ambiguous: a label ({}), or data ({}) that is not a number{}",
                row.line, excerpt(bare(row.cells[0])), option_for({margins.top, true}), option_for(margins),
                advice_on(bare(row.cells[0]), survey_.dialect.notation.decimal));
    }
    if (corner) check_identifiers(margins, margins.left && margins.top ? first_.cells[1] : *corner, body);
    return {margins, margins.left && !is_index && !has_identifiers};
  }

 private:
  /// As R and Python's `csv` put names in quotes, and numbers in none.
  [[nodiscard]] bool is_quoted_above_plain() const {
    return !below_.empty() && has_unquoted_cell(below_[0]) &&
           std::all_of(first_.cells.begin() + 1, first_.cells.end(), is_quoted) &&
           is_quoted(first_.cells.back());
  }

  [[nodiscard]] bool has_header() const {
    if (survey_.dialect.lacks_corner) return true;
    if (first_.cells.empty() || (below_.empty() && !first_.is_cut)) return false;
    CellKind const corner = first_.first_kind();
    std::size_t const from = may_have_left_ ? 1 : 0;
    bool const has_names_below = std::ranges::count(below_, name, &SampleRow::first_kind) > 0;
    bool const has_numbers = first_.count_of(number, from) > 0;
    // Such as 24h or 1A. After a name, 25% is one too.
    bool const has_units = first_.count_of(near_number, from) > 0 &&
                           std::ranges::any_of(first_.cells.back(), is_digit) &&
                           (corner == name || (from == 1 && bare(first_.cells.back()).back() >= 'A' &&
                                               !bare(first_.cells.back()).starts_with("0x")));
    if (corner != number && !has_numbers && (first_.count_of(name, from) > 0 || has_units)) return true;

    std::span<std::string_view const> const cells = first_.cells;
    if (corner == empty && cells.size() > 1 && first_.filled > 1) {
      std::vector<std::string_view> const index = column_of(below_, 0);
      if (std::ranges::all_of(index, [](auto cell) { return bare(cell).empty(); })) return false;
      if (has_names_below || counts_up(cells.subspan(1), 0, 0) || counts_up(index, 0, 0) ||
          is_quoted_above_plain() || first_.count_of(name) > 0) {
        return true;
      }
      if (!options_.has_empty_values()) doubt({true, true}, "--labels none --na ''");
    } else if (corner == name && may_have_left_) {
      if (is_quoted_above_plain()) return true;
      // No corner is a date.
      if (!is_digit(bare(cells[0])[0]) || !has_names_below) doubt({true, has_names_below}, "--labels left");
    } else if (first_.count_of(near_number) == first_.filled && !below_.empty() &&
               below_[0].first_kind() == number) {
      doubt({true, false}, "--labels none" + advice_on(bare(cells[0]), survey_.dialect.notation.decimal));
    } else if (corner == number && is_numbering()) {
      doubt({true, false}, "--labels none");
    }
    return false;
  }

  /// pandas numbers columns that have no names from 0, and years make a header of numbers too.
  [[nodiscard]] bool is_numbering() const {
    if (below_.empty() || survey_.dialect.syntax.splits_words) return false;
    std::vector<std::string_view> cells = first_.cells;
    if (cells.size() > 1 && is_quoted(cells[0]) && is_quoted_above_plain() && !is_quoted(below_[0].cells[0]))
      return true;
    bool const is_of_digits =
        std::ranges::all_of(below_, [](SampleRow const& row) { return row.text.size() <= 3; });
    if (!(counts_up(cells, 0, 0) || counts_up(cells, 1900, 2100)) || cells.size() < 2 || is_of_digits)
      return false;
    if (first_.count > std::ssize(cells)) return !counts_up(below_[0].cells, first_.count, first_.count);
    cells.insert(cells.end(), below_[0].cells.begin(), below_[0].cells.end());
    return !counts_up(cells, 0, 2100);
  }

  /// With `--skip-rows` the user has said where the data begins.
  void doubt(Margins as_header, std::string_view as_data) const {
    if (options_.skip_rows) return;
    malformed("line {}: '{}' is ambiguous: a header ({}), or a row of data ({})", first_.line,
              excerpt(first_.text), option_for(as_header), as_data);
  }

  /// Of the first column that is taken for data.
  void check_identifiers(Margins margins, std::string_view heading, std::span<SampleRow const> body) const {
    std::size_t const column = margins.left ? 1 : 0;
    if ((margins.left && !margins.top) || std::ssize(first_.cells) <= std::int64_t{1} + margins.left) return;
    std::vector<std::string_view> const cells = column_of(body, column);
    bool const are_quoted = !body.empty() && !cells.empty() && std::ranges::all_of(cells, is_quoted) &&
                            has_unquoted_cell(body[0]);
    bool const are_padded =
        std::ranges::any_of(cells, [](auto cell) { return bare(cell).size() > 1 && bare(cell)[0] == '0'; });
    if (!std::ranges::all_of(cells, is_whole_number) ||
        !(names_identifiers(heading) || are_quoted || are_padded))
      return;
    malformed("column {} is ambiguous: the whole numbers under '{}' are labels ({}{}), or data ({})",
              column + 1, excerpt(bare(heading)), margins.left ? "--skip-columns 1 " : "",
              option_for({margins.top, true}), option_for(margins));
  }

  Survey const& survey_;
  TextOptions const& options_;
  SampleRow const& first_;
  std::span<SampleRow const> below_;
  bool may_have_left_;
};

}  // namespace

FoundMargins find_margins(Survey const& survey, TextOptions const& options) {
  if (options.labels || survey.rows.empty()) {
    Margins const margins = options.labels.value_or(Margins{});
    auto const is_bare = [](SampleRow const& row) {
      return row.count_of(name) + row.count_of(near_number) == 0 && row.first_kind() != empty;
    };
    return {.margins = margins,
            .takes_numbers = (margins.top || margins.left) && std::ranges::all_of(survey.rows, is_bare)};
  }
  return MarginFinder(survey, options).find();
}

}  // namespace transom::io
