#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace transom::io {

/// A number of bytes above 0, such as "4096", "256M" or "1.5GiB". K, M, G and T are powers of 1024, in either
/// case, and with or without "B" or "iB".
[[nodiscard]] std::optional<std::size_t> parse_byte_size(std::string_view text);

}  // namespace transom::io
