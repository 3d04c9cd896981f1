// Numbers one after another, from an input of any size. Only a few pieces of the text are in memory at a
// time, and an array grows with the numbers that arrive, whatever size was promised for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/array.hpp"
#include "io/number_reader.hpp"
#include "io/text_window.hpp"
#include "io/word_scanner.hpp"

namespace transom::io {

/// Failures throw `Malformed`.
class NumberStream {
 public:
  /// `lines_before` is how many lines have been consumed from `window`.
  NumberStream(TextWindow window, StreamSyntax syntax, std::int64_t lines_before, std::size_t piece_bytes);

  [[nodiscard]] Notation const& notation() const { return syntax_.dialect.notation; }
  [[nodiscard]] Position position() const { return position_; }

  /// Nothing at the end. It is valid until the next call.
  std::optional<std::string_view> next_word();

  /// Whether a word follows on the line of the last.
  bool has_more_on_line();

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
  struct Filling;

  /// Reads as far as the end of the pieces, the end of the array, or the word before a fault.
  Fault read_pieces(std::vector<std::string_view> const& pieces, Filling& array);
  /// The next pieces, as many as the window holds up to `most`. None at the end.
  std::vector<std::string_view> next_pieces(std::size_t most);
  void advance(char const* to);

  TextWindow window_;
  StreamSyntax syntax_;
  std::size_t piece_bytes_;
  Position position_;
  /// How much of the window is the rest of a piece that `next_word` has begun.
  std::size_t begun_ = 0;
};

}  // namespace transom::io
