#include "io/encoding.hpp"

#include "io/lines.hpp"
#include "io/malformed.hpp"

namespace transom::io {

Encoding encoding_of(std::string_view prefix) {
  if (prefix.starts_with("\xff\xfe")) return Encoding::utf16_little;
  if (prefix.starts_with("\xfe\xff")) return Encoding::utf16_big;
  if (prefix.size() < 4) return Encoding::bytes;
  auto const is_likely = [&](std::size_t low, std::size_t high) {
    bool const is_minus = prefix[high] == '\x22' && prefix[low] == '\x12';
    return is_minus || (prefix[high] == '\0' && prefix[low] >= '\t' && prefix[low] <= '~');
  };
  if (is_likely(0, 1) && is_likely(2, 3)) return Encoding::utf16_little;
  if (is_likely(1, 0) && is_likely(3, 2)) return Encoding::utf16_big;
  return Encoding::bytes;
}

void append_utf8(std::string& text, std::string_view bytes, Encoding encoding) {
  std::size_t const high = encoding == Encoding::utf16_little ? 1 : 0;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    unsigned code =
        static_cast<unsigned char>(bytes[at + high]) << 8 | static_cast<unsigned char>(bytes[at + 1 - high]);
    if (code >= 0xd800 && code < 0xe000) code = 0xfffd;
    if (code < 0x80) {
      text += static_cast<char>(code);
      continue;
    }
    if (code >= 0x800) text += static_cast<char>(0xe0 | code >> 12);
    text += static_cast<char>(code >= 0x800 ? 0x80 | (code >> 6 & 0x3f) : 0xc0 | code >> 6);
    text += static_cast<char>(0x80 | (code & 0x3f));
  }
}

std::string_view as_utf8(std::string_view file, std::string& storage) {
  if (Encoding const encoding = encoding_of(file); encoding != Encoding::bytes) {
    if (file.size() % 2 != 0) fail_inside_character();
    storage.reserve(file.size() / 2);
    append_utf8(storage, file, encoding);
    file = storage;
  }
  if (file.starts_with(byte_order_mark)) file.remove_prefix(byte_order_mark.size());
  if (file.ends_with(control_z)) file.remove_suffix(1);
  return file;
}

void fail_inside_character() { malformed("it is UTF-16 text, but ends inside a character"); }

}  // namespace transom::io
