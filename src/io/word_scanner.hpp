// The words of text in which line breaks carry no meaning. Lines are counted only for messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "io/cells.hpp"

namespace transom::io {

struct StreamSyntax {
  /// Blanks and line breaks always separate words, and the dialect's delimiter may stand between two as well.
  Dialect dialect = {};
  char comment = '#';

  [[nodiscard]] bool separates(char c) const {
    return is_blank(c) || is_line_break(c) || c == dialect.delimiter;
  }
};

/// Of the last word, each counting from 1. A column of 0 is the start of a line.
struct Position {
  std::int64_t line = 1;
  std::int64_t column = 0;
};

/// A place in a piece of text: its start, or just after a word.
struct WordScanner {
  std::string_view rest;
  Position position;

  /// Moves to the start of the next word, and says whether there is one. Where two delimiters hold nothing
  /// between them that word is empty, and `rest` then starts with the second.
  bool find_word(StreamSyntax const& syntax);
  /// Takes the word that was found, without its quotes.
  std::string_view take_word(StreamSyntax const& syntax);
};

/// The length of a piece of at least `least` bytes that can be scanned by itself: it ends after a word or
/// before a line break, and never inside a comment. Nothing if `text` ends first.
std::optional<std::size_t> length_of_piece(std::string_view text, std::size_t least,
                                           StreamSyntax const& syntax);

}  // namespace transom::io
