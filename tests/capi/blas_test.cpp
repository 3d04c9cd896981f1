#include <gtest/gtest.h>

#include <complex>
#include <limits>
#include <vector>

#include "helpers.hpp"

namespace {

using Number = std::complex<float>;
constexpr transom_dtype c_complex64{TRANSOM_KIND_COMPLEX, 8};
constexpr transom_dtype c_float32{TRANSOM_KIND_REAL, 4};
constexpr float float_nan = std::numeric_limits<float>::quiet_NaN();

/// Stored so that op() of it is `rows` by `columns`, with padding. Small whole numbers keep products exact.
struct BlasMatrix {
  char order;
  char trans;
  int leading;
  std::vector<Number> data;

  BlasMatrix(char order_letter, char trans_letter, int rows, int columns, int padding)
      : order(order_letter), trans(trans_letter), leading((rows_are_dense() ? columns : rows) + padding) {
    for (int at = 0; at < leading * (rows_are_dense() ? rows : columns); ++at) {
      data.emplace_back(at % 101 - padding, at % 13 + padding);
    }
  }

  [[nodiscard]] bool rows_are_dense() const { return (order == 'R') == (trans == 'N' || trans == 'R'); }
  Number& stored(int row, int column) {
    return data[rows_are_dense() ? row * leading + column : column * leading + row];
  }
  Number op(int row, int column) {
    return trans == 'C' || trans == 'R' ? std::conj(stored(row, column)) : stored(row, column);
  }
};

constexpr std::array blas_factors{Number(0), Number(1), Number(2, -3)};

TEST(Blas, GeamEqualsItsDefinitionAndLeavesThePaddingAlone) {
  constexpr int m = 19;
  constexpr int n = 34;
  for (char const order : {'R', 'C'}) {
    for (int choice = 0; choice < 4 * 4 * 3 * 3; ++choice) {
      BlasMatrix a(order, "NTCR"[choice % 4], m, n, 1);
      BlasMatrix b(order, "NTCR"[choice / 4 % 4], m, n, 0);
      BlasMatrix c(order, 'N', m, n, 3);
      Number const alpha = blas_factors[choice / 16 % 3];
      Number const beta = blas_factors[choice / 48];
      BlasMatrix expected = c;
      for (int at = 0; at < m * n; ++at) {
        expected.stored(at / n, at % n) = alpha * a.op(at / n, at % n) + beta * b.op(at / n, at % n);
      }
      ASSERT_EQ(transom_geam(order, a.trans, b.trans, m, n, &alpha, a.data.data(), a.leading, &beta,
                             b.data.data(), b.leading, c.data.data(), c.leading, c_complex64, {}, nullptr),
                TRANSOM_OK)
          << transom_last_error();
      ASSERT_EQ(c.data, expected.data) << order << a.trans << b.trans << alpha << beta;
    }
  }
}

TEST(Blas, OmatcopyTakesTheShapeOfItsInputAndEverySpelling) {
  for (int choice = 0; choice < 2 * 4 * 3; ++choice) {
    int const order = choice % 2;
    int const trans = choice / 2 % 4;
    int const spelling = choice / 8;
    BlasMatrix a("RC"[order], "NTCR"[trans], 3, 5, 2);
    BlasMatrix b("RC"[order], 'N', 3, 5, 1);
    Number const alpha = blas_factors[(choice + 1) % 3];
    BlasMatrix expected = b;
    for (int at = 0; at < 15; ++at) expected.stored(at / 5, at % 5) = alpha * a.op(at / 5, at % 5);
    bool const transposes = a.trans == 'T' || a.trans == 'C';
    ASSERT_EQ(transom_omatcopy(std::array<int, 3>{a.order, "rc"[order], 101 + order}[spelling],
                               std::array<int, 3>{a.trans, "ntcr"[trans], 111 + trans}[spelling],
                               transposes ? 5 : 3, transposes ? 3 : 5, &alpha, a.data.data(), a.leading,
                               b.data.data(), b.leading, c_complex64, {}, nullptr),
              TRANSOM_OK)
        << transom_last_error();
    EXPECT_EQ(b.data, expected.data) << choice;
  }
}

TEST(Blas, AFactorOfZeroNeverReadsItsMatrix) {
  std::array const a{1.0F, 2.0F};
  std::array const nans{float_nan, float_nan};
  float const zero = -0.0F;
  float const three = 3;
  auto const geam = [&](float alpha, float const* first, float beta, float const* second) {
    std::array c = nans;
    EXPECT_EQ(transom_geam('R', 'N', 'N', 1, 2, &alpha, first, first ? 2 : 0, &beta, second, second ? 2 : 0,
                           c.data(), 2, c_float32, {}, nullptr),
              TRANSOM_OK)
        << transom_last_error();
    return c;
  };
  EXPECT_EQ(geam(three, a.data(), zero, nans.data()), (std::array{3.0F, 6.0F}));
  EXPECT_EQ(geam(three, a.data(), zero, nullptr), (std::array{3.0F, 6.0F}));
  EXPECT_EQ(geam(zero, nullptr, three, a.data()), (std::array{3.0F, 6.0F}));
  EXPECT_EQ(geam(zero, nullptr, zero, nullptr), (std::array{0.0F, 0.0F}));
}

TEST(Blas, AFactorOfOneCopiesBits) {
  std::array<std::uint32_t, 2> const signalling_and_infinite{0x7f800001, 0x7f800000};
  std::array<std::uint32_t, 2> b{};
  Number const one = 1;
  ASSERT_EQ(transom_omatcopy('C', 'T', 1, 1, &one, signalling_and_infinite.data(), 1, b.data(), 1,
                             c_complex64, {}, nullptr),
            TRANSOM_OK);
  EXPECT_EQ(b, signalling_and_infinite);
}

TEST(Blas, WorksInPlace) {
  std::int32_t const one = 1;
  std::int32_t const minus_two = -2;
  Six a{0, 1, 2, 3, 4, 5};
  ASSERT_EQ(transom_omatcopy('R', 'T', 2, 3, &minus_two, a.data(), 3, a.data(), 2, c_int32, {}, nullptr),
            TRANSOM_OK);
  EXPECT_EQ(a, (Six{0, -6, -2, -8, -4, -10}));
  a = {0, 1, 2, 3, 4, 5};
  ASSERT_EQ(transom_geam('C', 'N', 'T', 2, 2, &one, a.data(), 2, &one, a.data(), 2, a.data(), 2, c_int32, {},
                         nullptr),
            TRANSOM_OK);
  EXPECT_EQ(a, (Six{0, 3, 3, 6, 4, 5}));
}

TEST(Blas, FactorsAreElementsOfTheDtype) {
  auto const scaled = []<class T>(transom_dtype dtype, T alpha, T a) {
    T b{1};
    EXPECT_EQ(transom_omatcopy('R', 'C', 1, 1, &alpha, &a, 1, &b, 1, dtype, {}, nullptr), TRANSOM_OK)
        << transom_last_error();
    return b;
  };
  EXPECT_EQ(scaled({TRANSOM_KIND_BOOLEAN, 1}, false, true), false);
  EXPECT_EQ(scaled({TRANSOM_KIND_SIGNED_INTEGER, 1}, std::int8_t{-100}, std::int8_t{2}), 56);
  EXPECT_EQ(scaled({TRANSOM_KIND_UNSIGNED_INTEGER, 8}, ~0ULL, 2ULL), ~1ULL);
  EXPECT_EQ(scaled({TRANSOM_KIND_REAL, 2}, std::uint16_t{0x4000}, std::uint16_t{0x4200}), 0x4600);    // 2 * 3
  EXPECT_EQ(scaled({TRANSOM_KIND_BFLOAT, 2}, std::uint16_t{0x4000}, std::uint16_t{0x4040}), 0x40c0);  // 2 * 3
  EXPECT_EQ(scaled({TRANSOM_KIND_REAL, 8}, 0.1, 3.0), 0.1 * 3.0);
}

TEST(Blas, NamesTheBadArgumentAndWritesNothing) {
  std::int32_t const one = 1;
  Six const a{1, 2, 3, 4, 5, 6};
  Six c{};
  auto const geam = [&](int order, int transb, int m, int lda, int ldb, int ldc) {
    return outcome(transom_geam(order, 'N', transb, m, 3, &one, a.data(), lda, &one, a.data(), ldb, c.data(),
                                ldc, c_int32, {}, nullptr));
  };
  EXPECT_EQ(geam('R', 'T', 2, 2, 2, 3),
            "1: geam: lda is 2, but a row-major matrix of 2 x 3 needs at least 3");
  EXPECT_EQ(geam('C', 'T', 2, 2, 2, 2),
            "1: geam: ldb is 2, but a column-major matrix of 3 x 2 needs at least 3");
  EXPECT_EQ(geam('C', 'N', 2, 2, 2, -2),
            "1: geam: ldc is -2, but a column-major matrix of 2 x 3 needs at least 2");
  EXPECT_EQ(geam('R', 'N', -1, 3, 3, 3), "1: geam: m is -1, which is negative");
  EXPECT_EQ(geam(0, 'N', 2, 3, 3, 3),
            "1: geam: order is 0, but must be one of the letters RC, or CBLAS's constant for it");
  EXPECT_EQ(geam('R', 'H', 2, 3, 3, 3),
            "1: geam: transb is 72 ('H'), but must be one of the letters NTCR, or CBLAS's constant for it");

  auto const omatcopy = [&](void const* alpha, void const* from, transom_dtype dtype) {
    return outcome(transom_omatcopy('R', 'N', 2, 3, alpha, from, 3, c.data(), 3, dtype, {}, nullptr));
  };
  EXPECT_EQ(omatcopy(nullptr, a.data(), c_int32), "1: omatcopy: alpha is null");
  EXPECT_EQ(omatcopy(&one, nullptr, c_int32), "1: omatcopy: a is null");
  EXPECT_EQ(omatcopy(&one, a.data(), {TRANSOM_KIND_OPAQUE, 4}),
            "1: omatcopy: the dtype is opaque4, which is not a number");
  EXPECT_EQ(c, Six{});
}

TEST(Blas, AnEmptyMatrixNeedsNoMemoryButDoesNeedItsDevice) {
  float const two = 2;
  EXPECT_EQ(transom_omatcopy('C', 'T', 0, 5, &two, nullptr, 0, nullptr, 5, c_float32, {}, nullptr),
            TRANSOM_OK);
  EXPECT_EQ(transom_omatcopy('C', 'T', 0, 5, &two, nullptr, 0, nullptr, 5, c_float32,
                             {TRANSOM_DEVICE_CUDA, 999}, nullptr),
            TRANSOM_DEVICE_UNAVAILABLE);
}

}  // namespace
