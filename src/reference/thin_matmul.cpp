#include "reference/thin_matmul.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "cpu/threads/thread_pool.hpp"
#include "math/cast.hpp"

// The loader picks among the clones before a sanitizer has started, which it may not survive.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__SANITIZE_ADDRESS__)
#define TRANSOM_WIDEST_VECTORS [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define TRANSOM_WIDEST_VECTORS
#endif

namespace transom::reference {
namespace {

using WideComplex = std::complex<double>;

template <class T, class From>
T widened(std::byte const* place) {
  From element;
  std::memcpy(&element, place, sizeof element);
  if constexpr (math::is_complex(math::type_of<From>)) {
    return {element.real, element.imag};
  } else if constexpr (math::Half<From>) {
    return math::scalar::cast<float>(element);
  } else {
    return static_cast<T>(element);
  }
}

template <class T, class From>
void widen_run(std::byte const* from, std::int64_t stride, std::int64_t count, T* __restrict to) {
  if (stride == sizeof(From)) {
    for (std::int64_t at = 0; at < count; ++at) to[at] = widened<T, From>(from + at * sizeof(From));
  } else {
    for (std::int64_t at = 0; at < count; ++at) to[at] = widened<T, From>(from + at * stride);
  }
}

template <class T, math::Type first, math::Type... rest>
auto widener_among(math::Type type) {
  if (type == first) return &widen_run<T, math::Scalar<first>>;
  if constexpr (sizeof...(rest) > 0) return widener_among<T, rest...>(type);
  throw std::logic_error("verify: a product mixes kinds of number");
}

template <class T>
auto widener(math::Type type) {
  using enum math::Type;
  if constexpr (std::is_integral_v<T>) {
    return widener_among<T, int8, int16, int32, int64, uint8, uint16, uint32, uint64>(type);
  } else if constexpr (std::is_floating_point_v<T>) {
    return widener_among<T, float16, bfloat16, float32, float64>(type);
  } else {
    return widener_among<T, complex64, complex128>(type);
  }
}

/// Some columns of a band, widened. They keep the order that they had in memory.
template <class T>
struct Strip {
  /// As many as let the vectors' elements stay in the first-level cache.
  static constexpr std::int64_t most_columns = (32 << 10) / sizeof(Lanes<T>);

  std::vector<T> elements;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_step = 0;
  std::int64_t column_step = 0;

  void load(Matrix const& band, std::int64_t first_column) {
    Matrix const part = band.transposed().band(first_column, most_columns).transposed();
    bool const by_rows =
        part.rows == 1 || (part.columns > 1 && std::abs(part.column_stride) <= std::abs(part.row_stride));
    Matrix const runs = by_rows ? part : part.transposed();
    std::int64_t const step = runs.columns + 8;  // A power of 2 would put a column in one set of the cache.
    elements.resize(runs.rows * step);
    auto const widen = widener<T>(runs.type);
    for (std::int64_t run = 0; run < runs.rows; ++run)
      widen(runs.at(run, 0), runs.column_stride, runs.columns, &elements[run * step]);
    rows = part.rows;
    columns = part.columns;
    row_step = by_rows ? step : 1;
    column_step = by_rows ? 1 : step;
  }

  [[nodiscard]] T at(std::int64_t row, std::int64_t column) const {
    return elements[row * row_step + column * column_step];
  }
};

template <class T>
[[gnu::always_inline]] inline void add_strip_inline(Strip<T> const& strip, Lanes<T> const* vectors,
                                                    Lanes<T>* sums) {
  for (std::int64_t row = 0; row < strip.rows; ++row) {
    Lanes<T> sum = sums[row];
    for (std::int64_t column = 0; column < strip.columns; ++column) {
      T const x = strip.at(row, column);
      for (std::int64_t lane = 0; lane < vector_count; ++lane) {
        T const y = vectors[column][lane];
        if constexpr (std::is_same_v<T, WideComplex>) {
          // `*` would call a function that mends NaNs.
          sum[lane] +=
              T(x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real());
        } else {
          sum[lane] += x * y;
        }
      }
    }
    sums[row] = sum;
  }
}

// Clang cannot clone a template.
#define TRANSOM_ADD_STRIP(T)                                                                              \
  TRANSOM_WIDEST_VECTORS void add_strip(Strip<T> const& strip, Lanes<T> const* vectors, Lanes<T>* sums) { \
    add_strip_inline(strip, vectors, sums);                                                               \
  }
TRANSOM_ADD_STRIP(std::uint32_t)
TRANSOM_ADD_STRIP(std::uint64_t)
TRANSOM_ADD_STRIP(double)
void add_strip(Strip<WideComplex> const& strip, Lanes<WideComplex> const* vectors, Lanes<WideComplex>* sums) {
  add_strip_inline(strip, vectors, sums);
}

/// `vectors_at(first, count)` points to those elements of the vectors.
template <class T, class Source>
Vectors<T> times(Matrix const& matrix, Source const& vectors_at) {
  Vectors<T> sums(matrix.rows);
  Strip<T> strip;
  for (std::int64_t first = 0; first < matrix.columns; first += strip.columns) {
    strip.load(matrix, first);
    add_strip(strip, vectors_at(first, strip.columns), sums.data());
  }
  return sums;
}

template <class T>
void band_norms(Matrix const& band, double special, double* norms) {
  // Its range holds the square of any double.
  std::vector<long double> sums(band.rows);
  auto const square = [=](double part) {
    long double const wide = std::isfinite(part) ? part : special;
    return wide * wide;
  };
  Strip<T> strip;
  for (std::int64_t first = 0; first < band.columns; first += strip.columns) {
    strip.load(band, first);
    for (std::int64_t row = 0; row < band.rows; ++row) {
      long double sum = 0;
      for (std::int64_t column = 0; column < strip.columns; ++column) {
        sum += square(std::real(strip.at(row, column)));
        if constexpr (std::is_same_v<T, WideComplex>) sum += square(strip.at(row, column).imag());
      }
      sums[row] += sum;
    }
  }
  for (long double const sum : sums) *norms++ = static_cast<double>(std::sqrt(sum));
}

}  // namespace

template <class T>
Vectors<T> times_vectors(Matrix const& matrix, Vectors<T> const& vectors) {
  return times<T>(matrix, [&](std::int64_t first, std::int64_t) { return &vectors[first]; });
}

template <class T>
Vectors<T> times_rows(Matrix const& matrix, Matrix const& other, std::span<std::int64_t const> rows) {
  std::vector<T> run(std::min(matrix.columns, Strip<T>::most_columns));
  Vectors<T> vectors(run.size());
  auto const widen = widener<T>(other.type);
  return times<T>(matrix, [&](std::int64_t first, std::int64_t count) {
    for (std::size_t lane = 0; lane < rows.size(); ++lane) {
      widen(other.at(rows[lane], first), other.column_stride, count, run.data());
      for (std::int64_t at = 0; at < count; ++at) vectors[at][lane] = run[at];
    }
    return vectors.data();
  });
}

std::vector<double> row_norms(Matrix const& matrix, double special, int threads) {
  std::vector<double> norms(matrix.rows);
  auto const measure = math::is_complex(matrix.type) ? band_norms<WideComplex> : band_norms<double>;
  cpu::parallel_for(cpu::divide_up(matrix.rows, band_rows), threads, [&](std::int64_t index) {
    measure(matrix.band(index * band_rows, band_rows), special, &norms[index * band_rows]);
  });
  return norms;
}

#define TRANSOM_THIN_PRODUCTS(T)                                       \
  template Vectors<T> times_vectors(Matrix const&, Vectors<T> const&); \
  template Vectors<T> times_rows<T>(Matrix const&, Matrix const&, std::span<std::int64_t const>);
TRANSOM_THIN_PRODUCTS(std::uint32_t)
TRANSOM_THIN_PRODUCTS(std::uint64_t)
TRANSOM_THIN_PRODUCTS(double)
TRANSOM_THIN_PRODUCTS(std::complex<double>)

}  // namespace transom::reference
