#include "gpu/map/launch.hpp"

#include <fmt/ranges.h>

#include <numeric>
#include <utility>

#include "gpu/tile/lanes.hpp"
#include "gpu/tile/source.hpp"
#include "gpu/tile/staging.hpp"

namespace transom::gpu {
namespace {

char const* family_of(KernelProgram const& body) {
  return body.is_map                                      ? "tile_evaluate"
         : body.totals.size() == 1 && body.stores.empty() ? "tile_reduce"
                                                          : "tile_fuse";
}

/// Such as "tile_fuse_max_bfloat16_int8": what it writes.
std::string profiler_name(KernelProgram const& body) {
  std::string name = family_of(body);
  for (KernelProgram::Total const& total : body.totals)
    name += fmt::format("_{}_{}", name_of(total.reduction), transom::to_string(total.output_type));
  for (int const value : body.stores) name += "_" + transom::to_string(body.type_of(value));
  return name;
}

}  // namespace

ProgramLaunch::ProgramLaunch(ProgramPlan const& chosen, KernelProgram computed,
                             std::span<math::Value const> values)
    : plan(chosen), body(std::move(computed)) {
  for (expr::Instruction& instruction : body.program.instructions) {
    if (instruction.op != Op::scalar) continue;
    plan.arguments.scalars[scalars.size()] = values[instruction.index];
    scalars.push_back(std::exchange(instruction.index, static_cast<int>(scalars.size())));
  }
}

std::string kernel_source(kernels::Tile const& tile, KernelProgram const& body, arch::GpuLimits const& gpu) {
  std::vector<int> inputs(tile.operand_count - 1);
  std::iota(inputs.begin(), inputs.end(), 1);
  return fmt::format(
      R"({8}#include "gpu/{6}/{0}.cuh"
#include "math/apply.hpp"
using namespace transom::kernels;

__device__ constexpr Tile tile{1};

{2}
TRANSOM_KERNEL(transom_{7}, tile.threads, {3}, ProgramArguments<tile.operand_count>) {{
  TRANSOM_SHARED(shared, greater(tile.shared_bytes, 1));
  {0}<tile, {4}, Inputs<{5}>>(arguments, Program{{arguments.scalars}}, shared);
}}
)",
      body.is_map ? "tile_evaluate" : "tile_reduce", tile_source(tile), program_source(body),
      resident_blocks(tile, gpu, program_registers(body.program, tile)), index_type(tile.index_bits),
      fmt::join(inputs, ", "), body.is_map ? "map" : "reduce", profiler_name(body),
      body.stores.empty() ? "#define TRANSOM_NO_PREFETCH\n" : "");
}

KernelCall kernel_call(ProgramLaunch const& launch, arch::GpuLimits const& gpu) {
  ProgramPlan const& plan = launch.plan;
  std::string key = program_source(launch.body);
  append_bytes(key, plan.tile);
  std::vector<void const*> addresses = address_fields(plan.tile, plan.arguments.tile);
  if (!launch.body.is_map) addresses.erase(addresses.begin());
  for (char* const& output : std::span(plan.arguments.groups.outputs, launch.body.totals.size()))
    addresses.push_back(&output);
  KernelCall call{
      family_of(launch.body),
      key,
      [tile = plan.tile, body = launch.body, gpu] { return kernel_source(with_staging(tile), body, gpu); },
      {plan.blocks, static_cast<unsigned>(plan.tile.threads)},
      {plan.arguments, addresses, sizeof plan.arguments - unused_argument_bytes(plan.tile)}};
  static_assert(offsetof(kernels::ProgramArguments<>, scalars) == 0);
  call.arguments.scalars = launch.scalars;
  return call;
}

KernelCall kernel_call(IndicesLaunch const& launch, arch::GpuLimits const& /*gpu*/) {
  kernels::IndicesArguments const& arguments = launch.arguments;
  return call_of("write_indices", R"(#include "gpu/map/indices.cuh"
using namespace transom::kernels;

TRANSOM_KERNEL(transom_write_indices, indices_threads, 1, IndicesArguments) { write_indices(arguments); }
)",
                 {(arguments.count - 1) / kernels::indices_threads + 1, kernels::indices_threads},
                 {arguments, {&arguments.out}});
}

}  // namespace transom::gpu
