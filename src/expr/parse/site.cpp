#include "expr/parse/site.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "transom/error.hpp"

namespace transom::expr {
namespace {

/// With its indent and two ellipses, the window fits a terminal of 80 columns.
constexpr std::size_t window_bytes = 70;

/// One column for each character, and nothing that would upset a terminal or a decoder of UTF-8.
std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    auto const [code, bytes] = first_character(text);
    bool const control = bytes == 0 || code < ' ' || (code >= 0x7f && code < 0xa0);
    shown += !control ? text.substr(0, bytes) : code == '\t' ? " " : "?";
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return shown;
}

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

std::size_t columns(std::string_view shown) {
  return shown.size() - std::ranges::count_if(shown, continues_character);
}

Span line_around(std::string_view text, std::size_t at) {
  std::size_t const before = text.substr(0, at).find_last_of("\r\n");
  return {before == std::string_view::npos ? 0 : before + 1,
          std::min(text.find_first_of("\r\n", at), text.size())};
}

std::string excerpt(std::string_view text, Span span) {
  Span const line = line_around(text, span.begin);
  Span window = line;
  if (line.end - line.begin > window_bytes) {
    std::size_t const centred = span.begin - std::min(span.begin, window_bytes / 2);
    window.begin = std::clamp(centred, line.begin, line.end - window_bytes);
    window.end = window.begin + window_bytes;
  }
  std::string const before =
      (window.begin > line.begin ? "..." : "") + printable(Span{window.begin, span.begin}.in(text));
  std::string const marked = printable(Span{span.begin, std::min(span.end, window.end)}.in(text));
  return fmt::format("\n  {}{}{}\n  {}{}", before, printable(Span{span.begin, window.end}.in(text)),
                     window.end < line.end ? "..." : "", std::string(columns(before), ' '),
                     std::string(std::max<std::size_t>(columns(marked), 1), '^'));
}

char lower_case(char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; }

/// Insertions, deletions, changes and swaps of neighbours. Case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  auto const same = [&](std::size_t i, std::size_t j) { return lower_case(a[i]) == lower_case(b[j]); };
  for (std::size_t i = 0; i < a.size(); ++i) {
    std::vector<std::size_t> const two_above = std::exchange(above, row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({row[j] + 1, above[j + 1] + 1, above[j] + (same(i, j) ? 0 : 1)});
      if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j)) {
        row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

void Site::fail_with(fmt::string_view message, fmt::format_args values) const {
  std::string whole = fmt::format("{}: {}", operation, fmt::vformat(message, values));
  if (text.find('\n') < text.find_last_not_of(" \t\r\n")) {
    whole += fmt::format(" (line {})", 1 + std::ranges::count(text.substr(0, span.begin), '\n'));
  }
  if (!text.empty()) whole += excerpt(text, span);
  throw Error(ErrorCode::invalid_argument, whole);
}

Character first_character(std::string_view text) {
  auto const lead = static_cast<unsigned char>(text.front());
  auto const bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > std::min<std::size_t>(4, text.size())) return {lead, 0};
  char32_t code = lead & (0x7f >> bytes);
  for (char const byte : text.substr(1, bytes - 1)) {
    if (!continues_character(byte)) return {lead, 0};
    code = code << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 3> smallest{0x80, 0x800, 0x10000};
  bool const valid = code >= smallest[bytes - 2] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return valid ? Character{code, bytes} : Character{lead, 0};
}

std::string suggestion(std::string_view name, std::span<std::string_view const> known) {
  constexpr std::size_t longest_compared = 64;
  constexpr std::size_t most_listed = 32;
  std::string_view nearest;
  std::size_t least = (name.size() + 2) / 3;
  for (std::string_view const candidate : known) {
    if (std::max(name.size(), candidate.size()) > longest_compared) continue;
    if (std::size_t const distance = edit_distance(name, candidate); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  if (!nearest.empty()) return fmt::format("; did you mean '{}'?", printable(nearest));
  if (known.size() > most_listed) return "";
  std::string list;
  for (std::string_view const candidate : known) list += (list.empty() ? "" : ", ") + printable(candidate);
  return known.empty() ? "" : fmt::format("; there {} {}", known.size() == 1 ? "is only" : "are", list);
}

}  // namespace transom::expr
