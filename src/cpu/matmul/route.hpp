// Which kernel multiplies, and in what types: a pure choice, from the shape and the range of the values. A
// scan of an integer operand finds that range.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include "cpu/matmul/kernels.hpp"
#include "expr/lower/matmul.hpp"

namespace transom::cpu {

/// The first three are those of `MatmulKernels`.
enum class Method { direct, dots, packed, blas };

/// Tests fill one in by hand, and so take small matrices down every path.
struct MatmulTuning {
  int threads = 1;
  std::optional<Method> method = {};  ///< `blas` gives way to `packed` if it is absent or would not be exact.
  std::int64_t largest_block = std::int64_t{1} << 30;  ///< Along any axis. A BLAS may have 32-bit integers.
  std::int64_t thread_work = std::int64_t{1} << 20;    ///< What is worth waking a thread for: see `work_of`.
  std::int64_t shortest_part = 2048;                   ///< Of a sum that threads share.
};

/// The values of `a` are in [-2^a, 2^a), and likewise those of `b`.
struct ValueBits {
  int a;
  int b;
};

struct Abilities {
  bool vectors;
  bool blas;
  bool quads = false;
};

struct Route {
  Method method;
  Arithmetic arithmetic;
  math::Type factor;  ///< What the kernel reads.
  math::Type sum;     ///< What it writes.
  /// The most terms that a `sum` is sure to hold exactly, where that matters.
  std::int64_t exact_terms = std::numeric_limits<std::int64_t>::max();
};

/// Whether the fused sum of `a * b` is quicker. It is for types that these kernels must convert first, where
/// each converted element would be used only a few times.
bool is_better_as_sum(expr::Matmul const& matmul);

/// Whether to compute the output's transpose instead, as `b` transposed times `a` transposed.
bool is_better_transposed(expr::Matmul const& matmul);

/// Under `blas`, integers may yet go to `packed`.
Method choose_method(expr::Matmul const& matmul, MatmulTuning const& tuning);

/// Values of up to so many bits could take a cheaper route than their types promise. 0 if it is not worth
/// looking at them.
int bits_worth_finding(expr::Matmul const& matmul, Method method, MatmulTuning const& tuning);

/// `bits` matter only to integers.
Route choose_route(expr::Matmul const& matmul, Method method, ValueBits bits, Abilities abilities);

/// Every value of the type is in [-2^bits, 2^bits).
int bits_of_type(math::Type type);

/// The fewest such bits for all the matrices of an input, each of `rows` by `columns`. It stops looking once
/// it has seen more than `most`, and then answers for the type.
int bits_of_values(expr::Matmul const& matmul, expr::Matrices const& stack, std::int64_t rows,
                   std::int64_t columns, int most, int threads);

}  // namespace transom::cpu
