#include "bench_command.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "bench/cases.hpp"
#include "bench/workbench.hpp"
#include "console.hpp"
#include "cpu/copy.hpp"
#include "device/choice.hpp"
#include "device/inventory.hpp"
#include "device/stream.hpp"
#include "transom/threads.hpp"

namespace transom::cli {
namespace {

using Json = nlohmann::ordered_json;

struct Result {
  bench::Case item;
  std::optional<std::string> fault;  ///< A wrong result is not timed.
  bench::Timing timing;
};

struct Summary {
  double geometric_mean;
  Result const* worst;
};

std::vector<bench::Case> select_cases(BenchArguments const& arguments) {
  auto cases = arguments.cases ? bench::read_cases(*arguments.cases == "-" ? "/dev/stdin" : *arguments.cases)
                               : bench::builtin_cases();
  if (!arguments.suite) return cases;
  try {
    return bench::cases_of_suite(std::move(cases), *arguments.suite);
  } catch (Error const& error) {
    throw UsageError(error.what());
  }
}

/// Of the right results, if there are any.
std::optional<Summary> summarize(std::vector<Result> const& results) {
  double log_sum = 0;
  int count = 0;
  Result const* worst = nullptr;
  for (Result const& result : results) {
    if (result.fault) continue;
    double const fraction = result.timing.fraction_of_copy();
    log_sum += std::log(fraction);
    ++count;
    if (worst == nullptr || fraction < worst->timing.fraction_of_copy()) worst = &result;
  }
  if (worst == nullptr) return std::nullopt;
  return Summary{std::exp(log_sum / count), worst};
}

std::string heading(device::DeviceInfo const& info) {
  std::string const threads = info.device == Device::cpu()
                                  ? fmt::format(", {}, threads: {}", cpu::instruction_set(), num_threads())
                                  : "";
  return fmt::format("{}: {}{}\n{:<20} {:<10} {:>8} {:>9} {:>8} {:>9} {:>8}\n", to_string(info.device),
                     info.name, threads, "case", "dtype", "MB", "ms", "GB/s", "copy GB/s", "fraction");
}

std::string row(Result const& result) {
  auto const bytes = static_cast<double>(result.item.bytes());
  std::string const start =
      fmt::format("{:<20} {:<10} {:8.1f}", result.item.name, to_string(result.item.dtype), bytes / 1e6);
  if (result.fault) return fmt::format("{} {}\n", start, *result.fault);
  double const gigabytes_moved = 2 * bytes / 1e9;
  bench::Timing const& timing = result.timing;
  return fmt::format("{} {:9.3f} {:8.1f} {:9.1f} {:8.3f}\n", start, timing.seconds * 1e3,
                     gigabytes_moved / timing.seconds, gigabytes_moved / timing.copy_seconds,
                     timing.fraction_of_copy());
}

Json to_json(Result const& result) {
  bench::Case const& item = result.item;
  Json json;
  json["name"] = item.name;
  json["suite"] = item.suite;
  json["dtype"] = to_string(item.dtype);
  json["shape"] = std::vector(item.shape.begin(), item.shape.end());
  json["axes"] = std::vector(item.axes.begin(), item.axes.end());
  json["bytes"] = item.bytes();
  json["verified"] = !result.fault;
  if (result.fault) {
    json["error"] = *result.fault;
  } else {
    json["seconds"] = result.timing.seconds;
    json["copy_seconds"] = result.timing.copy_seconds;
    json["fraction_of_copy"] = result.timing.fraction_of_copy();
  }
  return json;
}

std::string json_report(device::DeviceInfo const& info, std::vector<Result> const& results) {
  Json json;
  json["device"] = to_string(info.device);
  json["hardware"] = info.name;
  if (info.device == Device::cpu()) {
    json["instruction_set"] = cpu::instruction_set();
    json["threads"] = num_threads();
  }
  if (auto const summary = summarize(results)) {
    json["geometric_mean"] = summary->geometric_mean;
    json["worst"] = summary->worst->timing.fraction_of_copy();
    json["worst_case"] = summary->worst->item.name;
  }
  for (Result const& result : results) json["cases"].push_back(to_json(result));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

void run_bench(BenchArguments const& arguments, SharedOptions const& options) {
  std::vector<bench::Case> const cases = select_cases(arguments);
  device::DeviceInfo const info = device::describe(device::choose(options.device));
  // The table grows as the cases run. With --json it is only progress.
  auto const show = [&](std::string const& text) { options.json ? print_aside(text) : print(text); };

  device::Timer clock(Device::cpu());
  clock.start();
  bench::Workbench const workbench(info.device, std::ranges::max(cases, {}, &bench::Case::bytes).bytes());
  double const setup_seconds = clock.stop();
  double check_seconds = 0;
  double timing_seconds = 0;

  show(heading(info));
  std::vector<Result> results;
  for (bench::Case const& item : cases) {
    bench::Contender const contender = workbench.transom_contender(item);
    clock.start();
    Result result{item, workbench.find_fault(item, contender), {}};
    check_seconds += clock.stop();
    clock.start();
    if (!result.fault) result.timing = workbench.time(item, contender);
    timing_seconds += clock.stop();
    show(row(result));
    results.push_back(std::move(result));
  }

  if (auto const summary = summarize(results)) {
    show(fmt::format("Fraction of copy speed: geometric mean {:.3f}, worst {:.3f} ({})\n",
                     summary->geometric_mean, summary->worst->timing.fraction_of_copy(),
                     summary->worst->item.name));
  }
  if (options.json) print(json_report(info, results));
  if (options.time) {
    note(fmt::format("set up in {:.2f} s, verified in {:.2f} s, timed in {:.2f} s", setup_seconds,
                     check_seconds, timing_seconds));
  }
  auto const wrong = std::ranges::count_if(results, [](Result const& one) { return one.fault.has_value(); });
  if (wrong > 0) {
    throw std::runtime_error(fmt::format("bench: {} of {} results are wrong", wrong, results.size()));
  }
}

}  // namespace transom::cli
