// The lines of a text, whichever system wrote it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace transom::io {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
inline constexpr char control_z = '\x1a';

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr bool is_line_break(char c) { return c == '\n' || c == '\r'; }

constexpr bool contains(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 0x20) : letter;
  return lower;
}

/// Lines end in LF or CRLF, or in CR if there is no LF at all. The last need not end. A byte order mark at
/// the start, and the Ctrl-Z that DOS tools put at the end, belong to no line.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text), ending_(contains(text, '\n') ? '\n' : '\r') {
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
    if (rest_.ends_with(control_z)) rest_.remove_suffix(1);
  }

  /// The next line without its ending, if there is one.
  std::optional<std::string_view> next() {
    if (rest_.empty()) return std::nullopt;
    std::string_view line = rest_.substr(0, rest_.find(ending_));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    while (line.ends_with('\r')) line.remove_suffix(1);
    ++number_;
    return line;
  }

  /// Of the line that `next` gave last, counting from 1.
  [[nodiscard]] std::int64_t number() const { return number_; }

 private:
  std::string_view rest_;
  char ending_;
  std::int64_t number_ = 0;
};

}  // namespace transom::io
