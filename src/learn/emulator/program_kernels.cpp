#include "learn/emulator/backend.hpp"

#include "learn/emulator/current_tile.hpp"
#include "learn/emulator/platform.hpp"

#include "expr/ir/interpreter.hpp"
#include "gpu/map/tile_evaluate.cuh"
#include "gpu/reduce/tile_reduce.cuh"

namespace transom::emulator {
namespace {

using math::Value;

struct InterpretedProgram {
  gpu::KernelProgram const& body;
  std::span<Value const> scalars;

  Value operator()(Value const* inputs) const {
    use_loaded_values();
    return expr::convert(body.program.type(), body.accumulator,
                         expr::interpret(body.program, {inputs, expr::max_step_inputs}, scalars));
  }
  [[nodiscard]] Value identity() const { return body.identity(); }
  [[nodiscard]] Value combine(Value a, Value b) const {
    return expr::find_operation(combine_of(*body.reduction), body.accumulator)(a, b, {});
  }
  [[nodiscard]] Value finish(Value total) const {
    return expr::convert(body.accumulator, body.output_type, total);
  }
};

template <class Index>
void run_thread(kernels::ProgramArguments<> const& arguments, gpu::KernelProgram const& body, char* shared) {
  using All = kernels::Inputs<1, 2, 3, 4, 5, 6>;
  InterpretedProgram const interpreted{body, arguments.scalars};
  if (body.reduction) {
    kernels::tile_reduce<current_tile, Index, All>(arguments, interpreted, shared);
  } else {
    kernels::tile_evaluate<current_tile, Index, All>(arguments, interpreted, shared);
  }
}

}  // namespace

void run(gpu::ProgramLaunch const& work, std::uint64_t seed) {
  gpu::ProgramPlan const& plan = work.plan;
  auto const lock = set_tile(plan.tile);
  auto const kernel = current_tile.index_bits == 32 ? run_thread<unsigned> : run_thread<math::Uint64>;
  launch({plan.blocks, static_cast<unsigned>(current_tile.threads),
          static_cast<unsigned>(current_tile.shared_bytes), static_cast<unsigned>(current_tile.warp_size)},
         seed, [&](char* shared) { kernel(plan.arguments, work.body, shared); });
}

}  // namespace transom::emulator
