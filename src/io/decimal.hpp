// A number in decimal digits, and the nearest float or the exact integer that it stands for. Scanning is
// inline, since it is most of the time that reading text takes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "io/lines.hpp"

namespace transom::io {

/// Such as -12.5e3, whose value is -125 * 10^2.
struct Decimal {
  /// No more digits than this can overflow `mantissa`.
  static constexpr int safe_digits = 19;

  std::string_view text;
  std::uint64_t mantissa = 0;
  std::int64_t digits = 0;
  std::int64_t exponent = 0;
  bool negative = false;
  /// It has neither a decimal mark nor an exponent.
  bool is_integer = true;
};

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

/// Adds the exponent at `at`, if there is one, to `number`, and returns its end.
[[gnu::always_inline]] inline char const* scan_exponent(char const* at, char const* end, Decimal& number) {
  constexpr std::int64_t beyond_any_text = std::int64_t{1} << 50;
  char const* digit = at + 1;
  bool const negative = digit != end && *digit == '-';
  if (digit != end && (negative || *digit == '+')) ++digit;
  if (digit == end || !is_digit(*digit)) return at;
  std::int64_t exponent = 0;
  for (; digit != end && is_digit(*digit); ++digit) {
    if (exponent < beyond_any_text) exponent = exponent * 10 + (*digit - '0');
  }
  number.exponent += negative ? -exponent : exponent;
  number.is_integer = false;
  return digit;
}

/// The longest number at the start of a text, with `mark` before its fraction. No `digits` if there is none.
[[gnu::always_inline]] inline Decimal scan_decimal(char const* start, char const* end, char mark) {
  Decimal number;
  if (start == end) return number;
  number.negative = *start == '-';
  char const* const first = start + (number.negative | (*start == '+'));
  char const* at = scan_digits(first, end, number.mantissa);
  number.digits = at - first;
  if (at != end && *at == mark) {
    char const* const last = scan_digits(at + 1, end, number.mantissa);
    std::int64_t const decimals = last - (at + 1);
    // "1." is a number, but "1," is a number and a comma.
    if (decimals > 0 || mark == '.') {
      number.digits += decimals;
      number.exponent = -decimals;
      number.is_integer = false;
      at = last;
    }
  }
  if (at != end && (*at == 'e' || *at == 'E')) at = scan_exponent(at, end, number);
  number.text = {start, at};
  return number;
}

/// Here and below, `number` is the `text` of a `Decimal`.
double nearest_magnitude(std::string_view number);

/// Infinite if it is too large.
[[gnu::always_inline]] inline double nearest_double(Decimal const& number) {
  static constexpr std::array powers{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                     1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  double magnitude = 0;
  if (number.digits <= Decimal::safe_digits && number.mantissa >> 53 == 0 && number.exponent >= -22 &&
      number.exponent <= 22) {
    // Both factors are exact, so the one operation rounds correctly.
    magnitude = static_cast<double>(static_cast<std::int64_t>(number.mantissa));
    magnitude =
        number.exponent <= 0 ? magnitude / powers[-number.exponent] : magnitude * powers[number.exponent];
  } else {
    magnitude = nearest_magnitude(number.text);
  }
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) | std::uint64_t{number.negative}
                                                                             << 63);
}

/// Negative, zero or positive, as the magnitude of the number is below, exactly or above that of a finite
/// double.
int compare_magnitudes(std::string_view number, double value);

/// Whether the number has no fraction, however it is written: 3, 3.0 and 0.3e1 have none.
bool is_whole(std::string_view number);

/// The magnitude of a whole number, if it is below 2^64.
std::optional<std::uint64_t> whole_magnitude(std::string_view number);

}  // namespace transom::io
