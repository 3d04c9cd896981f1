#include "io/numbers/number_reader.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "io/table/numeric_table.hpp"
#include "math/cast.hpp"
#include "numbers_support.hpp"

namespace transom::io {
namespace {

/// The element's bits, which the fast way must agree with wherever it takes the cell. Nothing for a fault.
std::optional<std::uint64_t> bits_read(DType dtype, std::string const& cell) {
  NumberReader const numbers(dtype, {});
  std::uint64_t slow = 0;
  bool const is_read = numbers.read(cell, reinterpret_cast<std::byte*>(&slow)) == Fault::none;
  std::string const dressed = '"' + (cell.starts_with('-') ? "\u2212" + cell.substr(1) : cell) + '"';
  for (std::string const& line : {cell, cell + " 12345678", dressed}) {
    std::uint64_t fast = 0;
    Cells cells(line, {});
    if (numbers.read_run(cells, reinterpret_cast<std::byte*>(&fast), 1) == 0) continue;
    EXPECT_TRUE(is_read && fast == slow && (cells.rest().empty() || cells.rest() == "12345678")) << line;
  }
  return is_read ? std::optional(slow) : std::nullopt;
}

TEST(NumberReader, IntegersReachTheirLimitsAndNoFurther) {
  for (DType const dtype : {int8, int16, int32, int64, uint8, uint16, uint32, uint64}) {
    __extension__ using Wide = __int128;
    Wide const count = Wide{1} << 8 * dtype.size();
    Wide const lowest = dtype.kind() == DType::Kind::signed_integer ? -count / 2 : 0;
    for (Wide const value :
         {lowest - 1, lowest, Wide{0}, lowest + count - 1, lowest + count, 10 * count + 1}) {
      bool const fits = value >= lowest && value < lowest + count;
      auto const expected = fits ? std::optional<std::uint64_t>(value & (count - 1)) : std::nullopt;
      for (char const* const tail : {"", ".000", "0e-1"}) {
        std::string const cell = fmt::format("{}{}", value, tail);
        EXPECT_EQ(bits_read(dtype, cell), expected) << cell << " as " << to_string(dtype);
      }
    }
  }
  EXPECT_EQ(bits_read(int64, "0000000000000000000000007"), 7U);
  EXPECT_EQ(bits_read(int64, "1.0000000000000000000001"), std::nullopt);
  EXPECT_EQ(bits_read(int64, "1e99999999999999999999"), std::nullopt);
}

TEST(NumberReader, FloatsAgreeWithTheCLibrary) {
  std::mt19937 random(1);
  auto const digits = [&](unsigned most) {
    std::string text(random() % (most + 1), '0');
    for (char& digit : text) digit = static_cast<char>('0' + random() % 10);
    return text;
  };
  auto const finite_bits = []<class Bits>(auto value, Bits) {
    return std::isinf(value) ? std::nullopt : std::optional<std::uint64_t>(std::bit_cast<Bits>(value));
  };
  for (int trial = 0; trial < 20'000; ++trial) {
    int const range = trial % 4 == 0 ? 340 : 45;
    std::string cell = (trial % 2 ? "-" : "") + digits(12) + "." + digits(12) + "5";
    if (trial % 3) cell += fmt::format("e{}", static_cast<int>(random() % (2 * range)) - range);
    EXPECT_EQ(bits_read(float64, cell), finite_bits(std::strtod(cell.c_str(), nullptr), std::uint64_t{}))
        << cell;
    EXPECT_EQ(bits_read(float32, cell), finite_bits(std::strtof(cell.c_str(), nullptr), std::uint32_t{}))
        << cell;
  }
}

/// A double cannot tell these three apart, so rounding by way of one would get two thirds of them right.
template <class Float, class Bits>
void expect_ties_broken_by_the_last_digit(DType dtype, Bits infinity, Bits step) {
  auto const value = [](Bits bits) { return math::scalar::cast<double>(std::bit_cast<Float>(bits)); };
  for (Bits bits = 0; bits < infinity - 1; bits += step) {
    std::string const tie = fmt::format("{:.200f}", (value(bits) + value(bits + 1)) / 2);
    std::string below = tie;
    std::size_t const last = below.find_last_not_of("0.");
    --below[last];
    std::replace(below.begin() + last + 1, below.end(), '0', '9');
    EXPECT_EQ(bits_read(dtype, below), bits) << below;
    EXPECT_EQ(bits_read(dtype, tie), bits + bits % 2) << tie;
    EXPECT_EQ(bits_read(dtype, tie + "1"), bits + 1U) << tie;
  }
}

TEST(NumberReader, NarrowFloatsAreRoundedOnce) {
  expect_ties_broken_by_the_last_digit<math::Float16, std::uint16_t>(float16, 0x7c00, 61);
  expect_ties_broken_by_the_last_digit<math::BFloat16, std::uint16_t>(bfloat16, 0x7f80, 61);
  expect_ties_broken_by_the_last_digit<float, std::uint32_t>(float32, 0x7f800000, 4'000'037);
  EXPECT_EQ(bits_read(float32, "7.038531e-26"), 0x15ae43fdU);
  EXPECT_EQ(bits_read(float16, "65519.99999999999999999"), 0x7bffU);
  EXPECT_EQ(bits_read(float16, "65520"), std::nullopt);
  EXPECT_EQ(bits_read(float64, "-1e-999"), std::uint64_t{1} << 63);
}

TEST(NumberReader, EverySixteenBitFloatReadsBackAsItWasPrinted) {
  for (auto const& [dtype, infinity] : {std::pair(float16, 0x7c00), std::pair(bfloat16, 0x7f80)}) {
    std::vector<std::uint16_t> all;
    for (int bits = 0; bits <= infinity; ++bits) all.push_back(bits | (bits % 3 == 0 ? 0x8000 : 0));
    std::string text;
    write_numbers({all.data(), dtype, {all.size(), 1}}, {}, [&](std::string_view block) { text += block; });
    Array const read = read_numeric_table(source_of(text), {.dtype = dtype}, [](auto const&) {});
    ASSERT_EQ(read.view.size(), std::ssize(all));
    EXPECT_TRUE(std::equal(all.begin(), all.end(), static_cast<std::uint16_t const*>(read.view.data())));
  }
}

}  // namespace
}  // namespace transom::io
