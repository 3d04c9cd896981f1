// A matrix of any layout times 32 vectors, which is all the arithmetic that checking a large matmul takes.
// It shares nothing with the kernels that it checks.
//
// `T` is what is computed in: `std::uint32_t` or `std::uint64_t` for integers no wider, `double` for real
// floats and `std::complex<double>` for any.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "expr/lower/matmul.hpp"

namespace transom::reference {

inline constexpr std::int64_t vector_count = 32;

/// Element `i` of each of the vectors.
template <class T>
struct alignas(64) Lanes : std::array<T, vector_count> {};

template <class T>
using Vectors = std::vector<Lanes<T>>;

struct Matrix {
  std::byte const* data;
  math::Type type;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;

  [[nodiscard]] std::byte const* at(std::int64_t row, std::int64_t column) const {
    return data + row * row_stride + column * column_stride;
  }
  [[nodiscard]] Matrix transposed() const { return {data, type, columns, rows, column_stride, row_stride}; }
  /// At most `count` rows, from the `first`.
  [[nodiscard]] Matrix band(std::int64_t first, std::int64_t count) const {
    return {at(first, 0), type, std::min(count, rows - first), columns, row_stride, column_stride};
  }
};

/// How many rows to hand to a thread at once.
inline constexpr std::int64_t band_rows = 128;

/// `matrix @ vectors`.
template <class T>
[[nodiscard]] Vectors<T> times_vectors(Matrix const& matrix, Vectors<T> const& vectors);

/// `matrix @ other[rows].T`, for up to `vector_count` rows.
template <class T>
[[nodiscard]] Vectors<T> times_rows(Matrix const& matrix, Matrix const& other,
                                    std::span<std::int64_t const> rows);

/// The Euclidean length of each row of floats, with `special` in place of an infinity or a NaN.
[[nodiscard]] std::vector<double> row_norms(Matrix const& matrix, double special, int threads);

}  // namespace transom::reference
