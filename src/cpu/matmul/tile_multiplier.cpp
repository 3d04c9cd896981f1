#include "cpu/matmul/tile_multiplier.hpp"

#include "cpu/tile/workspace.hpp"
#include "math/value.hpp"

namespace transom::cpu {
namespace {

MatrixBlock staged_like(MatrixBlock const& block, Staging const& staging, std::byte* memory) {
  return {memory, block.rows, block.columns, staging.row_stride, staging.column_stride};
}

MatrixBlock staged_copy_of(MatrixBlock const& block, Staging const& staging, std::byte* memory,
                           Converter const& convert) {
  if (staging.bytes == 0) return block;
  MatrixBlock const staged = staged_like(block, staging, memory);
  convert(staged, block);
  return staged;
}

/// A complex block with contiguous rows, read as reals.
MatrixBlock as_parts(MatrixBlock const& block, Type type) {
  return {block.data, block.rows, 2 * block.columns, block.row_stride, size_of(type) / 2};
}

BlockMatmul kernel_for(Method method, MatmulKernels const& kernels) {
  return method == Method::direct ? kernels.direct : method == Method::dots ? kernels.dots : kernels.packed;
}

}  // namespace

TileMultiplier::TileMultiplier(expr::Matmul const& matmul, Route const& route, Blocking const& plan,
                               BlasCalls const* blas)
    : route_(route),
      plan_(plan),
      blas_(blas),
      kernels_(matmul_kernels(route.arithmetic)),
      kernel_(kernel_for(route.method, kernels_)),
      is_one_call_(route.method != Method::blas && plan.thread_bytes() == 0 &&
                   plan.block_terms == plan.part_terms) {
  if (plan.a.bytes > 0) convert_a_ = Converter(matmul.a.type, route.factor);
  if (plan.b.bytes > 0) convert_b_ = Converter(matmul.b.type, route.factor);
  if (plan.sums.bytes > 0) convert_sums_ = Converter(route.sum, plan.part_type);
}

MatrixBlock TileMultiplier::ready_b(MatrixBlock b, std::byte* stage, std::byte* panels) const {
  if (plan_.expands) {
    MatrixBlock const squares = {stage, 2 * b.rows, 2 * b.columns, plan_.b.row_stride, plan_.b.column_stride};
    expand_complex(squares, b, route_.factor);
    b = squares;
  } else {
    b = staged_copy_of(b, plan_.b, stage, convert_b_);
  }
  return route_.method == Method::packed ? kernels_.pack(panels, b) : b;
}

void TileMultiplier::call_kernel(MatrixBlock const& sums, MatrixBlock const& a, MatrixBlock const& b,
                                 bool add) const {
  if (route_.method == Method::blas) return blas_->multiply(route_.factor, sums, a, b, add);
  if (plan_.expands) return kernel_(as_parts(sums, route_.sum), as_parts(a, route_.factor), b, add);
  kernel_(sums, a, b, add);
}

void TileMultiplier::multiply_blocks(MatrixBlock const& out, MatrixBlock const& a, MatrixBlock const& b,
                                     std::byte* memory) const {
  Arena arena(memory);
  std::byte* const a_stage = arena.take(plan_.a.bytes);
  std::byte* const b_stage = arena.take(plan_.b.bytes);
  std::byte* const panels = arena.take(plan_.panel_bytes);
  MatrixBlock const sums_stage = staged_like(out, plan_.sums, arena.take(plan_.sums.bytes));

  std::int64_t const terms = plan_.block_terms;
  std::int64_t waiting = 0;  // Terms whose sums are staged and not yet in the output.
  for (std::int64_t term = 0; term < a.columns; term += terms) {
    bool const delivers = waiting + terms == plan_.staged_terms || term + terms >= a.columns;
    MatrixBlock const a_block = staged_copy_of(a.part(0, term, a.rows, terms), plan_.a, a_stage, convert_a_);
    for (std::int64_t column = 0; column < out.columns; column += plan_.block_columns) {
      MatrixBlock const b_block = ready_b(b.part(term, column, terms, plan_.block_columns), b_stage, panels);
      for (std::int64_t row = 0; row < out.rows; row += plan_.band_rows) {
        MatrixBlock const a_band = a_block.part(row, 0, plan_.band_rows, terms);
        MatrixBlock const band = out.part(row, column, plan_.band_rows, plan_.block_columns);
        if (plan_.sums.bytes == 0) {
          call_kernel(band, a_band, b_block, term > 0);
          continue;
        }
        MatrixBlock const sums =
            staged_like(band, plan_.sums, plan_.keeps_sums() ? sums_stage.at(row, column) : sums_stage.data);
        call_kernel(sums, a_band, b_block, waiting > 0);
        if (delivers) convert_sums_(band, sums, term > waiting);
      }
    }
    waiting = delivers ? 0 : waiting + terms;
  }
}

}  // namespace transom::cpu
