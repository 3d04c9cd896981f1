#pragma once

#include <cstdint>
#include <span>

#include "reference/estimate.hpp"

namespace transom::reference {

/// How a back end may add floats: as `sum` promises, or as a matmul does.
enum class Order { pairwise, any };

/// A sum of floats, in double precision or better.
struct FloatSum {
  std::complex<double> value;
  double terms;
  double magnitudes;   ///< Of the terms' finite parts, added up.
  double error_bound;  ///< Of the terms, added up.
};

/// What a back end that adds in `type` may make of it.
[[nodiscard]] Estimate bound_sum(FloatSum const& sum, Type type, Order order);

[[nodiscard]] Estimate cast_estimate(Type from, Type to, Estimate const& estimate);

/// One element of a reduction's result, in the making.
class Accumulator {
 public:
  Accumulator(Reduce reduction, Type type, Order order);

  void take(std::span<Estimate const> terms);
  [[nodiscard]] Estimate result() const;

 private:
  /// Keeps what each addition lost, which is as good as twice a double's precision (Knuth's TwoSum).
  struct WideSum {
    double high = 0;
    double low = 0;

    void add(double term);
    [[nodiscard]] double value() const;
  };

  [[nodiscard]] bool sums_floats() const { return op_ == Op::add && is_inexact(type_); }

  Op op_;
  Type type_;
  Order order_;
  Estimate running_;  ///< Of a sum of floats, only the error bound.
  WideSum real_;
  WideSum imag_;
  double finite_magnitudes_ = 0;
  std::int64_t count_ = 0;
};

}  // namespace transom::reference
