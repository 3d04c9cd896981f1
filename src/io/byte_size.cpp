#include "io/byte_size.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace transom::io {

std::optional<std::size_t> parse_byte_size(std::string_view text) {
  double bytes = 0;
  auto const parsed =
      std::from_chars(text.data(), text.data() + text.size(), bytes, std::chars_format::fixed);
  if (parsed.ec != std::errc{}) return std::nullopt;

  std::string unit(text.substr(parsed.ptr - text.data()));
  std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (std::size_t const power = std::string_view("kmgt").find(unit[0]); power != unit.npos) {
    bytes = std::ldexp(bytes, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.ends_with("ib") ? 2 : 1);
  }
  if (!unit.empty() && unit != "b") return std::nullopt;
  return bytes >= 1 && bytes < 0x1p63 ? std::optional(static_cast<std::size_t>(bytes)) : std::nullopt;
}

}  // namespace transom::io
