// Arithmetic among numbers alone. The expected values are Python's.
#include <gtest/gtest.h>

#include <cmath>

#include "helpers.hpp"

namespace transom::test {
namespace {

TEST(Numbers, IntegersDoNotWrap) {
  EXPECT_EQ(value_of<std::int64_t>("2 ** 100 // 2 ** 98"), 4);
  EXPECT_EQ(value_of<std::int64_t>("-2 ** 63"), INT64_MIN);
  EXPECT_EQ(value_of<std::uint64_t>("(1 << 64) - 1"), UINT64_MAX);
  EXPECT_EQ(value_of<std::int64_t>("a + b", {{"a", UINT64_MAX}, {"b", INT64_MIN}}), INT64_MAX);
  EXPECT_EQ(value_of<std::int64_t>("(-1) ** 10 ** 30 + (0 << 10 ** 30) + (-5 >> 1000)"), 0);
}

TEST(Numbers, DivisionFloors) {
  EXPECT_EQ(value_of<std::int64_t>("-7 // 2"), -4);
  EXPECT_EQ(value_of<std::int64_t>("-7 % 2"), 1);
  EXPECT_EQ(value_of<std::int64_t>("7 % -2"), -1);
  EXPECT_EQ(value_of<std::int64_t>("(-2 ** 126 * 2) % -1"), 0);
  EXPECT_EQ(value_of<double>("-7.5 // 2 + -7.5 % 2"), -3.5);
}

TEST(Numbers, TrueDivisionRoundsOnce) {
  EXPECT_EQ(value_of<double>("1 / 3"), 1.0 / 3);
  EXPECT_EQ(value_of<double>("(2 ** 53 + 1) / 3"), 3002399751580331.0);
  EXPECT_EQ(value_of<double>("(2 ** 100 + 2 ** 47 + 1) / -2 ** 100"), -std::nextafter(1.0, 2.0));
  EXPECT_TRUE(std::signbit(value_of<double>("0 / -1")));
}

TEST(Numbers, TheTypeFollowsPython) {
  EXPECT_EQ(value_of<std::int64_t>("True + True"), 2);
  EXPECT_EQ(value_of<std::int64_t>("~True - +True"), -3);
  EXPECT_TRUE(value_of<bool>("True & True"));
  EXPECT_EQ(value_of<double>("10 ** -2"), 0.01);
  EXPECT_EQ(value_of<double>("(1 + 2j).imag"), 2);
  EXPECT_NEAR(value_of<std::complex<double>>("(-4) ** 0.5").imag(), 2, 1e-15);
}

TEST(Numbers, ComparisonsAreExact) {
  EXPECT_TRUE(value_of<bool>("2 ** 53 + 1 > 2.0 ** 53"));
  EXPECT_TRUE(value_of<bool>("2 ** 53 + 1 != 2.0 ** 53"));
  EXPECT_TRUE(value_of<bool>("2 ** 126 - 1 + 2 ** 126 < 2.0 ** 127"));
  EXPECT_TRUE(value_of<bool>("1 + 0j == True"));
  EXPECT_FALSE(value_of<bool>("(np.nan <= 1) | (np.nan == np.nan) | (1j == 0)"));
}

TEST(Numbers, WhatPythonRefusesIsRefused) {
  EXPECT_EQ(refusal("1 + 1 / k", {{"k", 0}}), "evaluate: division by zero\n  1 + 1 / k\n        ^");
  for (auto const& [text, words] : std::initializer_list<std::pair<char const*, char const*>>{
           {"1 // 0", "division by zero"},
           {"1.0 % 0", "division by zero"},
           {"0 ** -1", "division by zero"},
           {"1 << -1", "the shift count -1 is negative"},
           {"1.5 & 1", "'&' is not defined for a float"},
           {"~1.5", "'~' is not defined for a float"},
           {"1j > 0", "'>' is not defined for a complex number"},
           {"1e308 ** 2", "too large for a float"},
           {"9 ** 9 ** 9", "more than 128 bits"},
           {"1 << 10 ** 30", "more than 128 bits"},
           {"(-2 ** 126 * 2) // -1", "more than 128 bits"},
           {"999999999999999999999999999999999999999999", "more than 128 bits"},
           {"2 ** 64", "the integer 18446744073709551616 is out of range for uint64"}}) {
    EXPECT_NE(refusal(text).find(words), std::string::npos) << refusal(text);
  }
}

}  // namespace
}  // namespace transom::test
