#include "learn/ladders/run.hpp"
#include <fmt/core.h>
#include "exec/device/stream.hpp"
#include "exec/evaluate.hpp"
#include "gpu/runtime/queue.hpp"
#include "learn/emulator/backend.hpp"
#include "learn/explain/expression.hpp"
#include "learn/ladders/emulated_dialect.hpp"
#include "learn/ladders/launch.hpp"
#include "learn/ladders/problem.hpp"
#include "os/fail.hpp"
#include "transom/copy.hpp"
#include "transom/threads.hpp"

namespace transom::ladders {
namespace {

Indices narrow(hardware::Dim3 const& sizes) {
  return {static_cast<unsigned>(sizes.x), static_cast<unsigned>(sizes.y), static_cast<unsigned>(sizes.z)};
}

Indices unflatten(unsigned number, Indices const& sizes) {
  return {number % sizes.x, number / sizes.x % sizes.y, number / sizes.x / sizes.y};
}

void emulate_thread(RungKernel const& kernel, Type type, Arrays const& arrays, Launch const& launch,
                    char* shared) {
  gridDim = narrow(launch.grid);
  blockDim = narrow(launch.block);
  blockIdx = unflatten(emulator::current_block(), gridDim);
  threadIdx = unflatten(emulator::current_thread(), blockDim);
  free_shared_memory = shared;
  kernel.emulate(type, arrays);
}

std::function<void()> prepare_on_gpu(RungKernel const& kernel, Problem const& problem, Launch const& launch,
                                     Device device) {
  Indices const grid = narrow(launch.grid);
  Indices const block = narrow(launch.block);
  return [device, arrays = problem.arrays,
          loaded = gpu::Queue(device, nullptr).kernel(kernel_source(kernel, problem, launch)),
          shape = gpu::LaunchShape{grid.x, block.x, 0, {grid.y, grid.z}, {block.y, block.z}}] {
    gpu::Queue(device, nullptr).launch(loaded, shape, &arrays);
  };
}

std::function<void()> prepare_kernel(Rung const& rung, Problem const& problem, Venue const& venue,
                                     LaunchRequest const& request) {
  Launch const launch = plan_launch(rung, problem, venue.limits, request);
  std::function<void()> run = [=, &kernel = *rung.kernel] {
    emulate(kernel, problem, launch, shared_bytes_of(kernel, problem));
  };
  if (venue.gpu) run = prepare_on_gpu(*rung.kernel, problem, launch, *venue.gpu);
  if (problem.task != Task::sum) return run;
  return [=, device = venue.memory_for(rung)] {
    device::fill_bytes(problem.arrays.out, std::byte{}, problem.dtype.size(), device);
    run();
  };
}

std::function<void()> prepare_transom(Rung const& rung, Problem const& problem, Venue const& venue) {
  Expression const& expression = ladder_of(problem.task).expression;
  View const out = problem.out(venue.memory_for(rung));
  std::vector<Operand> const operands = problem.operands(out.device());
  if (venue.emulates(rung)) {
    return [=, limits = venue.limits] {
      emulator::Backend backend(1, limits);
      exec::evaluate_with(backend, out, expression, operands);
    };
  }
  if (problem.task == Task::transpose) return [out, in = operands[0].view()->transposed()] { copy(out, in); };
  return [=] { evaluate(out, expression, operands); };
}

}  // namespace

unsigned shared_bytes_of(RungKernel const& kernel, Problem const& problem) {
  // One thread with no data declares all that any does.
  Type const type = kernel_type(problem.task, problem.dtype);
  math::Value total{};
  unsigned declared = 0;
  emulator::launch({1, 1, 48 << 10}, 1, [&](char* shared) {
    emulate_thread(kernel, type, {.out = &total, .sizes = {0, 0, 0}}, {}, shared);
    declared = free_shared_memory - shared;
  });
  return declared;
}

void emulate(RungKernel const& kernel, Problem const& problem, Launch const& launch, unsigned shared_bytes) {
  auto const& [grid, block] = launch;
  std::int64_t const blocks = grid.x * grid.y * grid.z;
  if (blocks > INT32_MAX)
    fail(ErrorCode::invalid_argument, "the emulator takes fewer than 2^31 blocks, not {}", blocks);
  Type const type = kernel_type(problem.task, problem.dtype);
  emulator::launch(
      {static_cast<unsigned>(blocks), static_cast<unsigned>(block.x * block.y), shared_bytes}, 1,
      [&](char* shared) { emulate_thread(kernel, type, problem.arrays, launch, shared); }, num_threads());
}

std::function<void()> prepare(Rung const& rung, Problem const& problem, Venue const& venue,
                              LaunchRequest const& request) {
  switch (rung.kind) {
    case Rung::Kind::plain_loop:
      return [=] { run_plain_loop(problem); };
    case Rung::Kind::kernel:
      return prepare_kernel(rung, problem, venue, request);
    case Rung::Kind::memcpy:
      return [=, device = venue.memory_for(rung)] {
        device::copy_bytes(problem.arrays.out, problem.arrays.a, problem.out().size() * problem.dtype.size(),
                           device);
      };
    default:
      return prepare_transom(rung, problem, venue);
  }
}

explain::Explanation explain_rung(Rung const& rung, Problem problem, explain::Inspector& inspector,
                                  LaunchRequest const& request) {
  problem.arrays = {phantom(0), phantom(1), phantom(2), problem.arrays.sizes};
  std::vector<Operand> const operands = problem.operands();
  if (!rung.kernel)
    return explain::explain_expression(ladder_of(problem.task).expression, operands, {}, inspector);

  RungKernel const& kernel = *rung.kernel;
  Launch const launch = plan_launch(rung, problem, inspector.gpu(), request);
  explain::LaunchReport step{.kernel = std::string(kernel.call.substr(0, kernel.call.find('<'))),
                             .why = std::string(rung.idea),
                             .grid = launch.grid,
                             .block = launch.block,
                             .shared_bytes = shared_bytes_of(kernel, problem),
                             .source = kernel_source(kernel, problem, launch)};
  if (kernel.cover == Cover::tiles || kernel.cover == Cover::tile_rows)
    step.tile = fmt::format("{0} x {0}", tile_side_of(kernel, problem.task, problem.dtype));
  inspector.inspect(step, [&] { emulate(kernel, problem, launch, step.shared_bytes); });
  explain::Explanation explanation = explain::begin_explanation(problem.out(), operands);
  explanation.steps.push_back(step);
  return explanation;
}

}  // namespace transom::ladders
