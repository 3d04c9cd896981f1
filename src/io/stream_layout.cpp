#include "io/stream_layout.hpp"

#include <algorithm>
#include <charconv>

#include "io/word_scanner.hpp"
#include "os/fail.hpp"
#include "transom/dims.hpp"

namespace transom::io {
namespace {

class LayoutParser {
 public:
  explicit LayoutParser(std::string_view text) : rest_(text) {}

  StreamLayout parse() {
    for (skip_spaces(); !rest_.empty(); take(',')) items_.push_back(parse_item());
    if (items_.empty()) expected("a name");
    return items_;
  }

 private:
  [[noreturn]] void expected(std::string_view what) const {
    fail(ErrorCode::invalid_argument, "expected {} at {}; a layout is like 'm n A[m,n] B[n,m]'", what,
         rest_.empty() ? "the end" : "'" + excerpt(rest_) + "'");
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  std::string take_text(std::size_t length) {
    std::string text(rest_.substr(0, length));
    rest_.remove_prefix(length);
    skip_spaces();
    return text;
  }

  bool take(char letter) { return rest_.starts_with(letter) && !take_text(1).empty(); }

  StreamItem parse_item() {
    StreamItem item{.name = take_text(length_of_name(rest_))};
    if (item.name.empty()) expected("a name");
    if (std::ranges::count(items_, item.name, &StreamItem::name) != 0) {
      fail(ErrorCode::invalid_argument, "{} is named twice", item.name);
    }
    if (!take('[')) return item;
    item.extents.emplace();
    while (!take(']')) {
      if (!item.extents->empty() && !take(',')) expected("',' or ']'");
      item.extents->push_back(parse_extent());
    }
    if (item.extents->size() > max_rank) {
      fail(ErrorCode::invalid_argument, "{} has more than {} axes", item.name, max_rank);
    }
    return item;
  }

  StreamItem::Extent parse_extent() {
    if (std::size_t const length = length_of_name(rest_)) {
      std::string name = take_text(length);
      auto const size = std::ranges::find(items_, name, &StreamItem::name);
      if (size == items_.end() || size->extents) {
        fail(ErrorCode::invalid_argument, "{} is not a size that comes before its array", name);
      }
      size->is_size = true;
      return name;
    }
    std::int64_t extent = -1;
    char const* const end = std::from_chars(rest_.begin(), rest_.end(), extent).ptr;
    if (extent < 0) expected("a size");
    take_text(end - rest_.begin());
    return extent;
  }

  std::string_view rest_;
  StreamLayout items_;
};

/// The one or two positive integers of the first line; none if it holds anything else.
std::vector<std::int64_t> take_sizes(WordScanner& words, StreamSyntax const& syntax) {
  std::vector<std::int64_t> sizes;
  while (words.find_word(syntax) && (sizes.empty() || words.position.column > 0)) {
    std::string_view const word = words.take_word(syntax);
    std::int32_t size = 0;
    bool const is_size = std::from_chars(word.begin(), word.end(), size).ptr == word.end() && size > 0;
    if (!is_size || sizes.size() == 2) return {};
    sizes.push_back(size);
  }
  return sizes;
}

/// Stops at `most` words, at an empty cell, and if `one_line` at the end of the first line.
std::int64_t count_words(WordScanner words, StreamSyntax const& syntax, std::int64_t most, bool one_line) {
  std::int64_t count = 0;
  while (count < most && words.find_word(syntax) && (!one_line || words.position.column == count) &&
         !words.take_word(syntax).empty()) {
    ++count;
  }
  return count;
}

std::optional<std::string> layout_suggested_by(std::string_view table) {
  if (table.starts_with(byte_order_mark)) table.remove_prefix(byte_order_mark.size());
  StreamSyntax const syntax{.dialect = {.delimiter = contains(table.substr(0, 4096), ';') ? ';' : ','}};
  WordScanner words{.rest = table, .position = {}};
  std::vector<std::int64_t> const sizes = take_sizes(words, syntax);
  if (sizes.empty()) return std::nullopt;
  bool const is_square = sizes.size() == 1;
  std::int64_t const matrix = sizes.front() * sizes.back();

  // A first line as wide as the second may well be a row. Then the shape must match, with more than one row.
  bool const could_be_row = count_words(words, syntax, 3, true) == std::ssize(sizes);
  if (could_be_row && (sizes.front() == 1 || (!is_square && sizes.back() != 2))) return std::nullopt;
  std::int64_t const most = could_be_row && is_square ? sizes.front() : 2 * matrix;
  if (sizes.front() > std::ssize(table)) return std::nullopt;
  std::int64_t const count = count_words(words, syntax, most + 1, false);
  if (count > most) return std::nullopt;
  if (is_square && count == sizes.front()) return "n A[n]";
  if (count == matrix) return is_square ? "n A[n,n]" : "m n A[m,n]";
  if (count == 2 * matrix) return is_square ? "n A[n,n] B[n,n]" : "m n A[m,n] B[n,m]";
  return std::nullopt;
}

}  // namespace

std::size_t length_of_name(std::string_view text) {
  auto const is_letter = [](char c) {
    return c == '_' || is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  };
  if (text.empty() || is_digit(text.front())) return 0;
  return std::ranges::find_if_not(text, is_letter) - text.begin();
}

StreamLayout parse_stream_layout(std::string_view text) { return LayoutParser(text).parse(); }

void suggest_layout(std::string_view table, Notify const& notify) {
  if (auto const layout = layout_suggested_by(table)) {
    notify(fmt::format(
        "its first line matches the shape of the rest; if it holds sizes and no elements, give --read '{}'",
        *layout));
  }
}

}  // namespace transom::io
