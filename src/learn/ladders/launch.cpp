#include "learn/ladders/launch.hpp"
#include <fmt/core.h>
#include <algorithm>
#include "core/dtypes.hpp"
#include "gpu/runtime/embedded_headers.hpp"
#include "math/arithmetic.hpp"
#include "os/fail.hpp"

namespace transom::ladders {
namespace {

using hardware::Dim3;
using math::divide_up;

std::string text_of(Dim3 const& sizes) { return fmt::format("{}x{}x{}", sizes.x, sizes.y, sizes.z); }

bool is_within(Dim3 const& sizes, Dim3 const& most) {
  return sizes.x <= most.x && sizes.y <= most.y && sizes.z <= most.z;
}

void check_block(Rung const& rung, Dim3 const& block, Dim3 const& own, arch::GpuLimits const& gpu) {
  auto const require = [&](bool holds, std::string const& what) {
    if (!holds) fail(ErrorCode::invalid_argument, "{} takes {}, not {}", rung.name, what, text_of(block));
  };
  require(is_within(block, gpu.max_block) && block.x * block.y * block.z <= gpu.max_threads_per_block,
          fmt::format("a block of at most {} threads on {}", gpu.max_threads_per_block, gpu.name));
  int const rank = own.y > 1 ? 2 : 1;
  require(block.z == 1 && (rank == 2 || block.y == 1), fmt::format("a {}-D block", rank));
  Cover const cover = rung.kernel->cover;
  if (cover == Cover::tile_rows) require(block.x == own.x, fmt::format("a block that is {} wide", own.x));
  if (cover == Cover::tiles || cover == Cover::strides)
    require(block.x == own.x && block.y == own.y, "only a block of " + text_of(own));
}

/// The fewest blocks that will do: in x and y, or for a kernel that goes by the flattened number, in all.
Dim3 least_grid(Cover cover, Sizes const& sizes, Dim3 const& block, std::int64_t side) {
  std::int64_t const threads = block.x * block.y;
  switch (cover) {
    case Cover::elements:
      return {divide_up(sizes.n, block.x), divide_up(sizes.m, block.y)};
    case Cover::flat_rows:
      return {divide_up(sizes.m, threads)};
    case Cover::flat_columns:
      return {divide_up(sizes.n, threads)};
    case Cover::flat_elements:
      return {divide_up(sizes.m * sizes.n, threads)};
    case Cover::strides:
      return {1};
    default:
      return {divide_up(sizes.n, side), divide_up(sizes.m, side)};
  }
}

Dim3 usual_grid(RungKernel const& kernel, Sizes const& sizes, Dim3 const& block, Dim3 grid,
                arch::GpuLimits const& gpu) {
  if (kernel.cover == Cover::strides) return {std::int64_t{gpu.multiprocessors} * kernel.span};
  if (kernel.cover == Cover::flat_elements) {
    // The launch that is common for this kernel, with the block's sides the other way round.
    Dim3 const common{divide_up(sizes.n, block.y), divide_up(sizes.m, block.x)};
    std::int64_t const height = std::min(common.y, gpu.max_grid.y);
    return {divide_up(common.x * common.y, height), height};
  }
  grid.z = divide_up(grid.y, gpu.max_grid.y);
  grid.y = divide_up(grid.y, grid.z);
  return grid;
}

void check_grid(Rung const& rung, Launch const& launch, Dim3 const& least, arch::GpuLimits const& gpu) {
  Dim3 const& grid = launch.grid;
  auto const require = [&](bool holds, std::string const& what) {
    if (!holds) fail(ErrorCode::invalid_argument, "{} takes {}, not {}", rung.name, what, text_of(grid));
  };
  require(is_within(grid, gpu.max_grid),
          fmt::format("a grid of at most {} on {}", text_of(gpu.max_grid), gpu.name));
  std::string const reason = "for this data and a block of " + text_of(launch.block);
  Cover const cover = rung.kernel->cover;
  if (cover < Cover::flat_rows) {
    require(grid.x >= least.x && grid.y * grid.z >= least.y,
            fmt::format("a grid of at least {}x{} {}", least.x, least.y, reason));
    return;
  }
  int const rank = cover == Cover::flat_elements ? 2 : 1;
  require(grid.z == 1 && (rank == 2 || grid.y == 1), fmt::format("a {}-D grid", rank));
  require(grid.x * grid.y >= least.x, fmt::format("a grid of at least {} blocks {}", least.x, reason));
}

}  // namespace

Launch plan_launch(Rung const& rung, Problem const& problem, arch::GpuLimits const& gpu,
                   LaunchRequest const& request) {
  RungKernel const& kernel = *rung.kernel;
  Sizes const& sizes = problem.arrays.sizes;
  int const side = tile_side_of(kernel, problem.task, problem.dtype);
  Dim3 own = kernel.block;
  if (side != kernel.span) own.x = side;
  Dim3 const block = request.block.value_or(own);
  check_block(rung, block, own, gpu);
  Dim3 const least = least_grid(kernel.cover, sizes, block, side);
  Launch const launch{request.grid ? *request.grid : usual_grid(kernel, sizes, block, least, gpu), block};
  check_grid(rung, launch, least, gpu);
  return launch;
}

/// The files of kernels/, from embed_headers.cmake.
std::vector<gpu::EmbeddedHeader> embedded_headers();

namespace {

/// To stand in the source itself, so without the lines that only a header needs.
std::string text_of_kernels(std::string_view name) {
  std::vector<gpu::EmbeddedHeader> const headers = embedded_headers();
  std::string text =
      std::ranges::find(headers, fmt::format("{}.cuh", name), &gpu::EmbeddedHeader::name)->text;
  for (std::string_view const line : {"#pragma once\n", "#include \"dialect.cuh\"\n\n"}) {
    if (std::size_t const at = text.find(line); at != text.npos) text.erase(at, line.size());
  }
  return text;
}

}  // namespace

std::string kernel_source(RungKernel const& kernel, Problem const& problem, Launch const& launch) {
  return fmt::format(
      R"({0}
{1}
using Given = transom::ladders::Number<transom::math::Type::{2}>;

struct Arrays {{
  Given* out;
  Given const* a;
  Given const* b;
  long long m, n, k;
}};

// Transom launches every kernel with one argument, so the rung is inlined into that.
__device__ __forceinline__ void run_rung(Arrays const& arrays);
extern "C" __global__ void __launch_bounds__({3}) transom_{6}(Arrays const arrays) {{ run_rung(arrays); }}
#undef __global__
#define __global__ __device__ __forceinline__

{4}
__device__ __forceinline__ void run_rung(Arrays const& arrays) {{
  using T = Given;
  auto const [out, a, b, m, n, k] = arrays;
  {5};
}}
)",
      text_of_kernels("dialect"), text_of_kernels("number"),
      name_of(kernel_type(problem.task, problem.dtype)), launch.block.x * launch.block.y,
      text_of_kernels(ladder_of(problem.task).name), kernel.call,
      std::string_view(kernel.call).substr(0, std::string_view(kernel.call).find_first_of("<(")));
}

}  // namespace transom::ladders
