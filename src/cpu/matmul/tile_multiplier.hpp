// Follows a `Blocking` for one tile of the output.
#pragma once

#include "cpu/matmul/blas.hpp"
#include "cpu/matmul/blocking.hpp"
#include "cpu/matmul/convert.hpp"

namespace transom::cpu {

/// All threads share one, and each brings its own memory.
class TileMultiplier {
 public:
  /// `blas` is needed only if the route is through it.
  TileMultiplier(expr::Matmul const& matmul, Route const& route, Blocking const& plan, BlasCalls const* blas);

  /// Sets `out` to `a` times `b`. `memory` has the plan's `thread_bytes`, and starts on a cache line.
  void operator()(MatrixBlock const& out, MatrixBlock const& a, MatrixBlock const& b,
                  std::byte* memory) const {
    if (is_one_call_) return kernel_(out, a, b, false);
    multiply_blocks(out, a, b, memory);
  }

 private:
  void multiply_blocks(MatrixBlock const& out, MatrixBlock const& a, MatrixBlock const& b,
                       std::byte* memory) const;
  [[nodiscard]] MatrixBlock ready_b(MatrixBlock b, std::byte* stage, std::byte* panels) const;
  void call_kernel(MatrixBlock const& sums, MatrixBlock const& a, MatrixBlock const& b, bool add) const;

  Route const& route_;
  Blocking const& plan_;
  BlasCalls const* blas_;
  MatmulKernels kernels_;
  BlockMatmul kernel_;
  bool is_one_call_;  ///< In a batch of tiny matrices, anything more would take longer than the kernel.
  Converter convert_a_;
  Converter convert_b_;
  Converter convert_sums_;
};

}  // namespace transom::cpu
