#include "io/number_reader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "expr/types.hpp"
#include "io/decimal.hpp"
#include "io/malformed.hpp"
#include "io/near_numbers.hpp"
#include "portable/cast.hpp"

namespace transom::io {
namespace {

using portable::Type;

/// Stores the `Float` nearest to `number`, given the nearest double. False if that is infinite.
template <class Float>
bool store_narrow(std::string_view number, double nearest, std::byte* part) {
  using portable::math::cast;
  auto const bits = std::bit_cast<std::uint64_t>(nearest);
  auto const narrowed = [&](int step) {
    return cast<double>(cast<Float>(std::bit_cast<double>(bits + step)));
  };
  // Rounding twice goes wrong only where the first lands halfway between two narrow floats. Such a double
  // ends in many zeros, and then the digits themselves say to which side the number lies.
  if (nearest != 0 && std::isfinite(nearest) && std::countr_zero(bits) >= 28 && narrowed(-1) != narrowed(1)) {
    int const side = compare_magnitudes(number, nearest);
    nearest = std::bit_cast<double>(bits + (side > 0) - (side < 0));
  }
  auto const value = cast<Float>(nearest);
  std::memcpy(part, &value, sizeof value);
  return !std::isinf(cast<double>(value));
}

[[gnu::always_inline]] inline bool store_rounded(Type type, std::string_view number, double nearest,
                                                 std::byte* part) {
  if (type == Type::float64) {
    std::memcpy(part, &nearest, sizeof nearest);
    return !std::isinf(nearest);
  }
  if (type == Type::float32) return store_narrow<float>(number, nearest, part);
  if (type == Type::float16) return store_narrow<portable::Float16>(number, nearest, part);
  return store_narrow<portable::BFloat16>(number, nearest, part);
}

/// Sizes that are constants make single stores.
[[gnu::always_inline]] inline void store_integer(std::uint64_t magnitude, bool negative, std::size_t size,
                                                 std::byte* element) {
  std::uint64_t const bits = (magnitude ^ -std::uint64_t{negative}) + negative;
  if (size == 8) {
    std::memcpy(element, &bits, 8);
  } else if (size == 4) {
    std::memcpy(element, &bits, 4);
  } else if (size == 2) {
    std::memcpy(element, &bits, 2);
  } else {
    std::memcpy(element, &bits, 1);
  }
}

/// A number that may have quotes, or U+2212 before a digit. Moves `at` past it.
[[gnu::always_inline]] inline Decimal scan_cell(char const*& at, char const* end, char decimal) {
  bool is_quoted = false;
  bool has_minus = false;
  if (end - at > 2 && (*at == '"' || *at == minus_sign[0])) {
    is_quoted = *at == '"';
    at += is_quoted;
    has_minus = end - at > 3 && std::string_view(at, 3) == minus_sign && is_digit(at[3]);
    at += has_minus ? 3 : 0;
  }
  Decimal number = scan_decimal(at, end, decimal);
  number.negative |= has_minus;
  at += number.text.size();
  if (is_quoted && (at == end || *at != '"')) return {};
  at += is_quoted;
  return number;
}

/// `store(number, index)` says whether it took the number.
template <class Store>
std::int64_t run(std::string_view& text, char delimiter, char decimal, std::int64_t most,
                 Store const& store) {
  char const* const end = text.end();
  auto const past_padding = [&](char const* at) {
    while (at != end && (*at == ' ' || (*at == '\t' && delimiter != '\t'))) ++at;
    return at;
  };
  char const* done = text.begin();
  char const* next = done;
  std::int64_t count = 0;
  while (count < most) {
    char const* after = past_padding(next);
    Decimal const number = scan_cell(after, end, decimal);
    if (number.digits == 0) break;
    next = after != end && *after == delimiter ? after : past_padding(after);
    if (next != end && *next == delimiter) {
      ++next;
    } else if (next != end && !is_line_break(*next) && (delimiter != ' ' || next == after)) {
      break;
    }
    if (!store(number, count)) break;
    done = after;
    ++count;
  }
  text = {done, end};
  return count;
}

}  // namespace

NumberReader::NumberReader(std::optional<DType> dtype, Notation notation)
    : dtype_(dtype.value_or(int64)),
      part_(portable::part_type(expr::to_type(dtype_).value())),
      is_inferred_(!dtype),
      notation_(std::move(notation)),
      allows_runs_(dtype_.kind() != DType::Kind::complex && !notation_.has_numeric_missing_value()) {
  if (portable::is_float(part_)) return;
  std::size_t const bits = dtype_ == boolean ? 1 : 8 * dtype_.size() - portable::is_signed(part_);
  most_positive_ = std::numeric_limits<std::uint64_t>::max() >> (64 - bits);
  most_negative_ = portable::is_signed(part_) ? most_positive_ + 1 : 0;
}

void NumberReader::widen() {
  dtype_ = float64;
  part_ = Type::float64;
}

Fault NumberReader::read_integer(std::string_view real, std::byte* element) const {
  Decimal const number = scan_decimal(real.begin(), real.end(), '.');
  if (number.digits == 0 || (!number.is_integer && (is_inferred_ || !is_whole(real)))) {
    return Fault::not_an_integer;
  }
  bool const is_plain = number.is_integer && number.digits <= Decimal::safe_digits;
  auto const magnitude = is_plain ? number.mantissa : whole_magnitude(real);
  if (!magnitude || !fits(*magnitude, number.negative)) return Fault::out_of_range;
  store_integer(*magnitude, number.negative, dtype_.size(), element);
  return Fault::none;
}

Fault NumberReader::read_float(std::string_view real, std::byte* part) const {
  Decimal const number = scan_decimal(real.begin(), real.end(), '.');
  if (number.digits == 0) {
    using Limits = std::numeric_limits<double>;
    double const infinity = real.starts_with('-') ? -Limits::infinity() : Limits::infinity();
    store_rounded(part_, real, real.ends_with("nan") ? Limits::quiet_NaN() : infinity, part);
    return Fault::none;
  }
  if (is_inferred_ && number.is_integer) {
    auto const magnitude = whole_magnitude(real);
    if (!magnitude || !fits(*magnitude, number.negative)) return Fault::out_of_range;
    if (!is_exact_in_float64(*magnitude)) return Fault::inexact;
  }
  return store_rounded(part_, real, nearest_double(number), part) ? Fault::none : Fault::out_of_range;
}

Fault NumberReader::read(std::string_view cell, std::byte* element) const {
  auto const spelling = notation_.spelling_of(cell);
  if (!spelling) return Fault::not_a_number;
  auto const& [real, imaginary] = *spelling;
  if (dtype_.kind() == DType::Kind::complex) {
    Fault const fault = read_float(real, element);
    if (fault != Fault::none) return fault;
    return read_float(imaginary.empty() ? "0" : imaginary, element + dtype_.size() / 2);
  }
  if (!imaginary.empty()) return Fault::not_real;
  return portable::is_float(part_) ? read_float(real, element) : read_integer(real, element);
}

std::int64_t NumberReader::read_run(std::string_view& text, char delimiter, std::byte* elements,
                                    std::int64_t most) const {
  if (!allows_runs_ || delimiter == notation_.decimal) return 0;
  std::size_t const size = dtype_.size();
  if (portable::is_float(part_)) {
    constexpr int always_exact_digits = 15;
    return run(text, delimiter, notation_.decimal, most,
               [=, this](Decimal const& number, std::int64_t index) {
                 if (number.digits > always_exact_digits && number.is_integer && is_inferred_) return false;
                 return store_rounded(part_, number.text, nearest_double(number), elements + index * size);
               });
  }
  // -0 is left to the caller, who may have to remember its sign. Signs are random, so nothing branches on
  // one.
  std::array const limits{std::min(most_positive_, ~std::uint64_t{1}) + 1, most_negative_};
  return run(text, delimiter, notation_.decimal, most, [=](Decimal const& number, std::int64_t index) {
    if (!number.is_integer || number.digits > Decimal::safe_digits) return false;
    if (number.mantissa - number.negative >= limits[number.negative]) return false;
    store_integer(number.mantissa, number.negative, size, elements + index * size);
    return true;
  });
}

std::string NumberReader::explain(Fault fault, std::string_view cell) const {
  std::string const shown = cell.empty() ? "an empty cell" : "'" + excerpt(cell) + "'";
  std::string const name = to_string(dtype_);
  switch (fault) {
    case Fault::not_an_integer:
      return fmt::format("{} is {}, so it cannot be read as {}", shown,
                         notation_.is_missing(cell) ? "a missing value" : "not an integer", name);
    case Fault::not_real:
      return fmt::format("{} is complex; give --dtype complex128 or complex64", shown);
    case Fault::out_of_range:
      if (!is_inferred_ || cell.find_first_of(".,eE") != cell.npos) return shown + " does not fit in " + name;
      return shown + " does not fit in int64; give --dtype uint64, or --dtype float64 to round it";
    case Fault::inexact:
      return shown + " is an integer that float64 would round, and not every cell is an integer; " +
             "give --dtype float64 to round it";
    default:
      return shown + " is not a number" + advice_on(cell, notation_.decimal);
  }
}

std::optional<Scalar> read_scalar(std::string_view cell, Notation const& notation) {
  auto const spelling = notation.spelling_of(cell);
  if (!spelling) return std::nullopt;
  auto const read_as = [&]<class T>(T value) {
    NumberReader const numbers(dtype_of<T>(), notation);
    Fault const fault = numbers.read(cell, reinterpret_cast<std::byte*>(&value));
    if (fault != Fault::none) throw Malformed(numbers.explain(fault, cell));
    return value;
  };
  if (!spelling->imaginary.empty()) return read_as(std::complex<double>());
  if (spelling->real.find_first_not_of("+-0123456789") != std::string::npos) return read_as(0.0);
  if (spelling->real.starts_with('-')) return read_as(std::int64_t{0});
  std::uint64_t const value = read_as(std::uint64_t{0});
  return value >> 63 == 0 ? Scalar(static_cast<std::int64_t>(value)) : Scalar(value);
}

}  // namespace transom::io
