#include "io/numbers/number_reader.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/dtypes.hpp"
#include "cpu/tile/with_constant.hpp"
#include "io/malformed.hpp"
#include "io/numbers/cell_kinds.hpp"
#include "io/numbers/decimal.hpp"
#include "math/cast.hpp"

namespace transom::io {
namespace {

using math::Type;

/// Stores the narrow float nearest to `number`, given the nearest double. False if it is out of range.
template <class Float>
bool store_narrow(std::string_view number, double nearest, std::byte* part) {
  using math::scalar::cast;
  auto const bits = std::bit_cast<std::uint64_t>(nearest);
  auto const narrowed = [&](int step) {
    return cast<double>(cast<Float>(std::bit_cast<double>(bits + step)));
  };
  // Rounding twice goes wrong only where the first lands halfway between two narrow floats. Then the digits
  // themselves say to which side the number lies.
  if (nearest != 0 && std::isfinite(nearest) && narrowed(-1) != narrowed(1)) {
    int const side = compare_magnitudes(number, nearest);
    nearest = std::bit_cast<double>(bits + (side > 0) - (side < 0));
  }
  auto const value = cast<Float>(nearest);
  std::memcpy(part, &value, sizeof value);
  if constexpr (math::type_of<Float> == Type::float4_e2m1fn) {
    return std::abs(nearest) < 7;  // It saturates, where it would otherwise round to 8.
  } else {
    auto const stored = cast<double>(value);
    return contains(number, 'n') ? std::isinf(stored) == std::isinf(nearest) : std::isfinite(stored);
  }
}

/// Returns the number's end, which is `at` if there is none.
template <class Float>
char const* scan_float(char const* at, char const* end, char decimal, Float& value) {
  return fast_float::from_chars_advanced(
             at, end, value, fast_float::parse_options(fast_float::chars_format::general, decimal))
      .ptr;
}

bool is_written_as_integer(std::string_view number) {
  return number.find_first_not_of("-0123456789") == number.npos;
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

/// `scan(at, end, index, negative)` stores the number whose digits begin at `at`, and returns its end, or
/// else `at`.
template <class Scan>
std::int64_t run(Cells& cells, std::int64_t most, Scan const& scan) {
  Syntax const syntax = cells.syntax();
  char const* const end = cells.rest().end();
  auto const past_whitespace = [&](char const* at) {
    while (at != end && (*at == ' ' || (*at == '\t' && (syntax.splits_words || syntax.separator != '\t'))))
      ++at;
    return at;
  };
  char const* next = cells.rest().begin();
  char const* done = next;
  std::int64_t count = 0;
  for (; count < most; ++count) {
    char const* at = past_whitespace(next);
    if (at == end) break;
    bool const is_quoted = *at == '"';
    bool negative = false;
    if (is_quoted || *at == minus_sign[0]) [[unlikely]] {
      at += is_quoted ? 1 : 0;
      negative = std::string_view(at, end).starts_with(minus_sign);
      at += negative ? minus_sign.size() : 0;
      if (at == end) break;
    }
    // Signs are random, so nothing branches on one.
    bool const has_sign = ((*at == '-') | (*at == '+')) > static_cast<int>(negative);
    negative |= *at == '-';
    at += has_sign;
    if (at == end || !is_digit(*at)) break;
    char const* after = scan(at, end, count, negative);
    if (after == at || (is_quoted && (after == end || *after != '"'))) break;
    after += is_quoted ? 1 : 0;
    next = after != end && *after == syntax.separator ? after : past_whitespace(after);
    if (next != end && *next == syntax.separator) {
      ++next;
    } else if (next != end && (!syntax.splits_words || next == after)) {
      break;
    }
    done = after;
  }
  if (count > 0) cells.resume({done, end});
  return count;
}

/// `limit` is where a number becomes unusual.
template <class Float>
[[gnu::flatten]] std::int64_t run_of_floats(Cells& cells, std::byte* elements, std::int64_t most,
                                            char decimal, Float limit) {
  return run(cells, most, [=](char const* at, char const* end, std::int64_t index, bool negative) {
    Float value = 0;
    char const* const after = scan_float(at, end, decimal, value);
    if (after[-1] == ',' || (!(value < limit) && (std::isinf(value) || std::all_of(at, after, is_digit))))
      return at;
    value = std::copysign(value, static_cast<Float>(-static_cast<int>(negative)));
    std::memcpy(elements + index * sizeof value, &value, sizeof value);
    return after;
  });
}

}  // namespace

NumberReader::NumberReader(std::optional<DType> dtype, Notation notation)
    : dtype_(dtype.value_or(int64)),
      part_(math::part_type(to_type(dtype_).value())),
      is_inferred_(!dtype),
      notation_(std::move(notation)),
      allows_runs_(dtype_.kind() != DType::Kind::complex && !notation_.has_numeric_missing_value()) {
  if (math::is_float(part_)) return;
  std::size_t const bits = dtype_ == boolean ? 1 : 8 * dtype_.size() - math::is_signed(part_);
  most_positive_ = std::numeric_limits<std::uint64_t>::max() >> (64 - bits);
  most_negative_ = math::is_signed(part_) ? most_positive_ + 1 : 0;
}

void NumberReader::widen() {
  dtype_ = float64;
  part_ = Type::float64;
}

Fault NumberReader::read_integer(std::string_view real, std::byte* element) const {
  if (contains(real, 'n') || (is_inferred_ ? !is_written_as_integer(real) : !is_whole(real)))
    return Fault::not_an_integer;
  auto const magnitude = whole_magnitude(real);
  if (!magnitude || !fits(*magnitude, real.starts_with('-'))) return Fault::out_of_range;
  store_integer(*magnitude, real.starts_with('-'), dtype_.size(), element);
  return Fault::none;
}

Fault NumberReader::read_float(std::string_view real, std::byte* part) const {
  if (is_inferred_ && is_written_as_integer(real)) {
    auto const magnitude = whole_magnitude(real);
    if (!magnitude || !fits(*magnitude, real.starts_with('-'))) return Fault::out_of_range;
    if (!is_exact_in_float64(*magnitude)) return Fault::inexact;
  }
  auto const nearest = [&](auto value) {
    scan_float(real.begin(), real.end(), '.', value);
    return value;
  };
  auto const store = [&](auto value) {
    std::memcpy(part, &value, sizeof value);
    return !std::isinf(value) || contains(real, 'n');
  };
  bool const is_in_range = cpu::with_any_row<bool, math::type_count>(part_, [&](auto type) {
    if constexpr (is_half(type) || is_minifloat(type)) {
      return store_narrow<math::Scalar<type>>(real, nearest(0.0), part);
    } else if constexpr (is_float(type)) {
      return store(nearest(math::Scalar<type>{0}));
    } else {
      return false;
    }
  });
  return is_in_range ? Fault::none : Fault::out_of_range;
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
  return math::is_float(part_) ? read_float(real, element) : read_integer(real, element);
}

std::int64_t NumberReader::read_run(Cells& cells, std::byte* elements, std::int64_t most) const {
  char const decimal = notation_.decimal;
  if (!allows_runs_ || cells.syntax().separator == decimal) return 0;
  if (part_ == Type::float64)
    return run_of_floats(cells, elements, most, decimal, is_inferred_ ? 0x1p53 : HUGE_VAL);
  if (part_ == Type::float32) return run_of_floats(cells, elements, most, decimal, HUGE_VALF);
  if (math::is_float(part_)) return 0;
  // -0 is left to the caller, who may have to remember its sign.
  std::array const limits{std::min(most_positive_, ~std::uint64_t{1}) + 1, most_negative_};
  return run(cells, most,
             [=, size = dtype_.size()](char const* at, char const* end, std::int64_t index, bool negative) {
               std::uint64_t magnitude = 0;
               char const* const after = scan_digits(at, end, magnitude);
               if (after - at > std::numeric_limits<std::uint64_t>::digits10) return at;
               if (magnitude - negative >= limits[negative]) return at;
               store_integer(magnitude, negative, size, elements + index * size);
               return after;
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
