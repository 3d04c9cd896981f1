#include "io/number_text.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>

#include "os/fail.hpp"

namespace transom::io {
namespace {

/// Room for the longest double, -2.2250738585072014e-308, and the longest integer.
using Digits = std::array<char, 32>;

struct Half {
  std::uint16_t bits;
};

template <class T>
T load(std::byte const* from, bool swapped) {
  std::array<std::byte, sizeof(T)> bytes;
  std::copy_n(from, sizeof(T), bytes.begin());
  if (swapped) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

/// For bits with no sign. Those of infinity give 65536, which is just what rounding compares with.
double half_magnitude(int bits) {
  int const exponent = bits >> 10;
  int const fraction = bits & 0x3ff;
  return exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(0x400 + fraction, exponent - 25);
}

/// The decimal of fewest digits that rounds to this positive, finite half.
double shortest_decimal(int bits) {
  double const exact = half_magnitude(bits);
  double const low = (half_magnitude(bits - 1) + exact) / 2;
  double const high = (exact + half_magnitude(bits + 1)) / 2;
  bool const wins_ties = bits % 2 == 0;
  for (int decimals = 0;; ++decimals) {
    // At a power of two the interval is lopsided, and may hold only the decimal nearest to its own middle.
    for (double const target : {exact, (low + high) / 2}) {
      Digits digits;
      char const* const end =
          std::to_chars(digits.begin(), digits.end(), target, std::chars_format::scientific, decimals).ptr;
      double rounded = 0;
      std::from_chars(digits.data(), end, rounded);
      if (wins_ties ? low <= rounded && rounded <= high : low < rounded && rounded < high) return rounded;
    }
  }
}

/// A double that prints as this half should.
double printed_value(Half half) {
  constexpr int infinity = 0x7c00;
  thread_local std::vector<double> known(infinity);  // The search is slow, and there are few halves.
  int const bits = half.bits & 0x7fff;
  if (bits > infinity) return std::numeric_limits<double>::quiet_NaN();
  if (bits > 0 && bits < infinity && known[bits] == 0) known[bits] = shortest_decimal(bits);
  double const magnitude = bits == infinity ? std::numeric_limits<double>::infinity() : known[bits];
  return half.bits == bits ? magnitude : -magnitude;
}

/// Python and NumPy read a float32 by way of a double. For this value alone, the shortest digits round to a
/// double that lies halfway between two floats, and then to the wrong one.
bool is_misread_through_double(float value) {
  return std::bit_cast<std::uint32_t>(std::abs(value)) == 0x15ae43fd;
}

template <class Real>
void append_real(TextWriter& out, Real value, bool with_sign) {
  if (with_sign && (std::isnan(value) || !std::signbit(value))) out.append('+');
  if (std::isnan(value)) return out.append("nan");
  if constexpr (std::is_same_v<Real, float>) {
    if (is_misread_through_double(value)) return out.append(value < 0 ? "-7.0385307e-26" : "7.0385307e-26");
  }
  Digits digits;
  std::string_view const text(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
  out.append(text);
  if (std::ranges::all_of(text, [](char c) { return c == '-' || (c >= '0' && c <= '9'); })) out.append(".0");
}

using Printer = void (*)(TextWriter& out, std::byte const* element, bool swapped);

void print_bool(TextWriter& out, std::byte const* element, bool /*swapped*/) {
  out.append(*element == std::byte{0} ? '0' : '1');
}

template <class Integer>
void print_integer(TextWriter& out, std::byte const* element, bool swapped) {
  Digits digits;
  out.append(
      {digits.data(), std::to_chars(digits.begin(), digits.end(), load<Integer>(element, swapped)).ptr});
}

void print_half(TextWriter& out, std::byte const* element, bool swapped) {
  append_real(out, printed_value(load<Half>(element, swapped)), false);
}

template <class Real>
void print_real(TextWriter& out, std::byte const* element, bool swapped) {
  append_real(out, load<Real>(element, swapped), false);
}

template <class Real>
void print_complex(TextWriter& out, std::byte const* element, bool swapped) {
  append_real(out, load<Real>(element, swapped), false);
  append_real(out, load<Real>(element + sizeof(Real), swapped), true);
  out.append('j');
}

struct TypedPrinter {
  DType dtype;
  Printer print;
};

constexpr auto printers = std::to_array<TypedPrinter>({
    {boolean, print_bool},
    {int8, print_integer<std::int8_t>},
    {int16, print_integer<std::int16_t>},
    {int32, print_integer<std::int32_t>},
    {int64, print_integer<std::int64_t>},
    {uint8, print_integer<std::uint8_t>},
    {uint16, print_integer<std::uint16_t>},
    {uint32, print_integer<std::uint32_t>},
    {uint64, print_integer<std::uint64_t>},
    {float16, print_half},
    {float32, print_real<float>},
    {float64, print_real<double>},
    {complex64, print_complex<float>},
    {complex128, print_complex<double>},
});

}  // namespace

bool is_printable(DType dtype) { return std::ranges::count(printers, dtype, &TypedPrinter::dtype) != 0; }

void write_numbers(ConstView const& array, NumberStyle style, Sink const& sink) {
  if (!is_printable(array.dtype()) || array.rank() > 2) {
    fail(ErrorCode::invalid_argument, "shape {} of {} cannot be written as text", to_string(array.shape()),
         to_string(array.dtype()));
  }
  Printer const print = std::ranges::find(printers, array.dtype(), &TypedPrinter::dtype)->print;
  std::int64_t const columns = array.rank() == 0 ? 1 : array.shape()[array.rank() - 1];
  auto const* element = static_cast<std::byte const*>(array.data());
  TextWriter out(sink);
  for (std::int64_t left = array.size(); left > 0; left -= columns) {
    for (std::int64_t column = 1; column <= columns; ++column, element += array.dtype().size()) {
      print(out, element, style.swapped);
      out.append(column < columns ? style.separator : '\n');
    }
  }
  out.flush();
}

}  // namespace transom::io
