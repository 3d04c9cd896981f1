#include "bench/sampling.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "bench/host_loops.hpp"
#include "exec/device/stream.hpp"

namespace transom::bench {
namespace {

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

  [[nodiscard]] std::vector<double> const& samples() const { return samples_; }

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

}  // namespace

std::vector<Contender> plain_copies(std::byte* to, std::byte const* from, std::size_t bytes, Device device) {
  if (device.kind() != Device::Kind::cpu) {
    return {repeating([=] { device::copy_bytes(to, from, bytes, device); })};
  }
  return {repeating([=] { parallel_memcpy(to, from, bytes); }),
          repeating([=] { parallel_stream_copy(to, from, bytes); })};
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

std::vector<std::vector<double>> sample_in_turn(std::vector<Contender> const& contenders, Device device) {
  device::Timer timer(device);
  std::vector<Sampler> samplers;
  for (Contender const& contender : contenders) samplers.emplace_back(contender, device).calibrate(timer);
  auto const deadline = std::chrono::steady_clock::now() + time_per_case;
  for (int round = 0; round < max_rounds; ++round) {
    if (round >= min_rounds && std::chrono::steady_clock::now() > deadline) break;
    for (Sampler& sampler : samplers) sampler.sample(timer);
  }
  std::vector<std::vector<double>> samples(samplers.size());
  std::ranges::transform(samplers, samples.begin(), &Sampler::samples);
  return samples;
}

std::vector<double> seconds_of_each(std::vector<Contender> const& contenders, Device device) {
  std::vector<double> medians(contenders.size());
  std::ranges::transform(sample_in_turn(contenders, device), medians.begin(), median);
  return medians;
}

}  // namespace transom::bench
