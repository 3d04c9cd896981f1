#include "io/numbers/number_text.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "cpu/threads/thread_pool.hpp"
#include "io/lines.hpp"
#include "io/pieces.hpp"
#include "math/minifloat.hpp"
#include "os/fail.hpp"
#include "transom/threads.hpp"

namespace transom::io {
namespace {

/// Room for the longest double, -2.2250738585072014e-308, and the longest integer.
constexpr std::size_t longest_number = 32;

template <class T>
T load(std::byte const* from, bool swapped) {
  std::array<std::byte, sizeof(T)> bytes;
  std::copy_n(from, sizeof(T), bytes.begin());
  if (swapped) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

/// Finds the doubles that print as 16-bit floats should.
template <int fraction_bits>
struct HalfDigits {
  static constexpr int one = 1 << fraction_bits;
  static constexpr int infinity = 0x8000 - one;

  /// For bits with no sign. Those of infinity give a power of two, which is just what rounding compares with.
  static double magnitude(int bits) {
    constexpr int bias = infinity / one / 2;
    int const exponent = bits / one;
    return std::ldexp(bits % one + (exponent == 0 ? 0 : one), std::max(exponent, 1) - bias - fraction_bits);
  }

  /// The decimal of fewest digits that rounds to this positive, finite value.
  static double shortest_decimal(int bits) {
    double const exact = magnitude(bits);
    double const low = (magnitude(bits - 1) + exact) / 2;
    double const high = (exact + magnitude(bits + 1)) / 2;
    bool const wins_ties = bits % 2 == 0;
    for (int decimals = 0;; ++decimals) {
      // At a power of two the interval is lopsided, and may hold only the decimal nearest to its own middle.
      for (double const target : {exact, (low + high) / 2}) {
        std::array<char, longest_number> digits;
        char const* const end =
            std::to_chars(digits.begin(), digits.end(), target, std::chars_format::scientific, decimals).ptr;
        double rounded = 0;
        std::from_chars(digits.data(), end, rounded);
        if (wins_ties ? low <= rounded && rounded <= high : low < rounded && rounded < high) return rounded;
      }
    }
  }

  static double printed_value(std::uint16_t half) {
    thread_local std::vector<double> known(infinity);  // The search is slow, and there are few halves.
    int const bits = half & 0x7fff;
    if (bits > infinity) return std::numeric_limits<double>::quiet_NaN();
    if (bits > 0 && bits < infinity && known[bits] == 0) known[bits] = shortest_decimal(bits);
    double const value = bits == infinity ? std::numeric_limits<double>::infinity() : known[bits];
    return half == bits ? value : -value;
  }
};

/// Python and NumPy read a float32 by way of a double. For this value alone, the shortest digits round to a
/// double that lies halfway between two floats, and then to the wrong one.
bool is_misread_through_double(float value) {
  return std::bit_cast<std::uint32_t>(std::abs(value)) == 0x15ae43fd;
}

char* put(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

template <class Real>
char* put_real(char* out, Real value) {
  if (std::isnan(value)) return put(out, "nan");
  if constexpr (std::is_same_v<Real, float>) {
    if (is_misread_through_double(value)) return put(out, value < 0 ? "-7.0385307e-26" : "7.0385307e-26");
  }
  char* const end = fmt::format_to(out, FMT_COMPILE("{}"), value);
  return std::all_of(out, end, [](char c) { return c == '-' || is_digit(c); }) ? put(end, ".0") : end;
}

/// Returns the end of what it wrote.
using Printer = char* (*)(char* out, std::byte const* element, bool swapped);

char* print_bool(char* out, std::byte const* element, bool /*swapped*/) {
  return put(out, *element == std::byte{0} ? "0" : "1");
}

template <class Integer>
char* print_integer(char* out, std::byte const* element, bool swapped) {
  return std::to_chars(out, out + longest_number, load<Integer>(element, swapped)).ptr;
}

template <int fraction_bits>
char* print_half(char* out, std::byte const* element, bool swapped) {
  return put_real(out, HalfDigits<fraction_bits>::printed_value(load<std::uint16_t>(element, swapped)));
}

/// All its digits, since the fewest that would read back are too far off: 450 for 448.
template <math::Kind kind>
char* print_minifloat(char* out, std::byte const* element, bool swapped) {
  return put_real<double>(out, math::scalar::widen(load<math::Minifloat<kind>>(element, swapped)));
}

template <class Real>
char* print_real(char* out, std::byte const* element, bool swapped) {
  return put_real(out, load<Real>(element, swapped));
}

template <class Real>
char* print_complex(char* out, std::byte const* element, bool swapped) {
  out = print_real<Real>(out, element, swapped);
  auto const imaginary = load<Real>(element + sizeof(Real), swapped);
  if (std::isnan(imaginary) || !std::signbit(imaginary)) out = put(out, "+");
  return put(put_real(out, imaginary), "j");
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
    {float16, print_half<10>},
    {bfloat16, print_half<7>},
    {float32, print_real<float>},
    {float64, print_real<double>},
    {complex64, print_complex<float>},
    {complex128, print_complex<double>},
    {float8_e4m3fn, print_minifloat<math::Kind::float8_e4m3fn>},
    {float8_e5m2, print_minifloat<math::Kind::float8_e5m2>},
    {float8_e4m3fnuz, print_minifloat<math::Kind::float8_e4m3fnuz>},
    {float8_e5m2fnuz, print_minifloat<math::Kind::float8_e5m2fnuz>},
    {float8_e8m0fnu, print_minifloat<math::Kind::float8_e8m0fnu>},
    {float4_e2m1fn, print_minifloat<math::Kind::float4_e2m1fn>},
});

/// Makes blocks of text on all threads, a batch at a time, while one of them writes the batch before.
/// `make(index, storage)` returns a block's text.
template <class Make>
void write_blocks(std::int64_t count, Sink const& sink, Make const& make) {
  struct Block {
    std::string storage;
    std::string_view text;
  };
  std::int64_t const batch = pieces_at_once();
  std::vector<Block> making(batch);
  std::vector<Block> writing(batch);
  for (std::int64_t first = 0; first < count + batch; first += batch, making.swap(writing)) {
    std::int64_t const to_make = std::clamp<std::int64_t>(count - first, 0, batch);
    std::int64_t const to_write = first == 0 ? 0 : std::min(count - (first - batch), batch);
    cpu::parallel_for(1 + to_make, count > 1 ? num_threads() : 1, [&](std::int64_t task) {
      if (task > 0) {
        making[task - 1].text = make(first + task - 1, making[task - 1].storage);
      } else {
        for (std::int64_t index = 0; index < to_write; ++index) sink(writing[index].text);
      }
    });
  }
}

}  // namespace

bool is_printable(DType dtype) { return std::ranges::count(printers, dtype, &TypedPrinter::dtype) != 0; }

void write_numbers(ConstView const& array, NumberStyle style, Sink const& sink) {
  if (!is_printable(array.dtype()) || array.rank() > 2) {
    fail(ErrorCode::invalid_argument, "shape {} of {} cannot be written as text", to_string(array.shape()),
         to_string(array.dtype()));
  }
  Printer const print = std::ranges::find(printers, array.dtype(), &TypedPrinter::dtype)->print;
  std::int64_t const last_extent = array.rank() == 0 ? 1 : array.shape()[array.rank() - 1];
  std::int64_t const columns = style.row_length != 0 ? style.row_length : last_extent;
  auto const* const elements = static_cast<std::byte const*>(array.data());
  std::size_t const size = array.dtype().size();
  constexpr std::int64_t block_elements = 8192;
  std::int64_t const count = array.size();
  write_blocks(
      (count + block_elements - 1) / block_elements, sink, [&](std::int64_t block, std::string& storage) {
        std::int64_t const first = block * block_elements;
        std::int64_t const last = std::min(first + block_elements, count);
        storage.resize((last - first) * longest_number *
                       (array.dtype().kind() == DType::Kind::complex ? 2 : 1));
        char* out = storage.data();
        for (std::int64_t index = first, column = (style.first + first) % columns; index < last; ++index) {
          out = print(out, elements + index * size, style.swapped);
          column = column + 1 == columns ? 0 : column + 1;
          *out++ = column == 0 ? '\n' : style.separator;
        }
        return std::string_view(storage.data(), out);
      });
}

}  // namespace transom::io
