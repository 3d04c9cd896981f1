#include "bench/workbench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <vector>

#include "bench/host_loops.hpp"
#include "device/stream.hpp"
#include "device/transfer.hpp"
#include "os/fail.hpp"
#include "reference/verify.hpp"
#include "transom/copy.hpp"
#include "transom/matmul.hpp"

namespace transom::bench {
namespace {

/// A NaN in every float format, and a byte that a permutation's input never holds.
constexpr std::byte poison{0xFF};
/// Poisoned after the output too, to catch a write past its end.
constexpr std::size_t guard_bytes = 4096;

/// Long enough to drown the microsecond or so by which a timer errs.
constexpr double batch_seconds = 5e-3;
constexpr double max_batch = 10'000;
/// Slow work stops at `min_rounds` once it has had this long.
constexpr std::chrono::milliseconds time_per_case{400};
constexpr int min_rounds = 3;
constexpr int max_rounds = 9;

/// Times one contender in batches of back-to-back calls.
class Sampler {
 public:
  Sampler(Contender contender, Device device) : contender_(std::move(contender)), device_(device) {}

  void calibrate(device::Timer& timer) {
    batch_ = static_cast<int>(std::min(std::ceil(batch_seconds / time_batch(timer)), max_batch));
  }

  void sample(device::Timer& timer) { samples_.push_back(time_batch(timer) / batch_); }

  [[nodiscard]] double median() {
    std::ranges::sort(samples_);
    return (samples_[samples_.size() / 2] + samples_[(samples_.size() - 1) / 2]) / 2;
  }

 private:
  double time_batch(device::Timer& timer) const {
    // Untimed calls keep a GPU busy while the host queues the batch, so the timer never sees it idle.
    if (device_.kind() != Device::Kind::cpu) contender_.run(2);
    timer.start();
    contender_.run(batch_);
    double const seconds = timer.stop();
    if (contender_.finish) contender_.finish();
    return std::max(seconds, 1e-9);
  }

  Contender contender_;
  Device device_;
  int batch_ = 1;
  std::vector<double> samples_;
};

template <class Call>
Contender repeating(Call const& call) {
  return {[call](int count) {
    for (int done = 0; done < count; ++done) call();
  }};
}

/// The plain copies of a device. The fastest is the yardstick.
std::vector<Contender> plain_copies(std::byte* to, std::byte const* from, std::size_t bytes, Device device) {
  if (device.kind() != Device::Kind::cpu) {
    return {repeating([=] { device::copy_bytes(to, from, bytes, device); })};
  }
  return {repeating([=] { parallel_memcpy(to, from, bytes); }),
          repeating([=] { parallel_stream_copy(to, from, bytes); })};
}

/// The median of each. They are sampled in turn.
std::vector<double> seconds_of_each(std::vector<Contender> const& contenders, Device device) {
  device::Timer timer(device);
  std::vector<Sampler> samplers;
  for (Contender const& contender : contenders) samplers.emplace_back(contender, device).calibrate(timer);
  auto const deadline = std::chrono::steady_clock::now() + time_per_case;
  for (int round = 0; round < max_rounds; ++round) {
    if (round >= min_rounds && std::chrono::steady_clock::now() > deadline) break;
    for (Sampler& sampler : samplers) sampler.sample(timer);
  }
  std::vector<double> medians(samplers.size());
  std::ranges::transform(samplers, medians.begin(), &Sampler::median);
  return medians;
}

}  // namespace

Workbench::Workbench(Device device, std::size_t max_bytes)
    : output_(max_bytes + guard_bytes, device), host_input_(max_bytes), expected_(max_bytes) {
  fill_with_finite_numbers(host_input_.data(), max_bytes);
  if (!on_gpu()) return;
  downloaded_ = device::Buffer(output_.size());
  gpu_input_ = device::Buffer(max_bytes, device);
  device::upload(gpu_input_.data(), host_input_.data(), max_bytes, device);
}

void Workbench::check_fits(std::size_t bytes) const {
  if (bytes <= host_input_.size()) return;
  fail(ErrorCode::invalid_argument, "bench: a case needs {} bytes, but the buffers have {}", bytes,
       host_input_.size());
}

void Workbench::load(ExpressionCase const& item) const {
  check_fits(item.buffer_bytes());
  std::uint64_t seed = 0;
  for (ExpressionCase::Array const& operand : item.operands) {
    std::byte* const data = host_input_.data() + operand.offset;
    if (operand.largest) {
      fill_with_small_integers(data, operand.bytes(), operand.dtype, *operand.largest, ++seed);
    } else {
      fill_with_operands(data, operand.bytes(), operand.dtype, ++seed);
    }
    if (on_gpu()) device::upload(gpu_input_.data() + operand.offset, data, operand.bytes(), device());
  }
}

Contender Workbench::transom_contender(Case const& item) const {
  return repeating(
      [out = item.out_view(output(), device()), in = item.in_view(input(), device())] { copy(out, in); });
}

Contender Workbench::transom_contender(ExpressionCase const& item) const {
  return repeating([out = item.out_view(output(), device()), expression = item.expression,
                    operands = item.in_views(input(), device())] { evaluate(out, expression, operands); });
}

Contender Workbench::transom_contender(ProductCase const& item) const {
  return repeating([out = item.out_view(output(), device()), a = item.factor(0, input(), device()),
                    b = item.factor(1, input(), device())] { matmul(out, a, b, {.dtype = out.dtype()}); });
}

std::optional<std::string> Workbench::run_and_check(Contender const& contender, std::size_t result_bytes,
                                                    Check const& check) const {
  device::fill_bytes(output(), poison, result_bytes + guard_bytes, device());
  device::synchronize(device());
  contender.run(1);
  auto const* result = contender.finish ? static_cast<std::byte const*>(contender.finish()) : output();
  std::size_t const guarded_bytes = result == output() ? result_bytes + guard_bytes : result_bytes;
  if (on_gpu()) {
    device::download(downloaded_.data(), result, guarded_bytes, device());
    result = downloaded_.data();
  }

  if (auto fault = check(result)) return fault;
  if (std::any_of(result + result_bytes, result + guarded_bytes,
                  [](std::byte value) { return value != poison; })) {
    return "bytes past the end of the result were written";
  }
  return std::nullopt;
}

std::optional<std::string> Workbench::find_fault(Case const& item, Contender const& contender) const {
  std::size_t const bytes = item.bytes();
  check_fits(bytes);
  return run_and_check(contender, bytes, [&](std::byte const* result) -> std::optional<std::string> {
    parallel_reference_copy(item.out_view(expected_.data()), item.in_view(host_input()));
    if (parallel_equal(result, expected_.data(), bytes)) return std::nullopt;
    auto const wrong = std::mismatch(result, result + bytes, expected_.data()).first;
    return fmt::format("element {} of the result {}", (wrong - result) / item.dtype.size(),
                       *wrong == poison ? "was never written" : "is wrong");
  });
}

std::optional<std::string> Workbench::find_fault(ExpressionCase const& item,
                                                 Contender const& contender) const {
  check_fits(item.buffer_bytes());
  return run_and_check(contender, item.result.bytes(),
                       [&](std::byte const* result) -> std::optional<std::string> {
                         ConstView const view(result, item.result.dtype, item.result.shape);
                         reference::Verdict const verdict =
                             reference::verify(view, item.expression, item.in_views(host_input()));
                         if (verdict.wrong > 0) return verdict.example;
                         if (verdict.undecided == view.size())
                           return "rounding errors could explain any result, so none can be checked";
                         return std::nullopt;
                       });
}

std::optional<std::string> Workbench::find_peer_fault(ExpressionCase const& item,
                                                      Contender const& peer) const {
  check_fits(item.buffer_bytes());
  std::size_t const bytes = item.result.bytes();
  item.run(output(), input(), device());
  device::download(expected_.data(), output(), bytes, device());
  return run_and_check(peer, bytes, [&](std::byte const* result) -> std::optional<std::string> {
    if (parallel_close(result, expected_.data(), bytes, item.result.dtype)) return std::nullopt;
    return "the result is not close to Transom's";
  });
}

Timing Workbench::time(std::size_t bytes, Contender const& contender) const {
  check_fits(bytes);
  std::vector<Contender> contenders = plain_copies(output(), input(), bytes, device());
  contenders.push_back(contender);
  std::vector<double> const seconds = seconds_of_each(contenders, device());
  return {.seconds = seconds.back(), .copy_seconds = *std::min_element(seconds.begin(), seconds.end() - 1)};
}

Timing Workbench::time(Contender const& contender) const {
  return {.seconds = seconds_of_each({contender}, device()).front()};
}

}  // namespace transom::bench
