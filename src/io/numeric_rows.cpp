// The body is cut into pieces at line ends. One parallel pass counts each piece's rows, which says where its
// numbers go, and a second reads them straight into place.
#include "io/numeric_rows.hpp"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "cpu/thread_pool.hpp"
#include "device/buffer.hpp"
#include "io/separator.hpp"
#include "os/counted.hpp"
#include "transom/threads.hpp"

namespace transom::io {
namespace {

/// The first thing in a piece that cannot be read.
struct Problem {
  Fault fault;
  std::string message;
};

struct TablePiece {
  std::string_view text;
  std::int64_t lines = 0;
  std::int64_t rows = 0;
  /// It ends in a row that is too short to have all its cells, so what follows does not matter.
  bool is_cut_short = false;
  std::int64_t lines_before = 0;
  std::int64_t rows_before = 0;
  std::optional<Problem> problem = std::nullopt;
};

std::vector<TablePiece> cut_at_line_ends(std::string_view text, std::size_t piece_bytes) {
  std::vector<TablePiece> pieces;
  while (!text.empty()) {
    auto const* end =
        std::find_if(text.begin() + std::min(piece_bytes, text.size()), text.end(), is_line_break);
    if (end != text.end()) end += std::string_view(end, text.end()).starts_with("\r\n") ? 2 : 1;
    pieces.push_back({.text = {text.begin(), end}});
    text = {end, text.end()};
  }
  return pieces;
}

class TableReader {
 public:
  TableReader(Body const& body, Dialect const& dialect, NumberReader& numbers, std::size_t piece_bytes)
      : body_(body),
        dialect_(dialect),
        numbers_(numbers),
        pieces_(cut_at_line_ends(body.text, piece_bytes)) {}

  Array read() {
    std::int64_t const rows = count_rows();
    auto const storage = std::make_shared<device::Buffer>(rows * body_.columns * numbers_.dtype().size());
    auto problem = read_pieces(storage->data());
    if (problem && problem->fault == Fault::not_an_integer && numbers_.can_widen()) {
      numbers_.widen();
      problem = read_pieces(storage->data());
    }
    if (problem) throw Malformed(problem->message);
    return {.view = {storage->data(), numbers_.dtype(), {rows, body_.columns}},
            .owner = storage,
            .delimiter = dialect_.delimiter};
  }

  /// The pieces in which `read` met blank lines or comments between the rows.
  [[nodiscard]] std::vector<Passage> passages_with_other_lines() const {
    std::vector<Passage> passages;
    for (TablePiece const& piece : pieces_) {
      if (piece.lines != piece.rows) passages.push_back({piece.text, piece.lines_before});
    }
    return passages;
  }

  [[nodiscard]] std::int64_t last_line() const {
    return pieces_.empty() ? body_.lines_before : pieces_.back().lines_before + pieces_.back().lines;
  }

 private:
  /// Stopping at a row that is too short bounds the memory for numbers by the size of the text.
  std::int64_t count_rows() {
    cpu::parallel_for(std::ssize(pieces_), num_threads(), [&](std::int64_t index) {
      TablePiece& piece = pieces_[index];
      Rows rows(piece.text, dialect_);
      while (auto const row = piece.is_cut_short ? std::nullopt : rows.next()) {
        ++piece.rows;
        piece.is_cut_short = std::ssize(*row) < body_.columns - 1;
      }
      piece.lines = rows.number();
    });
    auto const last = std::ranges::find_if(pieces_, &TablePiece::is_cut_short);
    if (last != pieces_.end()) pieces_.erase(last + 1, pieces_.end());
    std::int64_t lines = body_.lines_before;
    std::int64_t rows = 0;
    for (TablePiece& piece : pieces_) {
      piece.lines_before = std::exchange(lines, lines + piece.lines);
      piece.rows_before = std::exchange(rows, rows + piece.rows);
    }
    return rows;
  }

  std::optional<Problem> read_pieces(std::byte* elements) {
    std::size_t const row_bytes = body_.columns * numbers_.dtype().size();
    std::atomic<std::int64_t> a_failed_piece = std::ssize(pieces_);
    cpu::parallel_for(std::ssize(pieces_), num_threads(), [&](std::int64_t index) {
      TablePiece& piece = pieces_[index];
      piece.problem.reset();
      if (index > a_failed_piece) return;
      Rows rows(piece.text, dialect_, piece.lines_before);
      for (std::int64_t row = 0; row < piece.rows && !piece.problem; ++row) {
        std::string_view const line = *rows.next();
        piece.problem = read_row(line, rows.number(), elements + (piece.rows_before + row) * row_bytes);
      }
      if (piece.problem) a_failed_piece = index;
    });
    auto const first =
        std::ranges::find_if(pieces_, [](auto const& piece) { return piece.problem.has_value(); });
    return first == pieces_.end() ? std::nullopt : first->problem;
  }

  std::optional<Problem> read_row(std::string_view row, std::int64_t line, std::byte* elements) const {
    Cells cells(row, dialect_);
    for (std::int64_t column = 0; column < body_.skipped_columns; ++column) {
      auto const label = cells.next();
      if (!label) return ragged(row, line);
      if (body_.labels_are_guessed && dialect_.notation.resembles_number(*label)) return mixed_labels(line);
    }
    std::size_t const size = numbers_.dtype().size();
    for (std::int64_t column = 0; column < body_.columns; ++column) {
      // It stops at the line's end by itself, and is faster if it may look beyond.
      std::string_view rest(cells.rest().begin(), body_.text.end());
      if (auto const count =
              numbers_.read_run(rest, dialect_.delimiter, elements + column * size, body_.columns - column)) {
        column += count;
        if (column == body_.columns && rest.begin() == row.end()) return std::nullopt;
        cells.resume({rest.begin(), row.end()});
        if (column == body_.columns) break;
      }
      auto const cell = cells.next();
      if (!cell) return ragged(row, line);
      if (Fault const fault = numbers_.read(*cell, elements + column * size); fault != Fault::none) {
        return Problem{fault,
                       fmt::format("line {}, column {}: {}{}", line, body_.skipped_columns + column + 1,
                                   numbers_.explain(fault, *cell), advice_on_margins(fault, line))};
      }
    }
    while (auto const cell = cells.next()) {
      if (!cell->empty()) return ragged(row, line);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string advice_on_margins(Fault fault, std::int64_t line) const {
    if (fault != Fault::not_a_number || line != body_.first_line) return {};
    return "; --skip-rows and --skip-columns leave out titles and labels";
  }

  [[nodiscard]] Problem mixed_labels(std::int64_t line) const {
    return {Fault::not_a_number,
            fmt::format("line {}, column 1: '{}' is not a number, but line {} has one in that column; give "
                        "--skip-rows {} if it starts a header, or --skip-columns 1 if it is a label",
                        body_.first_line, excerpt(*Cells(body_.first_row, dialect_).next()), line,
                        body_.first_line)};
  }

  [[nodiscard]] Problem ragged(std::string_view row, std::int64_t line) const {
    std::int64_t const expected = body_.skipped_columns + body_.columns;
    RowSummary const summary = summarize(row, dialect_);
    std::int64_t const found = summary.cells < expected ? summary.cells : summary.filled;
    std::string_view hint;
    if (found > expected && contains(row, '#')) {
      hint = "; if # starts a comment, put a blank after it";
    } else if (dialect_.delimiter == ',' && std::max(found, expected) == 2 &&
               !body_.first_row.ends_with(',')) {
      hint = "; if the commas are decimal marks, give --decimal ,";
    } else if (found > expected && summarize(body_.first_row, dialect_).cells >= found) {
      hint = "; if the empty cells that end the first row are missing values, give --na ''";
    } else if (found == expected + 1 && line == body_.first_line + 1) {
      hint = "; if that is a header one cell shorter than its rows, give --skip-rows and --skip-columns";
    }
    return {Fault::not_a_number,
            fmt::format("line {0}, column {1}: line {0} has {2}, but line {3} has {4} (separated by {5}){6}",
                        line, std::min(found, expected) + 1, counted(found, "cell"), body_.first_line,
                        expected, name_of_separator(dialect_.delimiter), hint)};
  }

  Body body_;
  Dialect dialect_;
  NumberReader& numbers_;
  std::vector<TablePiece> pieces_;
};

}  // namespace

NumericRows read_numeric_rows(Body const& body, Dialect const& dialect, NumberReader& numbers,
                              std::size_t piece_bytes) {
  TableReader reader(body, dialect, numbers, piece_bytes);
  Array array = reader.read();
  return {std::move(array), reader.passages_with_other_lines(), reader.last_line()};
}

}  // namespace transom::io
