// Chooses how a GPU computes a matmul: by one of our own kernels, or by the vendor's BLAS.
#pragma once

#include <optional>
#include <vector>
#include "arch/architectures.hpp"
#include "expr/lower/matmul.hpp"
#include "gpu/matmul/planes.cuh"

namespace transom::gpu {

enum class MatmulMethod {
  sum,     ///< The reducing kernel, for a matrix times a vector.
  direct,  ///< A thread for each element.
  tiled,
  mma,  ///< This and the next multiply planes on the tensor cores.
  wgmma,
};

/// How residues take over a panel of a plan, in panels of their own.
struct ResiduePlan {
  expr::Panel panel;
  int cluster = 1;
  int moduli = 0;
  int most_pairs = kernels::Choice::always_residues;
  double microseconds = 0;
};

struct MatmulPlan {
  MatmulMethod method = MatmulMethod::sum;
  expr::Panel panel = {};  ///< What one launch takes.
  kernels::MatmulTile tile{};
  int cluster = 1;
  std::int64_t k_per_split = 0;
  std::int64_t k_splits = 1;  ///< If there are several, one panel has the whole output.
  double microseconds = 0;    ///< An estimate, for values of full range.
  std::optional<ResiduePlan> residues = {};
};

/// Where the parts of a plan's scratch begin, after the summaries.
struct MatmulScratch {
  std::int64_t partials;
  std::int64_t a_planes;
  std::int64_t b_planes;
  std::int64_t bytes;  ///< 0 if it needs none.
};

[[nodiscard]] inline bool uses_planes(MatmulMethod method) {
  return method == MatmulMethod::mma || method == MatmulMethod::wgmma;
}

/// The scratch that a matmul with a modulus needs at least: two blocks by two of each array for each small
/// modulus, and some to spare.
inline constexpr std::int64_t least_residue_scratch =
    std::int64_t{kernels::max_moduli + 1} * 3 * 4 * kernels::plane_block_bytes;

/// The magnitude that a product of two elements can have.
[[nodiscard]] double largest_term(expr::Matmul const& matmul);

/// What the portable kernels and the partial results add in.
[[nodiscard]] Type sum_type_of(expr::Matmul const& matmul);

[[nodiscard]] MatmulScratch scratch_of(expr::Matmul const& matmul, MatmulPlan const& plan);
/// Its partial results are the residues of the product.
[[nodiscard]] MatmulScratch scratch_of(expr::Matmul const& matmul, ResiduePlan const& plan);

/// What the tensor cores are given, with the small moduli as the parts of split-K.
[[nodiscard]] MatmulPlan tensor_plan(ResiduePlan const& plan, MatmulMethod method);

/// Nothing if the limit on scratch rules them out.
[[nodiscard]] std::optional<ResiduePlan> plan_residues(expr::Matmul const& matmul, MatmulPlan const& plan,
                                                       arch::GpuLimits const& gpu,
                                                       std::int64_t scratch_limit);

/// The tiles that the portable kernel has for a matmul.
[[nodiscard]] std::vector<kernels::MatmulTile> matmul_tiles(expr::Matmul const& matmul);

/// How many blocks of the portable kernel a multiprocessor has registers for.
[[nodiscard]] int resident_blocks(kernels::MatmulTile const& tile, Type sum);

/// Whether the matrices are smaller than any tile.
[[nodiscard]] bool is_tiny(expr::Matmul const& matmul);

/// Nothing if the GPU, the dtype or the limit on scratch rules the method out.
[[nodiscard]] std::optional<MatmulPlan> plan_matmul(expr::Matmul const& matmul, MatmulMethod method,
                                                    arch::GpuLimits const& gpu, std::int64_t scratch_limit);

/// By the quickest method that the GPU has.
[[nodiscard]] MatmulPlan plan_matmul(expr::Matmul const& matmul, arch::GpuLimits const& gpu,
                                     std::int64_t scratch_limit);

/// What one call of the vendor's BLAS takes. Nothing for integers, or if our own kernels are quicker: for a
/// vector, tiny matrices or many short calls.
std::optional<expr::Panel> plan_blas(expr::Matmul const& matmul);

}  // namespace transom::gpu
