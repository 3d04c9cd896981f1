#include "reference/freivalds.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>
#include <numeric>
#include <random>

#include "cpu/threads/thread_pool.hpp"
#include "math/value.hpp"
#include "reference/matmul_bound.hpp"
#include "transom/threads.hpp"

namespace transom::reference {
namespace {

/// Computing this many rows costs no more than picking some would.
constexpr std::int64_t few_rows = 3 * vector_count;

/// One of a batch.
struct SingleMatmul {
  Matrix out;
  Factor a;
  Factor b;
};

SingleMatmul single_matmul(expr::Matmul const& matmul, OperandErrorBounds const& error_bounds,
                           std::int64_t index) {
  auto const matrix = [&](expr::Matrices const& stack, std::int64_t rows, std::int64_t columns) {
    return Matrix{matmul.matrix(stack, index), stack.type, rows, columns, stack.row_stride,
                  stack.column_stride};
  };
  auto const& [batch, m, n, k, out, a, b, modulo] = matmul;
  return {matrix(out, m, n),
          {matrix(a, m, k), error_bounds.a ? std::optional(matrix(*error_bounds.a, m, k)) : std::nullopt},
          {matrix(b, k, n), error_bounds.b ? std::optional(matrix(*error_bounds.b, k, n)) : std::nullopt}};
}

/// Calls `body(index, threads)` for each matmul of the batch. Threads share the batch, or else each matmul.
template <class Body>
void for_each_of_batch(expr::Matmul const& matmul, Body const& body) {
  int const threads = num_threads();
  std::int64_t const size = matmul.batch_size();
  std::int64_t const parts = size < threads ? 1 : std::min<std::int64_t>(size, 16 * threads);
  cpu::parallel_for(parts, threads, [&](std::int64_t part) {
    auto const [begin, end] = cpu::part_of(size, part, parts);
    for (std::int64_t index = begin; index < end; ++index) body(index, parts == 1 ? threads : 1);
  });
}

/// Calls `body(first)` for each band of `rows` rows.
template <class Body>
void for_each_band(std::int64_t rows, int threads, Body const& body) {
  cpu::parallel_for(cpu::divide_up(rows, band_rows), threads,
                    [&](std::int64_t band) { body(band * band_rows); });
}

Value value_at(std::byte const* place, Type type) {
  Value value{};
  std::memcpy(&value, place, math::size_of(type));
  return value;
}

class SharedFindings {
 public:
  void add(Findings const& found) {
    if (found.wrong == 0 && found.undecided == 0) return;
    std::scoped_lock const lock(mutex_);
    Findings const earlier = total_;
    if (earlier.wrong == 0) total_ = found;
    total_.wrong = earlier.wrong + found.wrong;
    total_.undecided = earlier.undecided + found.undecided;
    any_wrong_ = total_.wrong > 0;
  }

  [[nodiscard]] bool any_wrong() const { return any_wrong_; }
  [[nodiscard]] Findings const& total() const { return total_; }

 private:
  std::mutex mutex_;
  Findings total_;
  std::atomic<bool> any_wrong_ = false;
};

/// Any integers, or else signs.
template <class T>
Vectors<T> random_vectors(std::int64_t length) {
  std::random_device entropy;
  std::seed_seq seeds{entropy(), entropy(), entropy(), entropy()};
  std::mt19937_64 random(seeds);
  Vectors<T> vectors(length);
  for (Lanes<T>& lanes : vectors) {
    for (T& lane : lanes) {
      if constexpr (std::is_integral_v<T>) {
        lane = static_cast<T>(random());
      } else {
        lane = random() % 2 == 0 ? 1 : -1;
      }
    }
  }
  return vectors;
}

template <class T>
class MatmulCheck {
 public:
  MatmulCheck(SingleMatmul const& matmul, int threads)
      : out_(matmul.out),
        a_(matmul.a.values),
        b_(matmul.b.values),
        threads_(threads),
        bound_(matmul.a, matmul.b, out_.type, threads) {}

  /// With no vectors, every row is judged.
  void run(Vectors<T> const& vectors, SharedFindings& findings) const {
    std::vector<std::int64_t> rows(out_.rows);
    std::iota(rows.begin(), rows.end(), 0);
    if (!vectors.empty()) keep_suspects(rows, discrepancies(vectors));
    for (std::span left(rows); !left.empty() && !findings.any_wrong();) {
      auto const some = left.first(std::min<std::size_t>(left.size(), vector_count));
      for_each_band(out_.columns, threads_, [&](std::int64_t first) { findings.add(judge(some, first)); });
      left = left.subspan(some.size());
    }
  }

 private:
  static constexpr bool is_exact = std::is_integral_v<T>;

  /// For each row; above 1 if rounding cannot explain it.
  [[nodiscard]] std::vector<double> discrepancies(Vectors<T> vectors) const {
    if constexpr (!is_exact) {
      // A large column would hide the errors in a small one.
      for (std::int64_t column = 0; column < out_.columns; ++column) {
        for (T& lane : vectors[column])
          lane /= std::max(bound_.column_length(column), std::numeric_limits<double>::min());
      }
    }
    Vectors<T> inner(b_.rows);
    for_each_band(b_.rows, threads_, [&](std::int64_t first) {
      std::ranges::copy(times_vectors<T>(b_.band(first, band_rows), vectors), &inner[first]);
    });
    std::vector<double> found(out_.rows);
    for_each_band(out_.rows, threads_, [&](std::int64_t first) {
      auto const expected = times_vectors<T>(a_.band(first, band_rows), inner);
      auto const actual = times_vectors<T>(out_.band(first, band_rows), vectors);
      for (std::int64_t at = 0; at < std::ssize(actual); ++at)
        found[first + at] = discrepancy(first + at, actual[at], expected[at]);
    });
    return found;
  }

  [[nodiscard]] double discrepancy(std::int64_t row, Lanes<T> const& actual, Lanes<T> const& expected) const {
    if constexpr (is_exact) {
      T differing = 0;
      for (std::int64_t lane = 0; lane < vector_count; ++lane) differing |= actual[lane] ^ expected[lane];
      return differing << 8 * (sizeof(T) - math::size_of(out_.type)) == 0 ? 0 : unbounded;
    } else {
      double distances = 0;
      for (std::int64_t lane = 0; lane < vector_count; ++lane)
        distances += std::abs(actual[lane] - expected[lane]);
      if (distances == 0) return 0;
      // With random signs, the errors of a row's elements add up as the root of their number.
      double const explained = bound_.relative_error() * bound_.row_length(row) * std::sqrt(out_.columns);
      double const ratio = distances / vector_count / explained;
      return std::isnan(ratio) ? unbounded : ratio;
    }
  }

  /// The worst come first.
  static void keep_suspects(std::vector<std::int64_t>& rows, std::vector<double> const& discrepancies) {
    std::erase_if(rows, [&](std::int64_t row) { return discrepancies[row] == 0; });
    std::ranges::sort(rows, {}, [&](std::int64_t row) { return std::pair(-discrepancies[row], row); });
    auto const unexplained = std::ranges::count_if(discrepancies, [](double ratio) { return ratio > 1; });
    rows.resize(std::min<std::int64_t>(std::ssize(rows), unexplained + vector_count));
  }

  /// The elements of `rows` in one band of columns.
  [[nodiscard]] Findings judge(std::span<std::int64_t const> rows, std::int64_t first_column) const {
    auto const sums = times_rows<T>(b_.transposed().band(first_column, band_rows), a_, rows);
    Findings found;
    for (std::size_t lane = 0; lane < rows.size(); ++lane) {
      for (std::int64_t at = 0; at < std::ssize(sums); ++at) {
        using Sum = std::conditional_t<is_exact, std::uint64_t, std::complex<double>>;
        Estimate const expected = bound_.around_sum(rows[lane], first_column + at, Sum{sums[at][lane]});
        std::byte const* const place = out_.at(rows[lane], first_column + at);
        found.undecided += expected.error_bound == unbounded;
        Value const actual = value_at(place, out_.type);
        if (admits(expected, out_.type, actual) || found.wrong++ > 0) continue;
        found = {found.wrong, found.undecided, place, actual, expected};
      }
    }
    return found;
  }

  Matrix out_;
  Matrix a_;
  Matrix b_;
  int threads_;
  MatmulBound bound_;
};

template <class T>
Findings check_matmul_in(expr::Matmul const& matmul, OperandErrorBounds const& error_bounds) {
  // A tall and narrow result is a few rows of its transpose.
  bool const transpose = matmul.n < matmul.m && matmul.n <= few_rows;
  bool const judge_all = transpose || matmul.m <= few_rows;
  auto const vectors = judge_all ? Vectors<T>() : random_vectors<T>(matmul.n);
  SharedFindings findings;
  for_each_of_batch(matmul, [&](std::int64_t index, int threads) {
    if (findings.any_wrong()) return;
    SingleMatmul one = single_matmul(matmul, error_bounds, index);
    if (transpose) one = {one.out.transposed(), one.b.transposed(), one.a.transposed()};
    MatmulCheck<T>(one, threads).run(vectors, findings);
  });
  return findings.total();
}

}  // namespace

Findings check_matmul(expr::Matmul const& matmul, OperandErrorBounds const& error_bounds) {
  Type const type = matmul.out.type;
  if (math::is_complex(type)) return check_matmul_in<std::complex<double>>(matmul, error_bounds);
  if (math::is_float(type)) return check_matmul_in<double>(matmul, error_bounds);
  if (math::size_of(type) == 8) return check_matmul_in<std::uint64_t>(matmul, error_bounds);
  return check_matmul_in<std::uint32_t>(matmul, error_bounds);
}

void find_error_bounds(expr::Matmul const& matmul, OperandErrorBounds const& error_bounds,
                       expr::Matrices const& out) {
  for_each_of_batch(matmul, [&](std::int64_t index, int threads) {
    SingleMatmul const one = single_matmul(matmul, error_bounds, index);
    MatmulBound const bound(one.a, one.b, one.out.type, threads);
    cpu::parallel_for(matmul.m, threads, [&](std::int64_t row) {
      std::byte* const start = matmul.matrix(out, index) + row * out.row_stride;
      for (std::int64_t column = 0; column < matmul.n; ++column) {
        double const error_bound =
            bound.error_bound_between(row, column, value_at(one.out.at(row, column), one.out.type));
        std::memcpy(start + column * out.column_stride, &error_bound, sizeof error_bound);
      }
    });
  });
}

}  // namespace transom::reference
