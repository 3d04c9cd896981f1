// Parsers see only bytes. They say what is wrong with them, and their caller adds the file's name.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "expr/parse/site.hpp"
#include "transom/error.hpp"

namespace transom::io {

class Malformed : public Error {
 public:
  explicit Malformed(std::string const& problem) : Error(ErrorCode::io_failure, problem) {}
};

template <class... Values>
[[noreturn]] void malformed(fmt::format_string<Values...> message, Values&&... values) {
  throw Malformed(fmt::format(message, std::forward<Values>(values)...));
}

/// Takes a remark on what was left out of a file.
using Notify = std::function<void(std::string const&)>;

/// A piece of a file that is fit for a message: short, and with no control characters to upset a terminal.
inline std::string excerpt(std::string_view text, int longest = 40) {
  std::string shown;
  for (int left = longest; left > 0 && !text.empty(); --left) {
    auto const [code, bytes] = expr::first_character(text);
    bool const is_control = bytes == 0 || code < ' ' || (code >= 0x7f && code < 0xa0) ||
                            (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    shown += !is_control    ? std::string(text.substr(0, bytes))
             : code == '\t' ? "\\t"
                            : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(is_control ? 1 : bytes);
  }
  return text.empty() ? shown : shown + "...";
}

}  // namespace transom::io
