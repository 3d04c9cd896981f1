#include "io/text_window.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include "io/lines.hpp"
#include "io/malformed.hpp"

namespace transom::io {
namespace {

/// `waiting` is the first bytes of `source`. It must be asked for a whole character at least.
Source from_utf16(Source source, std::string waiting) {
  auto* const handle = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(handle) == -1)
    malformed("it is UTF-16, which iconv lacks on this system");
  return [converter = std::shared_ptr<void>(handle, ::iconv_close), source = std::move(source),
          waiting = std::move(waiting)](std::span<char> to) mutable -> std::size_t {
    while (true) {
      char* in = waiting.data();
      char* out = to.data();
      std::size_t in_left = waiting.size();
      std::size_t out_left = to.size();
      if (::iconv(converter.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ)
        malformed("it is UTF-16 text, but holds half of a character");
      waiting.erase(0, waiting.size() - in_left);
      if (out_left != to.size()) return to.size() - out_left;
      std::size_t const count = source(to);
      if (count == 0 && in_left != 0) malformed("it is UTF-16 text, but ends inside a character");
      if (count == 0) return 0;
      waiting.append(to.data(), count);
    }
  };
}

}  // namespace

Source source_of(std::string_view bytes) {
  return [bytes](std::span<char> to) mutable {
    std::size_t const count = bytes.copy(to.data(), to.size());
    bytes.remove_prefix(count);
    return count;
  };
}

TextWindow::TextWindow(Source source) : source_(std::move(source)) {
  std::string_view const start = fill(byte_order_mark.size()).bytes;
  if (start == byte_order_mark) consume(start.size());
  if (!start.starts_with("\xff\xfe") && !start.starts_with("\xfe\xff")) return;
  source_ = from_utf16(is_last_ ? source_of({}) : std::move(source_), {buffer(), std::exchange(end_, 0)});
  is_last_ = false;
}

void TextWindow::keep_views() {
  std::string_view const rest(buffer() + begin_, end_ - begin_);
  kept_->reserve(rest.size() + 1);
  std::swap(memory_, kept_);
  begin_ = 0;
  end_ = rest.copy(buffer(), rest.size());
}

TextWindow::Text TextWindow::fill(std::size_t bytes) {
  // Two more show whether anything but a Ctrl-Z follows.
  if (std::size_t const wanted = bytes + 2; !is_last_ && end_ - begin_ < wanted) {
    if (begin_ != 0) std::memmove(buffer(), buffer() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    while (!is_last_ && end_ < wanted) {
      std::size_t const asked = std::clamp<std::size_t>(wanted - end_, 4096, 256 << 10);
      memory_->reserve(end_ + asked, wanted + 4096);
      std::size_t const count = source_({buffer() + end_, asked});
      end_ += count;
      is_last_ = count == 0;
    }
    if (is_last_ && end_ != 0 && buffer()[end_ - 1] == '\x1a') --end_;
  }
  return {{buffer() + begin_, std::min(bytes, end_ - begin_)}, is_last_ && end_ - begin_ <= bytes};
}

}  // namespace transom::io
