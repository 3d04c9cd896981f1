// Parsers see only bytes. They say what is wrong with them, and their caller adds the file's name.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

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

/// Takes a remark on how a file was read, wherever that was a choice that its owner may not expect.
using Notify = std::function<void(std::string const&)>;

/// A piece of a file that is fit for a message: short, and with no control characters to upset a terminal.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (unsigned char const byte : text.substr(0, longest)) {
    if (byte >= ' ' && byte <= '~') {
      shown += static_cast<char>(byte);
    } else if (byte == '\t') {
      shown += "\\t";
    } else {
      shown += fmt::format("\\x{:02x}", byte);
    }
  }
  return text.size() > longest ? shown + "..." : shown;
}

}  // namespace transom::io
