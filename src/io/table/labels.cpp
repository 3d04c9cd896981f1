#include "io/table/labels.hpp"

#include <algorithm>

#include "io/table/cells.hpp"

namespace transom::io {
namespace {

constexpr std::size_t label_block_bytes = std::size_t{64} << 10;

std::string name_in(std::string_view cell) {
  std::string name(bare(cell));
  if (!is_quoted(cell)) return name;
  for (std::size_t at = 0; (at = name.find("\"\"", at)) != name.npos; ++at) name.erase(at, 1);
  return name;
}

}  // namespace

std::optional<std::string_view> Labels::Reader::next() {
  std::size_t end = buffer_.find('\0', at_);
  while (end == buffer_.npos) {
    if (read_ == cells_.size) return std::nullopt;
    buffer_.erase(0, std::exchange(at_, 0));
    std::size_t const kept = buffer_.size();
    buffer_.resize(kept + std::min<std::size_t>(label_block_bytes, cells_.size - read_));
    cells_.read(read_, std::as_writable_bytes(std::span(buffer_).subspan(kept)));
    read_ += std::ssize(buffer_) - kept;
    end = buffer_.find('\0', kept);
  }
  std::size_t const begin = std::exchange(at_, end + 1);
  return std::string_view(buffer_).substr(begin, end - begin);
}

std::optional<LabelDifference> first_difference(Labels const& first, Labels const& second) {
  Labels::Reader ones(first);
  Labels::Reader others(second);
  for (std::int64_t index = 0; auto const one = ones.next(); ++index) {
    std::string_view const other = others.next().value_or("");
    if (*one != other && name_in(*one) != name_in(other))
      return LabelDifference{index, name_in(*one), name_in(other)};
  }
  return std::nullopt;
}

Sink with_labels(AxisLabels const& labels, char separator, Sink sink) {
  auto const top = labels.empty() ? nullptr : labels.back();
  auto const left = labels.size() == 2 ? labels.front() : nullptr;
  if (top) {
    std::string header;
    if (left) append_cell(header, left->title.empty() ? top->title : left->title, separator);
    Labels::Reader names(*top);
    for (bool is_first = !left; auto const name = names.next(); is_first = false) {
      if (header.size() > label_block_bytes) sink(std::exchange(header, {}));
      if (!is_first) header += separator;
      append_cell(header, *name, separator);
    }
    sink(header + '\n');
  }
  if (!left) return sink;
  return [=, names = Labels::Reader(*left), keep = left, starts_row = true,
          text = std::string()](std::string_view rows) mutable {
    for (std::size_t length = 0; !rows.empty(); rows.remove_prefix(length)) {
      if (starts_row) {
        append_cell(text, names.next().value(), separator);
        text += separator;
      }
      length = std::min(rows.find('\n'), rows.size() - 1) + 1;
      text += rows.substr(0, length);
      starts_row = text.back() == '\n';
      if (text.size() < label_block_bytes && length < rows.size()) continue;
      sink(text);
      text.clear();
    }
  };
}

}  // namespace transom::io
