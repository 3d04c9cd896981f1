#include "commands.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <variant>
#include <vector>

#include "bench/case_table.hpp"
#include "bench/workbench.hpp"
#include "console.hpp"
#include "cpu/copy/copy.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/inventory.hpp"
#include "timings.hpp"
#include "transom/threads.hpp"

namespace transom::cli {
namespace {

using Json = nlohmann::ordered_json;

struct Score {
  std::string name;
  DType dtype;
  std::size_t bytes;
  Json description;
  std::optional<std::string> fault;  ///< A wrong result is not timed.
  bench::Timing timing;
  std::optional<double> operations = std::nullopt;  ///< Of a matmul.

  /// In 10^12 operations a second, or else as a fraction of copy speed.
  [[nodiscard]] double value() const {
    return operations ? *operations / timing.seconds / 1e12 : timing.fraction_of_copy();
  }
};

struct Summary {
  double geometric_mean;
  Score const* worst;
};

bench::CaseTable select_cases(BenchArguments const& arguments, bool for_gpu) {
  auto cases = arguments.cases ? bench::read_cases(*arguments.cases == "-" ? "/dev/stdin" : *arguments.cases)
                               : bench::builtin_permutations();
  if (!arguments.suite) return cases;
  try {
    if (arguments.cases) return bench::cases_of_suite({cases}, *arguments.suite);
    return bench::cases_of_suite(
        {cases, bench::builtin_in_place(), bench::builtin_expressions(), bench::builtin_matmuls(for_gpu)},
        *arguments.suite);
  } catch (Error const& error) {
    throw UsageError(error.what());
  }
}

/// Of the right results, if there are any.
std::optional<Summary> summarize(std::vector<Score> const& results) {
  double log_sum = 0;
  int count = 0;
  Score const* worst = nullptr;
  for (Score const& result : results) {
    if (result.fault) continue;
    log_sum += std::log(result.value());
    ++count;
    if (worst == nullptr || result.value() < worst->value()) worst = &result;
  }
  if (worst == nullptr) return std::nullopt;
  return Summary{std::exp(log_sum / count), worst};
}

std::string heading(device::DeviceInfo const& info, bool of_matmuls) {
  std::string const threads = info.device == Device::cpu()
                                  ? fmt::format(", {}, threads: {}", cpu::instruction_set(), num_threads())
                                  : "";
  std::string const rates = of_matmuls ? fmt::format("{:>14}", "10^12 ops/s")
                                       : fmt::format("{:>8} {:>9} {:>8}", "GB/s", "copy GB/s", "fraction");
  return fmt::format("{}: {}{}\n{:<20} {:<10} {:>8} {:>9} {}\n", to_string(info.device), info.name, threads,
                     "case", "dtype", "MB", "ms", rates);
}

std::string row(Score const& result) {
  auto const bytes = static_cast<double>(result.bytes);
  std::string const start =
      fmt::format("{:<20} {:<10} {:8.1f}", result.name, to_string(result.dtype), bytes / 1e6);
  if (result.fault) return fmt::format("{} {}\n", start, *result.fault);
  if (result.operations)
    return fmt::format("{} {:9.4f} {:14.4f}\n", start, result.timing.seconds * 1e3, result.value());
  double const gigabytes_moved = 2 * bytes / 1e9;
  bench::Timing const& timing = result.timing;
  return fmt::format("{} {:9.3f} {:8.1f} {:9.1f} {:8.3f}\n", start, timing.seconds * 1e3,
                     gigabytes_moved / timing.seconds, gigabytes_moved / timing.copy_seconds,
                     timing.fraction_of_copy());
}

Json list_of(Dims const& dims) { return std::vector(dims.begin(), dims.end()); }

Score unscored(bench::Case const& item) {
  Json json{{"name", item.name},
            {"suite", item.suite},
            {"dtype", to_string(item.dtype)},
            {"shape", list_of(item.shape)},
            {"axes", list_of(item.axes)}};
  return {item.name, item.dtype, item.bytes(), json, {}, {}};
}

/// The first operand stands for the input.
Score unscored(bench::ExpressionCase const& item) {
  auto const& first = item.operands.front();
  Json json{{"name", item.name},
            {"suite", item.suite},
            {"dtype", to_string(first.dtype)},
            {"shape", list_of(first.shape)},
            {"expression", item.expression.text()}};
  for (auto const& operand : item.operands) {
    json["operands"].push_back(
        {{"name", operand.name}, {"dtype", to_string(operand.dtype)}, {"shape", list_of(operand.shape)}});
  }
  return {item.name, first.dtype, item.bytes(), json, {}, {}};
}

Score unscored(bench::MatmulCase const& item) {
  Score score = unscored(static_cast<bench::ExpressionCase const&>(item));
  score.description["result_dtype"] = to_string(item.result.dtype);
  score.description["operations"] = item.operations();
  score.operations = item.operations();
  return score;
}

Json case_json(Score const& result) {
  Json json = result.description;
  json["bytes"] = result.bytes;
  json["verified"] = !result.fault;
  if (result.fault) {
    json["error"] = *result.fault;
  } else if (result.operations) {
    json["seconds"] = result.timing.seconds;
    json["teraoperations_per_second"] = result.value();
  } else {
    json["seconds"] = result.timing.seconds;
    json["copy_seconds"] = result.timing.copy_seconds;
    json["fraction_of_copy"] = result.timing.fraction_of_copy();
  }
  return json;
}

std::string json_report(device::DeviceInfo const& info, std::vector<Score> const& results) {
  Json json;
  json["device"] = to_string(info.device);
  json["hardware"] = info.name;
  if (info.device == Device::cpu()) {
    json["instruction_set"] = cpu::instruction_set();
    json["threads"] = num_threads();
  }
  if (auto const summary = summarize(results)) {
    json["geometric_mean"] = summary->geometric_mean;
    json["worst"] = summary->worst->value();
    json["worst_case"] = summary->worst->name;
  }
  for (Score const& result : results) json["cases"].push_back(case_json(result));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

template <class Case>
void run_cases(std::vector<Case> const& cases, SharedOptions const& options) {
  constexpr bool of_matmuls = std::is_same_v<Case, bench::MatmulCase>;
  device::DeviceInfo const info = device::describe(device::choose(options.device));
  // The table grows as the cases run. With --json it is only progress.
  auto const show = [&](std::string const& text) { options.json ? print_aside(text) : print(text); };

  double setup_seconds = 0;
  double check_seconds = 0;
  double timing_seconds = 0;
  std::size_t const max_bytes = std::ranges::max(cases, {}, &Case::buffer_bytes).buffer_bytes();
  bench::Workbench const workbench =
      timed(setup_seconds, [&] { return bench::Workbench(info.device, max_bytes); });

  show(heading(info, of_matmuls));
  std::vector<Score> results;
  for (Case const& item : cases) {
    if constexpr (std::is_base_of_v<bench::ExpressionCase, Case>) {
      timed(setup_seconds, [&] { workbench.load(item); });
    }
    bench::Contender const contender = workbench.transom_contender(item);
    Score result = unscored(item);
    result.fault = timed(check_seconds, [&] { return workbench.find_fault(item, contender); });
    if (!result.fault) {
      result.timing = timed(timing_seconds, [&] {
        return of_matmuls ? workbench.time(contender) : workbench.time(item.bytes(), contender);
      });
    }
    show(row(result));
    results.push_back(std::move(result));
  }

  if (auto const summary = summarize(results)) {
    show(fmt::format("{}: geometric mean {:.3f}, worst {:.3f} ({})\n",
                     of_matmuls ? "10^12 operations a second" : "Fraction of copy speed",
                     summary->geometric_mean, summary->worst->value(), summary->worst->name));
  }
  if (options.json) print(json_report(info, results));
  if (options.time) {
    note(fmt::format("set up in {:.2f} s, verified in {:.2f} s, timed in {:.2f} s", setup_seconds,
                     check_seconds, timing_seconds));
  }
  auto const wrong = std::ranges::count_if(results, [](Score const& one) { return one.fault.has_value(); });
  if (wrong > 0) {
    throw std::runtime_error(fmt::format("bench: {} of {} results are wrong", wrong, results.size()));
  }
}

}  // namespace

void run_bench(BenchArguments const& arguments, SharedOptions const& options) {
  bool const for_gpu = options.device != "auto" && options.device != "cpu";
  std::visit([&](auto const& cases) { run_cases(cases, options); }, select_cases(arguments, for_gpu));
}

}  // namespace transom::cli
