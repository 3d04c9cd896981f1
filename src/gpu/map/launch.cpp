#include "gpu/map/launch.hpp"

#include <fmt/ranges.h>

#include <numeric>
#include <utility>

#include "gpu/tile/lanes.hpp"
#include "gpu/tile/source.hpp"
#include "gpu/tile/staging.hpp"

namespace transom::gpu {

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
  std::string const function = body.reduction ? "tile_reduce" : "tile_evaluate";
  std::string const name =
      body.reduction ? fmt::format("{}_{}", function, name_of(*body.reduction)) : function;
  return fmt::format(
      R"({6}/{0}.cuh"
#include "math/apply.hpp"
using namespace transom::kernels;

__device__ constexpr Tile tile{1};

{2}
TRANSOM_KERNEL(transom_{7}_{8}, tile.threads, {3}, ProgramArguments<tile.operand_count>) {{
  TRANSOM_SHARED(shared, greater(tile.shared_bytes, 1));
  {0}<tile, {4}, Inputs<{5}>>(arguments, Program{{arguments.scalars}}, shared);
}}
)",
      function, tile_source(tile), program_source(body),
      resident_blocks(tile, gpu, program_registers(body.program, tile)), index_type(tile.index_bits),
      fmt::join(inputs, ", "),
      body.reduction ? "#define TRANSOM_NO_PREFETCH\n#include \"gpu/reduce" : "#include \"gpu/map", name,
      transom::to_string(body.output_type));
}

KernelCall kernel_call(ProgramLaunch const& launch, arch::GpuLimits const& gpu) {
  ProgramPlan const& plan = launch.plan;
  std::string key = program_source(launch.body);
  append_bytes(key, plan.tile);
  KernelCall call{
      launch.body.reduction ? "tile_reduce" : "tile_evaluate",
      key,
      [tile = plan.tile, body = launch.body, gpu] { return kernel_source(with_staging(tile), body, gpu); },
      {plan.blocks, static_cast<unsigned>(plan.tile.threads)},
      {plan.arguments, address_fields(plan.tile, plan.arguments.tile),
       sizeof plan.arguments - unused_argument_bytes(plan.tile)}};
  static_assert(offsetof(kernels::ProgramArguments<>, scalars) == 0);
  call.arguments.scalars = launch.scalars;
  return call;
}

}  // namespace transom::gpu
