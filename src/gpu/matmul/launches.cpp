#include "gpu/matmul/launches.hpp"
#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include "core/dtypes.hpp"
#include "gpu/matmul/cost.hpp"
#include "math/value.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;
using expr::Matmul;
using expr::Matrices;

/// Calls `visit(digit, axis)` for the axes of a panel's batch that a kernel goes along.
template <class Visit>
void for_each_digit(Matmul const& panel, Visit const& visit) {
  int digit = 0;
  for (std::size_t axis = 0; axis < panel.batch.size(); ++axis) {
    if (panel.batch[axis] > 1) visit(digit++, axis);
  }
}

/// The matrices of `stack` that differ. For the output, that is all.
Batch batch_for(Matmul const& panel, Matrices const& stack) {
  Batch batch{{FastDivmod::by(1), FastDivmod::by(1), FastDivmod::by(1)}};
  for_each_digit(panel, [&](int digit, std::size_t axis) {
    if (stack.batch_strides[axis] != 0) batch.extents[digit] = FastDivmod::by(panel.batch[axis]);
  });
  return batch;
}

Stack stack_for(Matmul const& panel, Matrices const& matrices) {
  Stack stack{reinterpret_cast<char*>(matrices.data), matrices.row_stride, matrices.column_stride, {}};
  for_each_digit(
      panel, [&](int digit, std::size_t axis) { stack.batch_strides[digit] = matrices.batch_strides[axis]; });
  return stack;
}

/// Whether `columns` words of each row can be moved in aligned vectors of so many.
bool has_vectors(Stack const& stack, Int64 columns, int word, int vector) {
  auto bits = reinterpret_cast<std::uintptr_t>(stack.data) | stack.row_stride;
  for (Int64 const stride : stack.batch_strides) bits |= stride;
  return stack.column_stride == word && columns % vector == 0 && bits % (Int64{word} * vector) == 0;
}

SplitK split_k_for(Matmul const& panel, MatmulPlan const& plan) {
  return {FastDivmod::by(divide_up(panel.k, plan.k_per_split)), plan.k_per_split,
          panel.batch_size() * panel.m * panel.n * size_of(panel.out.type)};
}

PortableLaunch portable_launch(Matmul const& panel, MatmulPlan const& plan, Type sum) {
  PortableLaunch work{
      .types = {panel.a.type, panel.b.type, sum, panel.out.type},
      .tile = {},
      .arguments = {.out = stack_for(panel, panel.out),
                    .a = stack_for(panel, panel.a),
                    .b = stack_for(panel, panel.b),
                    .batch = batch_for(panel, panel.out),
                    .m = panel.m,
                    .n = panel.n,
                    .k = panel.k,
                    .k_splits = {},
                    .column_tiles = FastDivmod::by(panel.n),
                    .row_tiles = FastDivmod::by(panel.m),
                    .elements = static_cast<unsigned>(panel.batch_size() * panel.m * panel.n)},
      .blocks = 0};
  MatmulArguments& arguments = work.arguments;
  work.blocks = divide_up<unsigned>(arguments.elements, matmul_threads);
  if (plan.method == MatmulMethod::direct) return work;
  work.tile = plan.tile;
  work.tile->out_in_runs = panel.out.column_stride == size_of(panel.out.type) ? 1 : 0;
  arguments.k_splits = split_k_for(panel, plan);
  arguments.column_tiles = FastDivmod::by(divide_up<Int64>(panel.n, plan.tile.columns));
  arguments.row_tiles = FastDivmod::by(divide_up<Int64>(panel.m, plan.tile.rows));
  work.blocks = panel.batch_size() * arguments.k_splits.count.divisor * arguments.row_tiles.divisor *
                arguments.column_tiles.divisor;
  return work;
}

/// The columns of `factor` are K.
SplitLaunch split_launch(Matmul const& panel, Matrices const& factor, Int64 rows, std::byte* memory,
                         unsigned* summary) {
  int const word = size_of(factor.type);
  Stack const in = stack_for(panel, factor);
  Batch const batch = batch_for(panel, factor);
  auto const term_blocks = divide_up<Int64>(panel.k, plane_side);
  Planes planes{
      {reinterpret_cast<char*>(memory), term_blocks * plane_block_bytes, plane_block_bytes, {}}, 0, summary};
  planes.plane_stride = divide_up<Int64>(rows, plane_side) * planes.stack.row_stride;
  Int64 matrices = 1;
  for (int digit = 0; digit < batch_digits; ++digit) {
    if (batch.extents[digit].divisor > 1)
      planes.stack.batch_strides[digit] = matrices * word * planes.plane_stride;
    matrices *= batch.extents[digit].divisor;
  }

  bool const along_k = rows == 1 || std::abs(in.column_stride) <= std::abs(in.row_stride);
  int const vector = along_k ? 16 / word : split_thread_rows(word);
  bool const in_vectors = along_k ? has_vectors(in, panel.k, word, vector)
                                  : has_vectors(stack_for(panel, factor.transposed()), rows, word, vector);
  auto const row_groups = divide_up<Int64>(rows, Int64{32} * split_thread_rows(word));
  return {{word, along_k ? 1 : 0, in_vectors ? vector : 1},
          {in, planes, batch, rows, panel.k, FastDivmod::by(row_groups), FastDivmod::by(term_blocks)},
          static_cast<unsigned>(matrices * row_groups * term_blocks)};
}

TensorLaunch tensor_launch(Matmul const& panel, MatmulPlan const& plan, int result_bytes,
                           std::array<SplitLaunch, 2> const& splits, bool adds, arch::GpuLimits const& gpu) {
  auto const limb_type = [](Type type) { return LimbType{size_of(type), is_signed(type) ? 1 : 0}; };
  BlockSides const sides = sides_of(plan);
  TensorArguments arguments{.out = stack_for(panel, panel.out),
                            .a = splits[0].arguments.planes,
                            .b = splits[1].arguments.planes,
                            .batch = batch_for(panel, panel.out),
                            .m = panel.m,
                            .n = panel.n,
                            .term_blocks = splits[0].arguments.term_blocks.divisor,
                            .k_splits = split_k_for(panel, plan),
                            .row_tiles = static_cast<unsigned>(divide_up(panel.m, sides.rows)),
                            .column_tiles = static_cast<unsigned>(divide_up(panel.n, sides.columns)),
                            .items = 0,
                            .adds = adds ? 1 : 0};
  arguments.items =
      panel.batch_size() * arguments.k_splits.count.divisor * arguments.row_tiles * arguments.column_tiles;
  int const word = size_of(panel.out.type);
  unsigned const resident = std::max(gpu.multiprocessors / plan.cluster, 1);
  return {plan.method,
          {limb_type(panel.a.type), limb_type(panel.b.type), result_bytes, word,
           has_vectors(arguments.out, panel.n, word, 2) ? 1 : 0, plan.cluster},
          arguments,
          plan.method == MatmulMethod::wgmma ? std::min(arguments.items, resident) * plan.cluster
                                             : arguments.items};
}

/// Dense over the parts of split-K and then the output's axes.
ConstView partials_view(Matmul const& matmul, MatmulPlan const& plan, std::byte* memory) {
  Dims shape{plan.k_splits};
  for (View const out = matmul.view_of_out(); std::int64_t const extent : out.shape())
    shape.push_back(extent);
  return {memory, to_dtype(sum_type_of(matmul)), shape};
}

}  // namespace

void launch_matmul(Matmul const& matmul, MatmulPlan const& plan, arch::GpuLimits const& gpu,
                   MatmulLauncher& launcher) {
  if (plan.method == MatmulMethod::sum) return launcher.reduce(expr::MatmulAsSum(matmul).step());
  MatmulScratch const scratch = scratch_of(matmul, plan);
  std::byte* memory = scratch.bytes == 0 ? nullptr : launcher.scratch(scratch.bytes);
  memory += -reinterpret_cast<std::uintptr_t>(memory) % scratch.partials;
  Type const sum = sum_type_of(matmul);

  Matmul target = matmul;
  std::optional<ConstView> partials;
  if (plan.k_splits > 1) {
    partials = partials_view(matmul, plan, memory + scratch.partials);
    target.out = expr::matrices_of(*partials);
  }
  for_each_panel(target, plan.panel, [&](Matmul const& panel, expr::Panel const& corner) {
    if (!uses_planes(plan.method)) return launcher.launch(portable_launch(panel, plan, sum));
    auto* const summaries = reinterpret_cast<unsigned*>(memory);
    std::array const splits{
        split_launch(panel, panel.a, panel.m, memory + scratch.a_planes, summaries),
        split_launch(panel, panel.b.transposed(), panel.n, memory + scratch.b_planes, summaries + 1)};
    if (splits[0].split.word > 1 || splits[1].split.word > 1) launcher.clear(memory, 2 * sizeof(unsigned));
    for (SplitLaunch const& split : splits) launcher.launch(split);
    launcher.launch(tensor_launch(panel, plan, size_of(matmul.out.type), splits, corner.k > 0, gpu));
  });
  if (!partials) return;
  expr::Program const identity{{{.op = Op::input, .type = sum}}};
  launcher.reduce({identity,
                   {},
                   make_reduction_nest(matmul.view_of_out(), partials->shape(), {&*partials, 1}),
                   Reduce::sum,
                   matmul.out.type});
}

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
  return fmt::format(R"(#include "gpu/matmul/split_limbs.cuh"
using namespace transom::kernels;

__device__ constexpr Split split{{.word = {}, .along_k = {}, .vector = {}}};

TRANSOM_KERNEL(transom_split_limbs_b{}, matmul_threads, 3, SplitArguments) {{ split_limbs<split>(arguments); }}
)",
                     work.split.word, work.split.along_k, work.split.vector, 8 * work.split.word);
}

std::string kernel_source(TensorLaunch const& work) {
  auto const& [a, b, result_bytes, out_word, in_pairs, cluster] = work.shape;
  bool const hopper = work.method == MatmulMethod::wgmma;
  return fmt::format(
      R"(#include "gpu/matmul/{0}_matmul.cuh"
using namespace transom::kernels;

__device__ constexpr TensorShape shape{{
  .a = {{.bytes = {1}, .is_signed = {2}}}, .b = {{.bytes = {3}, .is_signed = {4}}},
  .result_bytes = {5}, .out_word = {6}, .in_pairs = {7}, .cluster = {8}}};

{9}(transom_{0}_matmul_b{10}, {0}_threads, {11}, TensorArguments) {{
  TRANSOM_LAUNCHED_SHARED(shared);
  {0}_matmul<shape>(arguments, shared);
}}
)",
      hopper ? "wgmma" : "mma", a.bytes, a.is_signed, b.bytes, b.is_signed, result_bytes, out_word, in_pairs,
      cluster, hopper ? "TRANSOM_CLUSTER_KERNEL" : "TRANSOM_KERNEL", 8 * result_bytes,
      hopper ? "shape.cluster" : "2");
}

KernelCall kernel_call(PortableLaunch const& work, arch::GpuLimits const& /*gpu*/) {
  MatmulArguments const& given = work.arguments;
  return call_of(work.tile ? "tiled_matmul" : "direct_matmul", kernel_source(work),
                 {work.blocks, matmul_threads}, {given, {&given.out.data, &given.a.data, &given.b.data}});
}

KernelCall kernel_call(SplitLaunch const& work, arch::GpuLimits const& /*gpu*/) {
  SplitArguments const& given = work.arguments;
  return call_of("split_limbs", kernel_source(work), {work.blocks, matmul_threads},
                 {given, {&given.in.data, &given.planes.stack.data, &given.planes.summary}});
}

KernelCall kernel_call(TensorLaunch const& work, arch::GpuLimits const& /*gpu*/) {
  TensorArguments const& given = work.arguments;
  bool const hopper = work.method == MatmulMethod::wgmma;
  KernelCall call = call_of(
      hopper ? "wgmma_matmul" : "mma_matmul", kernel_source(work),
      hopper ? LaunchShape{work.blocks, wgmma_threads, wgmma_shared_bytes}
             : LaunchShape{work.blocks, mma_threads, mma_shared_bytes},
      {given,
       {&given.out.data, &given.a.stack.data, &given.a.summary, &given.b.stack.data, &given.b.summary}});
  if (hopper) call.target_suffix = "a";
  return call;
}

}  // namespace transom::gpu
