#include "io/numbers/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>

namespace transom::io {
namespace {

/// The exact magnitude 0.DIGITS * 10^point, with no zero at either end of the digits.
struct Significand {
  std::string digits;
  std::int64_t point = std::numeric_limits<std::int64_t>::min();
};

Significand significand_of(std::string_view number) {
  std::size_t const letter = std::min(number.find('e'), number.size());
  std::string digits(number.substr(0, letter));
  std::int64_t const decimals = contains(digits, '.') ? std::ssize(digits) - digits.find('.') - 1 : 0;
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return {};
  constexpr long long beyond_any_text = 1LL << 50;
  long long const exponent =
      letter == number.size() ? 0 : std::strtoll(std::string(number.substr(letter + 1)).c_str(), nullptr, 10);
  std::int64_t const point =
      std::ssize(digits) - decimals + std::clamp(exponent, -beyond_any_text, beyond_any_text);
  digits.erase(digits.find_last_not_of('0') + 1);
  return {.digits = std::move(digits), .point = point};
}

}  // namespace

int compare_magnitudes(std::string_view number, double value) {
  constexpr int most_digits_of_a_double = 767;
  std::array<char, most_digits_of_a_double + 16> text;
  char const* const end =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, most_digits_of_a_double)
          .ptr;
  Significand const a = significand_of(number);
  Significand const b = significand_of({text.data(), end});
  return a.point != b.point ? (a.point < b.point ? -1 : 1) : a.digits.compare(b.digits);
}

bool is_whole(std::string_view number) {
  auto const [digits, point] = significand_of(number);
  return digits.empty() || std::ssize(digits) <= point;
}

std::optional<std::uint64_t> whole_magnitude(std::string_view number) {
  auto [digits, point] = significand_of(number);
  if (digits.empty()) return 0;
  if (point > std::numeric_limits<std::uint64_t>::digits10 + 1) return std::nullopt;
  digits.resize(point, '0');
  std::uint64_t magnitude = 0;
  auto const error = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude).ec;
  return error == std::errc{} ? std::optional(magnitude) : std::nullopt;
}

}  // namespace transom::io
