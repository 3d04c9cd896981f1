#include "learn/emulator/backend.hpp"

#include "learn/emulator/current_tile.hpp"
#include "learn/emulator/platform.hpp"

#include "expr/ir/interpreter.hpp"
#include "gpu/map/indices.cuh"
#include "gpu/map/tile_evaluate.cuh"
#include "gpu/reduce/tile_reduce.cuh"

namespace transom::emulator {
namespace {

using math::Value;

struct InterpretedProgram {
  gpu::KernelProgram const& body;
  std::span<Value const> scalars;

  static constexpr bool has_two_forms = false;

  template <kernels::Form>
  bool run(int number, Value const* arguments, Value* results) const {
    use_loaded_values();
    gpu::Routine const& routine = body.routines.at(number);
    std::span const values = expr::interpret(routine.program, {arguments, kernels::max_arguments}, scalars);
    for (auto const& [place, value] : routine.results) results[place] = values[value];
    return true;
  }
  [[nodiscard]] Value pack(int store, Value const* words, int count) const {
    int const bytes = size_of(body.stores[store]);
    Value vector{};
    for (int at = 0; at < count; ++at) kernels::insert_word(vector, at * bytes, words[at], bytes);
    return vector;
  }
  [[nodiscard]] Value identity(int which) const { return body.totals[which].identity(); }
  [[nodiscard]] Value combine(int which, Value a, Value b) const {
    return expr::find_operation(combine_of(body.totals[which].reduction), body.totals[which].accumulator)(
        a, b, {});
  }
  [[nodiscard]] Value finish(int which, Value total) const {
    return expr::convert(body.totals[which].accumulator, body.totals[which].output_type, total);
  }
};

template <class Index>
void run_thread(kernels::ProgramArguments<> const& arguments, gpu::KernelProgram const& body, char* shared) {
  using All = kernels::Inputs<1, 2, 3, 4, 5, 6>;
  InterpretedProgram const interpreted{body, arguments.scalars};
  if (!body.is_map) {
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
          static_cast<unsigned>(current_tile.shared_bytes), static_cast<unsigned>(current_tile.warp_size),
          static_cast<unsigned>(std::max(current_tile.chain.cluster, 1))},
         seed, [&](char* shared) { kernel(plan.arguments, work.body, shared); });
}

void run(gpu::IndicesLaunch const& work, std::uint64_t seed) {
  launch({(work.arguments.count - 1) / kernels::indices_threads + 1, kernels::indices_threads}, seed,
         [&](char* /*shared*/) { kernels::write_indices(work.arguments); });
}

}  // namespace transom::emulator
