// The letters that shape a text, whichever system wrote it.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace transom::io {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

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

}  // namespace transom::io
