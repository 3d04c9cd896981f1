#include "io/decimal.hpp"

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
  Decimal const whole = scan_decimal(number.begin(), number.end(), contains(number, ',') ? ',' : '.');
  std::string digits(number.substr(0, number.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return {};
  std::int64_t const point = std::ssize(digits) + whole.exponent;
  digits.erase(digits.find_last_not_of('0') + 1);
  return {.digits = std::move(digits), .point = point};
}

}  // namespace

double nearest_magnitude(std::string_view number) {
  number.remove_prefix(number.front() == '-' || number.front() == '+' ? 1 : 0);
  double magnitude = 0;
  auto const [end, error] = std::from_chars(number.begin(), number.end(), magnitude);
  if (end != number.end()) {  // It stopped at a decimal comma.
    thread_local std::string with_point;
    with_point = number;
    with_point[end - number.begin()] = '.';
    return nearest_magnitude(with_point);
  }
  if (error == std::errc{}) return magnitude;
  return significand_of(number).point > 0 ? std::numeric_limits<double>::infinity() : 0;
}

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
  if (point > Decimal::safe_digits + 1) return std::nullopt;
  digits.resize(point, '0');
  std::uint64_t magnitude = 0;
  auto const error = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude).ec;
  return error == std::errc{} ? std::optional(magnitude) : std::nullopt;
}

}  // namespace transom::io
