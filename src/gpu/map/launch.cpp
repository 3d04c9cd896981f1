#include "gpu/map/launch.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "gpu/map/program_source.hpp"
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
  for (Type const type : body.stores) name += "_" + transom::to_string(type);
  return name;
}

std::string definitions(kernels::Tile const& tile, KernelProgram const& body) {
  return (body.stores.empty() ? "#define TRANSOM_NO_PREFETCH\n" : "") +
         (tile.chain.cluster == 0
              ? ""
              : fmt::format("#define TRANSOM_CLUSTER __cluster_dims__({}, 1, 1)\n", tile.chain.cluster));
}

}  // namespace

ProgramLaunch::ProgramLaunch(ProgramPlan const& chosen, KernelProgram computed,
                             std::span<math::Value const> values)
    : plan(chosen), body(std::move(computed)) {
  for (auto& [number, routine] : body.routines) {
    for (expr::Instruction& instruction : routine.program.instructions) {
      if (instruction.op != Op::scalar) continue;
      auto const place = static_cast<int>(std::ranges::find(scalars, instruction.index) - scalars.begin());
      if (place == std::ssize(scalars)) scalars.push_back(instruction.index);
      plan.arguments.scalars[place] = values[std::exchange(instruction.index, place)];
    }
  }
}

std::string kernel_source(kernels::Tile const& tile, KernelProgram const& body, arch::GpuLimits const& gpu) {
  std::vector<int> inputs(tile.operand_count - 1);
  std::iota(inputs.begin(), inputs.end(), 1);
  return fmt::format(
      R"({8}#include "gpu/{6}/{0}.cuh"
#include "gpu/map/shortcuts.cuh"
using namespace transom::kernels;

__device__ constexpr Tile tile{1};

{2}
TRANSOM_KERNEL(transom_{7}, tile.threads, {3}, ProgramArguments<tile.operand_count>) {{
  TRANSOM_SHARED(shared, greater(tile.shared_bytes, 1));
  {0}<tile, {4}, Inputs<{5}>>(arguments, Program{{arguments.scalars}}, shared);
}}
)",
      body.is_map ? "tile_evaluate" : "tile_reduce", tile_source(tile), program_source(body, tile),
      resident_blocks(body, tile, gpu), index_type(tile.index_bits), fmt::join(inputs, ", "),
      body.is_map ? "map" : "reduce", profiler_name(body), definitions(tile, body));
}

KernelCall kernel_call(ProgramLaunch const& launch, arch::GpuLimits const& gpu) {
  ProgramPlan const& plan = launch.plan;
  std::string key = program_source(launch.body, plan.tile);
  append_bytes(key, plan.tile);
  std::vector<void const*> addresses = address_fields(plan.tile, plan.arguments.tile);
  if (!launch.body.is_map) addresses.erase(addresses.begin());
  for (char* const& output : std::span(plan.arguments.groups.outputs, plan.tile.reduction.totals))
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
