// The source of a matmul's kernels, and their calls.
#include <fmt/format.h>

#include "core/dtypes.hpp"
#include "gpu/matmul/launches.hpp"
#include "math/value.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

char const* scheme_name(Scheme scheme) { return scheme == Scheme::limbs ? "limbs" : "residues"; }
char const* policies_of(Scheme scheme) { return scheme == Scheme::limbs ? "ByLimbs" : "ByResidues"; }

}  // namespace

std::string kernel_source(PortableLaunch const& work) {
  auto const& [a, b, sum, out] = work.types;
  std::string const start =
      fmt::format(R"(#include "gpu/matmul/{}_matmul.cuh"
#include "gpu/matmul/arithmetic.cuh"
using namespace transom::kernels;

__device__ constexpr MatmulTypes types{{.a = Type::{}, .b = Type::{}, .sum = Type::{}, .out = Type::{}}};
)",
                  work.tile ? "tiled" : "direct", name_of(a), name_of(b), name_of(sum), name_of(out));
  if (!work.tile) {
    return start + fmt::format(R"(
TRANSOM_KERNEL(transom_direct_matmul_{}, matmul_threads, 4, MatmulArguments) {{
  direct_matmul<types, MatmulArithmetic<types>>(arguments);
}}
)",
                               transom::to_string(out));
  }
  kernels::MatmulTile const& tile = *work.tile;
  return start + fmt::format(R"(__device__ constexpr MatmulTile tile{{.rows = {}, .columns = {}, .depth = {},
  .thread_rows = {}, .thread_columns = {}, .a_along_k = {}, .b_along_k = {}, .out_in_runs = {}}};

TRANSOM_KERNEL(transom_tiled_matmul_{}, matmul_threads, {}, MatmulArguments) {{
  TRANSOM_SHARED(shared, shared_bytes(tile, size_of(types.sum)));
  tiled_matmul<types, tile, MatmulArithmetic<types>>(arguments, shared);
}}
)",
                             tile.rows, tile.columns, tile.depth, tile.thread_rows, tile.thread_columns,
                             tile.a_along_k, tile.b_along_k, tile.out_in_runs, transom::to_string(out),
                             resident_blocks(tile, sum));
}

std::string kernel_source(SplitLaunch const& work) {
  return fmt::format(R"(#include "gpu/matmul/by_{4}.cuh"
using namespace transom::kernels;

__device__ constexpr Split split{{.word = {0}, .along_k = {1}, .vector = {2}}};

TRANSOM_KERNEL(transom_split_{4}_b{3}, matmul_threads, 3, SplitArguments) {{
  split_planes<split, {5}>(arguments);
}}
)",
                     work.split.word, work.split.along_k, work.split.vector, 8 * work.split.word,
                     scheme_name(work.scheme), policies_of(work.scheme));
}

std::string kernel_source(TensorLaunch const& work) {
  auto const& [a, b, result_bytes, out_word, in_pairs, cluster] = work.shape;
  bool const hopper = work.method == MatmulMethod::wgmma;
  return fmt::format(
      R"(#include "gpu/matmul/by_{12}.cuh"
#include "gpu/matmul/{0}_matmul.cuh"
using namespace transom::kernels;

__device__ constexpr TensorShape shape{{
  .a = {{.bytes = {1}, .is_signed = {2}}}, .b = {{.bytes = {3}, .is_signed = {4}}},
  .result_bytes = {5}, .out_word = {6}, .in_pairs = {7}, .cluster = {8}}};

{9}(transom_{0}_matmul_{12}_b{10}, {0}_threads, {11}, TensorArguments) {{
  TRANSOM_LAUNCHED_SHARED(shared);
  {0}_matmul<shape, {13}>(arguments, shared);
}}
)",
      hopper ? "wgmma" : "mma", a.bytes, a.is_signed, b.bytes, b.is_signed, result_bytes, out_word, in_pairs,
      cluster, hopper ? "TRANSOM_CLUSTER_KERNEL" : "TRANSOM_KERNEL", 8 * result_bytes,
      hopper ? "shape.cluster" : "2", scheme_name(work.scheme), policies_of(work.scheme));
}

std::string kernel_source(JoinLaunch const& work) {
  auto const& [count, out_word, in_pairs, wraps] = work.join;
  return fmt::format(R"(#include "gpu/matmul/by_residues.cuh"
using namespace transom::kernels;

__device__ constexpr Join join{{.count = {}, .out_word = {}, .in_pairs = {}, .wraps = {}}};

TRANSOM_KERNEL(transom_join_residues_b{}, matmul_threads, 4, JoinArguments) {{ join_residues<join>(arguments); }}
)",
                     count, out_word, in_pairs, wraps, 8 * out_word);
}

KernelCall kernel_call(PortableLaunch const& work, arch::GpuLimits const& /*gpu*/) {
  MatmulArguments const& given = work.arguments;
  return call_of(work.tile ? "tiled_matmul" : "direct_matmul", kernel_source(work),
                 {work.blocks, matmul_threads}, {given, {&given.out.data, &given.a.data, &given.b.data}});
}

KernelCall kernel_call(SplitLaunch const& work, arch::GpuLimits const& /*gpu*/) {
  SplitArguments const& given = work.arguments;
  return call_of(
      work.scheme == Scheme::limbs ? "split_limbs" : "split_residues", kernel_source(work),
      {given.blocks, matmul_threads},
      {given, {&given.in.data, &given.planes.stack.data, &given.planes.summary, &given.choice.summaries}});
}

KernelCall kernel_call(JoinLaunch const& work, arch::GpuLimits const& /*gpu*/) {
  JoinArguments const& given = work.arguments;
  return call_of("join_residues", kernel_source(work), {given.blocks, matmul_threads},
                 {given, {&given.out.data, &given.residues, &given.choice.summaries}});
}

KernelCall kernel_call(TensorLaunch const& work, arch::GpuLimits const& /*gpu*/) {
  TensorArguments const& given = work.arguments;
  bool const hopper = work.method == MatmulMethod::wgmma;
  KernelCall call = call_of(hopper ? "wgmma_matmul" : "mma_matmul", kernel_source(work),
                            hopper ? LaunchShape{work.blocks, wgmma_threads, wgmma_shared_bytes}
                                   : LaunchShape{work.blocks, mma_threads, mma_shared_bytes},
                            {given,
                             {&given.out.data, &given.a.stack.data, &given.a.summary, &given.b.stack.data,
                              &given.b.summary, &given.choice.summaries}});
  if (hopper) call.target_suffix = "a";
  return call;
}

}  // namespace transom::gpu
