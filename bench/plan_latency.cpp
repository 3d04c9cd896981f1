// What a small call costs the host: as a function, through `Plan::run`, and as the bare work. That is the
// planned loops on the CPU, and the driver's or the BLAS's own calls on a GPU.
//
//   plan_latency [DEVICE]
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "cpu/copy/copy.hpp"
#include "cpu/map/map.hpp"
#include "cpu/matmul/matmul.hpp"
#include "cpu/reduce/reduce.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/stream.hpp"
#include "exec/evaluate.hpp"
#include "exec/gpu_backend.hpp"
#include "transom/transom.hpp"

namespace transom::bench {
namespace {

using Work = std::vector<std::function<void()>>;

class BareCpu final : public expr::Backend {
 public:
  explicit BareCpu(Work& work) : work_(work) {}
  [[nodiscard]] bool needs_aligned_elements() const override { return false; }
  [[nodiscard]] std::byte* scratch(std::size_t /*bytes*/) override { return memory_.data(); }
  void copy(LoopNest const& nest) override { add(cpu::plan_copy(nest), {}); }
  void map(expr::Map const& step) override { add(cpu::plan_map(step), step.scalars); }
  void reduce(expr::Reduction const& step) override { add(cpu::plan_reduction(step), step.scalars); }
  void multiply(expr::Matmul const& matmul) override { add(cpu::plan_matmul(matmul), {}); }

 private:
  void add(cpu::Task task, std::span<math::Value const> given) {
    work_.emplace_back([this, task = std::move(task), scalars = std::vector(given.begin(), given.end())] {
      task({.scalars = scalars}, source_);
    });
  }

  Work& work_;
  device::Buffer memory_{16 << 20};
  ScratchSource source_ = [this](std::size_t bytes) { return scratch(bytes); };
};

class BareGpu final : public exec::GpuLoader {
 public:
  BareGpu(gpu::Queue const& queue, Work& work)
      : GpuLoader(queue, {}), work_(work), memory_(16 << 20, queue.device()) {}
  [[nodiscard]] std::byte* scratch(std::size_t /*bytes*/) override { return memory_.data(); }

 private:
  void take_loaded(exec::LoadedLaunch launch) override {
    work_.emplace_back([&queue = queue(), launch = std::move(launch), blas = queue().blas()] {
      if (auto const* const call = std::get_if<exec::LoadedCall>(&launch)) {
        void const* const argument = call->arguments.bytes.data();
        queue.driver().launch(call->kernel->module, call->shape, &argument, queue.stream());
      } else if (auto const* const gemms = std::get_if<exec::BlasCalls>(&launch)) {
        std::ignore = blas->multiply(gemms->calls[0], queue.stream());
      } else {
        enqueue(queue, launch, {});
      }
    });
  }

  Work& work_;
  device::Buffer memory_;
};

/// The three ways take turns. A batch is shorter than the driver's queue, so the host never waits for a GPU.
std::array<double, 3> median_nanoseconds(device::Stream const& stream,
                                         std::array<std::function<void()>, 3> const& ways) {
  constexpr int batch = 100;
  std::array<std::vector<double>, 3> samples;
  for (int round = 0; round < 301; ++round) {
    for (std::size_t way = 0; way < ways.size(); ++way) {
      auto const start = std::chrono::steady_clock::now();
      for (int call = 0; call < batch; ++call) ways[way]();
      samples[way].push_back(
          std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / batch);
      stream.synchronize();
    }
  }
  std::array<double, 3> medians{};
  std::ranges::transform(samples, medians.begin(), [](std::vector<double> times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
  });
  return medians;
}

void report(Device where, char const* text, DType dtype, std::int64_t side) {
  device::Stream const stream(where);
  std::optional<gpu::Queue> queue;  // Its context is current throughout, as under the CUDA runtime.
  if (where != Device::cpu()) queue.emplace(where, stream.handle());
  constexpr std::size_t slot = 1 << 20;
  device::Buffer const memory(3 * slot, where);
  device::fill_bytes(memory.data(), std::byte{}, memory.size(), where, stream.handle());
  auto const matrix = [&](int number) {
    return View(memory.data() + number * slot, dtype, {side, side}, where);
  };
  Expression const expression(text);
  std::vector<Operand> const operands{{"A", matrix(1)}, {"B", matrix(2)}, {"k", 3}};
  auto const [shape, type] = expression.result(operands);
  View const out(memory.data(), type, shape, where);
  Options const options{.stream = stream.handle()};

  Work work;
  std::unique_ptr<expr::Backend> bare = std::make_unique<BareCpu>(work);
  if (queue) bare = std::make_unique<BareGpu>(*queue, work);
  exec::evaluate_with(*bare, out, expression, operands);
  Plan const plan(expression, out, operands, options);
  auto const [function, planned, alone] =
      median_nanoseconds(stream, {[&] { evaluate(out, expression, operands, options); },
                                  [&] { plan.run(out, operands, options); },
                                  [&] { std::ranges::for_each(work, [](auto const& step) { step(); }); }});
  fmt::print("{:<24} {:<8} {:>4} {:>9.0f} {:>9.0f} {:>9.0f} {:>9.0f}\n", text, to_string(dtype), side,
             function, planned, alone, planned - alone);
}

}  // namespace
}  // namespace transom::bench

int main(int count, char** words) try {
  using namespace transom;
  Device const where = device::choose(count > 1 ? words[1] : "cpu");
  fmt::print("{:<24} {:<8} {:>4} {:>9} {:>9} {:>9} {:>9}\n", "nanoseconds", "dtype", "side", "function",
             "Plan::run", "bare", "more");
  for (std::int64_t const side : {4, where == Device::cpu() ? 32 : 256}) {
    for (char const* const text : {"A.T", "A + B", "k * A + B.T", "sum(A, axis=1)", "A @ B"})
      bench::report(where, text, float32, side);
    bench::report(where, "A @ B", int32, side);
  }
} catch (std::exception const& error) {
  fmt::print(stderr, "plan_latency: {}\n", error.what());
  return 1;
}
