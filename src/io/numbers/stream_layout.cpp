#include "io/numbers/stream_layout.hpp"

#include <algorithm>
#include <charconv>

#include "io/lines.hpp"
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

}  // namespace

std::size_t length_of_name(std::string_view text) {
  auto const is_letter = [](char c) {
    return c == '_' || is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  };
  if (text.empty() || is_digit(text.front())) return 0;
  return std::ranges::find_if_not(text, is_letter) - text.begin();
}

StreamLayout parse_stream_layout(std::string_view text) { return LayoutParser(text).parse(); }

}  // namespace transom::io
