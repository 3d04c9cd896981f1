// A vendor's BLAS, started in one context.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "expr/lower/matmul.hpp"

namespace transom::gpu {

/// A matmul in a BLAS's terms. That is column-major, so it is asked for the transposed product, and sees each
/// row-major matrix as it is. Sizes and strides are in elements.
struct Gemm {
  struct Matrix {
    void* data;
    math::Type type;
    bool transposed;
    std::int64_t leading_dimension;
    std::int64_t batch_stride;
  };

  /// Of floats, of whose batch at most one axis is longer than 1.
  explicit Gemm(expr::Matmul const& matmul);

  math::Type sum_type;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  std::int64_t count;
  Matrix left{};
  Matrix right{};
  Matrix result{};
  /// The factors of the product and of the old result, in the type of the sums.
  math::Value one{};
  math::Value zero{};
};

/// Notices the variables that make a BLAS compute with less precision than a call asks for.
class PrecisionWatch {
 public:
  struct Variable {
    char const* name;
    math::Type lowers;  ///< And the complex type that has it as its parts.
  };

  /// Made before the library starts.
  explicit PrecisionWatch(std::vector<Variable> variables);

  /// Whether one of them is set for that type, or has been: the library need not read them again.
  [[nodiscard]] bool is_lowered(math::Type type) const;

 private:
  std::vector<Variable> variables_;
  mutable std::atomic<unsigned> lowered_types_ = 0;  ///< A bit for each.
};

class Blas {
 public:
  virtual ~Blas() = default;

  /// Queues it, or returns false if the library cannot do it, or not with the full precision. Many threads
  /// may call it at once.
  [[nodiscard]] virtual bool multiply(Gemm const& gemm, void* stream) const = 0;
};

}  // namespace transom::gpu
