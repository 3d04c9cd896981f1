// Decimal digits, read exactly. Scanning is inline, since it is most of the time that reading integers takes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "io/lines.hpp"

namespace transom::io {

/// Appends the digits at `at` to `value`, and returns their end. Eight are taken at once, in one word: a loop
/// over bytes would mispredict the length of nearly every number.
[[gnu::always_inline]] inline char const* scan_digits(char const* at, char const* end, std::uint64_t& value) {
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::array<std::uint32_t, 9> powers{1,       10,        100,        1'000,      10'000,
                                                       100'000, 1'000'000, 10'000'000, 100'000'000};
  constexpr std::uint64_t bytes = 0x0101010101010101;
  while (end - at >= 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, 8);
    word ^= bytes * '0';
    // The top bit of each byte above 9. A carry can only spoil the bytes after the first of those.
    int const count = std::countr_zero(((word + bytes * (0x80 - 10)) | word) & (bytes * 0x80)) / 8;
    if (count == 0) return at;
    word <<= 8 * (8 - count);
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    value = value * powers[count] + static_cast<std::uint32_t>(word * 10'000 + (word >> 32));
    at += count;
    if (count < 8) return at;
  }
  for (; at != end && is_digit(*at); ++at) value = value * 10 + (*at - '0');
  return at;
}

// Below, `number` is in digits, such as -12.5e3.

/// Negative, zero or positive, as its magnitude is below, exactly or above that of a finite double.
int compare_magnitudes(std::string_view number, double value);

/// Whether it has no fraction, however it is written: 3, 3.0 and 0.3e1 have none.
bool is_whole(std::string_view number);

/// The magnitude of a whole number, if it is below 2^64.
std::optional<std::uint64_t> whole_magnitude(std::string_view number);

}  // namespace transom::io
