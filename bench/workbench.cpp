#include "bench/workbench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "bench/host_loops.hpp"
#include "exec/device/stream.hpp"
#include "os/fail.hpp"
#include "reference/verify.hpp"
#include "transom/copy.hpp"
#include "transom/matmul.hpp"
#include "transom/transpose_inplace.hpp"

namespace transom::bench {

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
  if (item.is_in_place()) {
    return repeating([array = View(output(), item.dtype, item.shape, device()), axes = item.axes] {
      transpose_inplace(array, axes);
    });
  }
  return repeating(
      [out = item.out_view(output(), device()), in = item.in_view(input(), device())] { copy(out, in); });
}

Contender Workbench::transom_contender(ExpressionCase const& item) const {
  return repeating([out = item.out_view(output(), device()), expression = item.expression,
                    operands = item.in_views(input(), device())] { evaluate(out, expression, operands); });
}

Contender Workbench::transom_contender(MatmulCase const& item) const {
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
  Contender checked = contender;
  if (item.is_in_place()) {
    checked.run = [&](int count) {
      copy(View(output(), uint8, {bytes}, device()), ConstView(input(), uint8, {bytes}, device()));
      contender.run(count);
    };
  }
  return run_and_check(checked, bytes, [&](std::byte const* result) -> std::optional<std::string> {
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

std::optional<std::string> Workbench::find_library_fault(ExpressionCase const& item,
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

Timing Workbench::time_library(MatmulCase const& item, Contender const& peer) const {
  if (!on_gpu()) return time(peer);
  Contender const ours = transom_contender(item);
  ours.run(1);
  // The clock falls in steps, and one in the middle round would split two medians. So each round gives a
  // ratio.
  auto const samples = sample_in_turn({peer, ours}, device());
  std::vector<double> ratios(samples[0].size());
  std::ranges::transform(samples[1], samples[0], ratios.begin(), std::divides());
  return {.seconds = median(samples[0]), .transom_seconds = median(samples[0]) * median(ratios)};
}

}  // namespace transom::bench
