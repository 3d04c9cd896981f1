// Which kernel multiplies, and in what types. A pure choice, from the shape and the range of the values.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "cpu/product/kernels.hpp"
#include "expr/product.hpp"

namespace transom::cpu {

/// The first three are those of `ProductKernels`.
enum class Method { direct, dots, packed, blas };

/// Tests fill one in by hand, and so take small matrices down every path.
struct ProductTuning {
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
};

struct Route {
  Method method;
  Arithmetic arithmetic;
  portable::Type factor;  ///< What the kernel reads.
  portable::Type sum;     ///< What it writes.
  /// The most terms that a `sum` is sure to hold exactly, where that matters.
  std::int64_t exact_terms = std::numeric_limits<std::int64_t>::max();
};

/// Whether the fused sum of `a * b` is quicker. It is for types that these kernels must convert first, where
/// each converted element would be used only a few times.
bool is_better_as_sum(expr::Product const& product);

/// Whether to compute the output's transpose instead, as `b` transposed times `a` transposed.
bool is_better_transposed(expr::Product const& product);

/// Under `blas`, integers may yet go to `packed`.
Method choose_method(expr::Product const& product, ProductTuning const& tuning);

/// Values of up to so many bits could take a cheaper route than their types promise. 0 if it is not worth
/// looking at them.
int bits_worth_finding(expr::Product const& product, Method method, ProductTuning const& tuning);

/// `bits` matter only to integers.
Route choose_route(expr::Product const& product, Method method, ValueBits bits, Abilities abilities);

}  // namespace transom::cpu
