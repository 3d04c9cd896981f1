#include "bench/climb.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bench/host_loops.hpp"
#include "bench/sampling.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "learn/emulator/trace.hpp"
#include "math/arithmetic.hpp"
#include "os/fail.hpp"
#include "reference/verify.hpp"

namespace transom::bench {
namespace {

using device::Buffer;
using ladders::Problem;
using ladders::Rung;
using ladders::Task;

/// Where a problem's arrays lie in two buffers. Each has room for a copy with the same traffic.
struct LadderLayout {
  std::size_t a_bytes;
  std::size_t b_offset;
  std::size_t b_bytes = 0;
  std::size_t out_bytes;

  explicit LadderLayout(Problem const& problem) {
    std::vector<Operand> const operands = problem.operands();
    a_bytes = operands[0].view()->size() * problem.dtype.size();
    b_offset = math::round_up<std::size_t>(a_bytes, 256);
    if (operands.size() > 1) b_bytes = operands[1].view()->size() * problem.dtype.size();
    out_bytes = problem.out().size() * problem.dtype.size();
  }

  [[nodiscard]] std::size_t copy_bytes() const { return (a_bytes + b_bytes + out_bytes) / 2; }
};

struct LadderBuffers {
  Buffer in;
  Buffer out;

  LadderBuffers(LadderLayout const& layout, Device device)
      : in(std::max(layout.b_offset + layout.b_bytes, layout.copy_bytes()), device),
        out(std::max(layout.out_bytes, layout.copy_bytes()) + guard_bytes, device) {}
};

double seconds_of_one_call(std::function<void()> const& run, Device device) {
  device::Timer timer(device);
  timer.start();
  run();
  return timer.stop();
}

/// A first call that is long is timed well enough.
double typical_seconds(std::function<void()> const& run, double first_seconds, Device device) {
  bool const enough = device == Device::cpu() && first_seconds > 0.2;
  return enough ? first_seconds : seconds_of_each({repeating(run)}, device).front();
}

class Climber {
 public:
  Climber(ladders::Ladder const& ladder, ladders::Sizes sizes, ladders::Venue const& venue,
          ClimbOptions const& options)
      : ladder_(ladder),
        problem_{ladder.task, ladder.dtype, {.sizes = sizes}},
        venue_(venue),
        options_(options),
        layout_(placed(phantom(0), phantom(1), 0)),
        host_(layout_, Device::cpu()),
        expected_(layout_.out_bytes) {
    fill_with_operands(host_.in.data(), host_.in.size(), ladder.dtype, 1);
    if (!venue.gpu) return;
    gpu_.emplace(layout_, *venue.gpu);
    device::upload(gpu_->in.data(), host_.in.data(), host_.in.size(), *venue.gpu);
  }

  /// Makes what the rungs are checked against.
  void run_plain_loop(Climb& result) const {
    Problem problem = placed(expected_.data(), host_.in.data(), layout_.b_offset);
    auto& [m, n, k] = problem.arrays.sizes;
    std::int64_t const all_rows = m;
    constexpr std::int64_t most_multiplications = 1 << 30;
    std::int64_t const rows =
        problem.task == Task::matmul ? std::max<std::int64_t>(most_multiplications / n / k, 1) : m;
    result.plain_is_estimated = rows < m;
    device::fill_bytes(expected_.data(), poison, expected_.size(), Device::cpu());
    if (result.plain_is_estimated) make_verified_matmul(problem);
    m = std::min(m, rows);
    auto const run = ladders::prepare(*ladder_.find("cpu-naive"), problem, venue_);
    double const first = seconds_of_one_call(run, Device::cpu());
    if (options_.timed) result.plain_seconds = typical_seconds(run, first, Device::cpu()) * all_rows / m;
  }

  [[nodiscard]] RungResult run(Rung const& rung) const {
    LadderBuffers const& buffers = buffers_on(venue_.memory_for(rung));
    Device const device = buffers.out.device();
    auto const call = ladders::prepare(rung, placed(buffers.out.data(), buffers.in.data(), layout_.b_offset),
                                       venue_, options_.launch);
    device::fill_bytes(buffers.out.data(), poison, layout_.out_bytes + guard_bytes, device);
    double const first = seconds_of_one_call(call, device);
    if (device != Device::cpu())
      device::download(host_.out.data(), buffers.out.data(), layout_.out_bytes + guard_bytes, device);
    RungResult result{&rung,
                      fault_against(rung.kind == Rung::Kind::memcpy ? host_.in.data() : expected_.data())};
    if (options_.timed && !result.fault && !venue_.emulates(rung))
      result.seconds = typical_seconds(call, first, device);
    return result;
  }

  [[nodiscard]] double copy_seconds() const {
    LadderBuffers const& buffers = gpu_ ? *gpu_ : host_;
    Device const device = buffers.in.device();
    return std::ranges::min(seconds_of_each(
        plain_copies(buffers.out.data(), buffers.in.data(), layout_.copy_bytes(), device), device));
  }

 private:
  [[nodiscard]] Problem placed(std::byte* out, std::byte const* in, std::size_t b_offset) const {
    return {problem_.task, problem_.dtype, {out, in, in + b_offset, problem_.arrays.sizes}};
  }

  [[nodiscard]] LadderBuffers const& buffers_on(Device device) const {
    return device == Device::cpu() ? host_ : *gpu_;
  }

  void make_verified_matmul(Problem const& problem) const {
    evaluate(problem.out(), ladder_.expression, problem.operands());
    reference::Verdict const verdict =
        reference::verify(problem.out(), ladder_.expression, problem.operands());
    if (verdict.wrong > 0)
      fail(ErrorCode::device_failure, "ladder: the CPU's product is wrong: {}", verdict.example);
  }

  [[nodiscard]] std::optional<std::string> fault_against(std::byte const* expected) const {
    std::byte const* const result = host_.out.data();
    std::byte const* const end = result + layout_.out_bytes;
    if (!parallel_equal(result, expected, layout_.out_bytes)) {
      return fmt::format("element {} of the result is wrong",
                         (std::mismatch(result, end, expected).first - result) / problem_.dtype.size());
    }
    if (std::count(end, end + guard_bytes, poison) != guard_bytes)
      return "bytes past the end of the result were written";
    return std::nullopt;
  }

  ladders::Ladder const& ladder_;
  Problem problem_;
  ladders::Venue const& venue_;
  ClimbOptions const& options_;
  LadderLayout layout_;
  LadderBuffers host_;
  std::optional<LadderBuffers> gpu_;
  Buffer expected_;
};

}  // namespace

Climb climb(ladders::Ladder const& ladder, ladders::Sizes sizes, std::span<Rung const* const> rungs,
            ladders::Venue const& venue, ClimbOptions const& options) {
  Climber const climber(ladder, sizes, venue, options);
  Climb result;
  climber.run_plain_loop(result);
  Rung const* const best = ladder.find(venue.gpu ? "transom" : "transom-cpu");
  if (options.timed)
    result.peak_seconds = ladder.task == Task::matmul ? climber.run(*best).seconds : climber.copy_seconds();
  for (Rung const* const rung : rungs) {
    if (rung->kind == Rung::Kind::plain_loop) {
      result.rungs.push_back({.rung = rung, .seconds = result.plain_seconds});
      continue;
    }
    RungResult& added = result.rungs.emplace_back(climber.run(*rung));
    bool const is_peak = ladder.task == Task::matmul ? rung == best : rung->kind == Rung::Kind::memcpy;
    if (is_peak && added.seconds) added.seconds = result.peak_seconds;
  }
  return result;
}

}  // namespace transom::bench
