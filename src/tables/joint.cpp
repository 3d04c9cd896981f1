#include "tables/joint.hpp"

#include "io/malformed.hpp"
#include "io/separator.hpp"
#include "os/fail.hpp"

namespace transom::tables {

JointFinder::JointFinder(Syntax syntax, Options const& options)
    : read_(syntax),
      written_(Syntax::of(options.output_separator.value_or(syntax.separator), options)),
      has_space_after_each_(!options.delimiter && !options.fill && io::contains(",;", syntax.separator)),
      has_tab_after_each_(has_space_after_each_.load()),
      needs_spaces_(syntax.separator != ' ' || options.row_names) {
  for (Syntax const possible :
       {written_, read_.separator == ';' && written_.separator == ',' ? read_ : written_}) {
    if (!options.fill || possible.is_one_cell(*options.fill)) continue;
    fail(ErrorCode::invalid_argument, "--fill: '{}' would not be read back as one cell between {}",
         io::excerpt(*options.fill), io::name_of_separator(possible.separator));
  }
}

void JointFinder::look_at_blanks(Band const& band, std::span<Row const> rows, bool continues_row) {
  for (std::size_t index = 0; index < rows.size() && !needs_spaces_; ++index) {
    auto const [begin, end, count] = band.rows[index];
    bool const has_quoted_tab = io::contains({&band.text[begin], end - begin}, '\t');
    if (has_quoted_tab || io::contains(rows[index].text, ' ')) needs_spaces_ = true;
    if (io::contains(rows[index].text, '\t')) has_tab_ = true;
  }
  for (std::size_t index = 0; index < rows.size() && (has_space_after_each_ || has_tab_after_each_);
       ++index) {
    band.for_each_cell(band.rows[index], [&](std::string_view cell, std::int64_t column) {
      if (column == 0 && !continues_row) return;
      if (!cell.starts_with(' ') && has_space_after_each_) has_space_after_each_ = false;
      if (!cell.starts_with('\t') && has_tab_after_each_) has_tab_after_each_ = false;
    });
  }
}

void JointFinder::inspect(Band const& band, std::span<Row const> rows, bool continues_row) {
  look_at_blanks(band, rows, continues_row);
  std::string_view const cells(band.text.data(), band.rows.back().end);
  char const wanted = written_.separator;
  if (wanted == read_.separator || has_comma_in_cell_) return;
  if (!io::contains(cells, wanted) && !io::contains(cells, '"')) return;
  if (wanted == ',' && read_.separator == ';' && io::contains(cells, ',')) {
    has_comma_in_cell_ = true;  // Where the comma is the decimal mark, a .csv has semicolons.
    return;
  }
  for (std::size_t index = 0; index < rows.size(); ++index) {
    band.for_each_cell(band.rows[index], [&](std::string_view cell, std::int64_t column) {
      bool const is_padded = (column > 0 || continues_row) && has_tab_after_each_;
      if (is_padded && wanted == '\t') has_excused_tab_ = true;
      if (written_.is_one_cell(is_padded ? cell.substr(1) : cell)) return;
      fail(ErrorCode::io_failure, "line {}: the cell '{}' {}; give {}-o another extension", rows[index].line,
           io::excerpt(cell),
           io::contains(cell, wanted)
               ? fmt::format("holds the output's separator, a {}", wanted == ',' ? "comma" : "tab")
               : "could not be read back from the output",
           Syntax{wanted, true}.is_one_cell(cell) ? "--quotes, or " : "");
    });
  }
}

Joint JointFinder::joint(std::int64_t columns) const {
  if (has_excused_tab_ && !has_tab_after_each_)
    fail(ErrorCode::io_failure, "some cells hold the output's separator, a tab; give -o another extension");
  Joint joint{has_comma_in_cell_ ? read_.separator : written_.separator};
  if (joint.separator == ' ' && has_tab_ && !needs_spaces_) joint.separator = '\t';
  if (columns > 1 && has_space_after_each_) joint.blank = ' ';
  if (columns > 1 && has_tab_after_each_) joint.blank = '\t';
  joint.keeps_blank = joint.blank && joint.separator == read_.separator;
  return joint;
}

}  // namespace transom::tables
