#include "io/word_scanner.hpp"

#include <algorithm>

namespace transom::io {
namespace {

bool is_comment(std::string_view text, StreamSyntax const& syntax) {
  return text.front() == syntax.comment &&
         (syntax.comment != '#' || syntax.dialect.notation.starts_comment(text));
}

}  // namespace

bool WordScanner::find_word(StreamSyntax const& syntax) {
  char const* spare_delimiter = nullptr;  // It is harmless at the end of a line.
  bool may_delimit = position.column > 0;
  while (!rest.empty()) {
    char const letter = rest.front();
    std::size_t length = 1;
    if (is_line_break(letter)) {
      length = rest.starts_with("\r\n") ? 2 : 1;
      position = {.line = position.line + 1, .column = 0};
      spare_delimiter = nullptr;
      may_delimit = false;
    } else if (is_comment(rest, syntax)) {
      length = std::ranges::find_if(rest, is_line_break) - rest.begin();
    } else if (!syntax.separates(letter)) {
      if (spare_delimiter != nullptr) rest = {spare_delimiter, rest.end()};
      return true;
    } else if (!is_blank(letter)) {
      if (!may_delimit && spare_delimiter == nullptr) spare_delimiter = rest.data();
      may_delimit = false;
    }
    rest.remove_prefix(length);
  }
  return false;
}

std::string_view WordScanner::take_word(StreamSyntax const& syntax) {
  std::size_t length = 0;
  // 1.#INF, from an old C library, must not be read as 1.
  while (length < rest.size() && !syntax.separates(rest[length]) &&
         (length == 0 || rest[length - 1] == '.' || !is_comment(rest.substr(length), syntax))) {
    ++length;
  }
  std::string_view const word = rest.substr(0, length);
  rest.remove_prefix(length);
  ++position.column;
  return without_quotes(word);
}

std::optional<std::size_t> length_of_piece(std::string_view text, std::size_t least,
                                           StreamSyntax const& syntax) {
  if (least >= text.size()) return std::nullopt;
  std::string_view const head = text.substr(0, least);
  std::size_t const mark = contains(head, syntax.comment) ? head.rfind(syntax.comment) : head.npos;
  bool in_comment = mark != head.npos && std::ranges::none_of(head.substr(mark), is_line_break);
  for (std::size_t at = least; at < text.size(); ++at) {
    if (is_line_break(text[at]) && !(text[at] == '\n' && text[at - 1] == '\r')) return at;
    in_comment |= text[at] == syntax.comment;
    if (!in_comment && syntax.separates(text[at]) && !syntax.separates(text[at - 1])) return at;
  }
  return std::nullopt;
}

}  // namespace transom::io
