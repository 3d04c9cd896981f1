// Numbers one after another, from an input of any size in which line breaks carry no meaning.
#pragma once

#include "io/pieces.hpp"
#include "io/table/array_builder.hpp"
#include "io/table/dialect.hpp"

namespace transom::io {

/// Failures throw `Malformed`.
class NumberStream {
 public:
  NumberStream(TextWindow& window, Dialect const& dialect, TextOptions const& options, Notify const& notify,
               Budget const& budget);

  [[nodiscard]] Notation const& notation() const { return notation_; }
  [[nodiscard]] bool is_abridged() const { return reader_.dialect().is_abridged; }
  /// Of the last word, each counting from 1.
  [[nodiscard]] std::int64_t line() const { return at_.line; }
  [[nodiscard]] std::int64_t column() const { return at_.column; }

  /// Nothing at the end. It is valid until the next call.
  std::optional<std::string_view> next_word();
  /// Whether a word follows on the line of the last.
  [[nodiscard]] bool has_more_on_line() const { return Cells(at_.cells).next().has_value(); }
  /// A whole number from 0 up. `name` is for messages.
  std::int64_t next_count(std::string_view name);
  /// The next numbers as an array in C order: of `dtype`, or else of int64 if all are integers and of float64
  /// if not. `name` is for messages.
  Array next_array(std::string_view name, Dims const& shape, std::optional<DType> dtype);

  /// Fails unless no word is left. `expected` is what should have been the last.
  void finish(std::string_view expected);
  /// Fails at the last word.
  [[noreturn]] void fail_here(std::string_view problem) const;
  /// `where` completes "the input ends".
  [[noreturn]] void fail_at_end(std::string_view where) const;

 private:
  /// Just after a word.
  struct Position {
    Cells cells;                ///< The rest of its row.
    std::span<Row const> rows;  ///< The rest of its batch.
    std::int64_t line = 1;
    std::int64_t column = 0;

    void next_row();
  };

  /// False at the end.
  bool next_batch();
  /// Reads as far as the end of the batch, `most` numbers, or the word before a fault.
  Fault read_batch(ArrayBuilder& array, std::int64_t most);

  Budget const& budget_;
  RowReader reader_;
  Notation notation_;
  DecimalMark decimal_;
  Position at_;
};

}  // namespace transom::io
