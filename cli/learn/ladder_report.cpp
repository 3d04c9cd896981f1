#include "learn/ladder_report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "exec/device/inventory.hpp"
#include "learn/explanation_report.hpp"
#include "learn/rungs.hpp"

namespace transom::cli {
namespace {

using Figure = std::optional<double>;

/// A row of the table. What does not apply is empty.
struct RungFigures {
  Figure seconds;
  Figure speedup;
  Figure fraction_of_peak;
  Figure occupancy;
  Figure sectors_per_request;
  Figure sectors_used;
  Figure conflict_ways;
  Figure bytes_in_flight;
};

/// The one that does the arithmetic of a matmul, or else moves the most.
explain::LaunchReport const& main_step(std::vector<explain::LaunchReport> const& steps) {
  return *std::ranges::max_element(steps, {}, [](explain::LaunchReport const& step) {
    return std::pair(!step.untraced.empty(), explain::totals_of({&step, 1}, false).units);
  });
}

RungFigures figures_of(LadderRun const& run, std::size_t index) {
  RungFigures figures;
  figures.seconds = run.climb.rungs[index].seconds;
  if (figures.seconds) figures.speedup = *run.climb.plain_seconds / *figures.seconds;
  if (figures.seconds && run.climb.peak_seconds)
    figures.fraction_of_peak = *run.climb.peak_seconds / *figures.seconds;
  std::vector<explain::LaunchReport> const& steps = run.explanations[index].steps;
  explain::Totals const global = explain::totals_of(steps, false);
  if (global.requests == 0) return figures;
  figures.occupancy = main_step(steps).filled;
  figures.bytes_in_flight = main_step(steps).bytes_in_flight;
  figures.sectors_per_request = global.units / global.requests;
  figures.sectors_used = global.fewest_units / global.units;
  if (int const ways = explain::totals_of(steps, true).conflict_ways; ways > 0) figures.conflict_ways = ways;
  return figures;
}

/// With three significant digits, or all those before the point.
std::string rounded(double value) {
  return fmt::format("{:.{}f}", value, std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 0, 4));
}

std::string time_text(double seconds) {
  return seconds >= 1      ? rounded(seconds) + " s"
         : seconds >= 1e-3 ? rounded(seconds * 1e3) + " ms"
                           : rounded(seconds * 1e6) + " us";
}

std::string bar(double fraction) {
  constexpr int width = 20;
  std::string text;
  for (long cell = 0; cell < std::lround(std::min(fraction, 1.2) * width); ++cell) text += "█";
  return text.empty() ? "▏" : text;
}

std::string check_text(LadderRun const& run, bench::RungResult const& result) {
  if (result.rung->kind == ladders::Rung::Kind::plain_loop)
    return run.climb.plain_is_estimated ? "estimated" : "reference";
  return result.fault ? "WRONG" : run.venue.emulates(*result.rung) ? "ok, emulated" : "ok";
}

template <class... Cells>
std::string ladder_row(Cells const&... cells) {
  std::string text = fmt::format("{:<15}{:<13}{:>8}{:>9}{:>10}{:>9}{:>6}{:>9}{:>10}{:>9}  {}", cells...);
  return text.erase(text.find_last_not_of(' ') + 1) + '\n';
}

}  // namespace

std::string ladder_heading(ladders::Ladder const& ladder, ladders::Venue const& venue) {
  return fmt::format(
      "{} in {}, {}\n", ladder.expression.text(), to_string(ladder.dtype),
      venue.gpu ? fmt::format("on {} ({})", to_string(*venue.gpu), device::describe(*venue.gpu).name)
                : fmt::format("with no GPU: its rungs are emulated and not timed, and predicted for {}",
                              venue.limits.name));
}

std::string run_as_text(LadderRun const& run) {
  std::string text = fmt::format("\n{}\n", sizes_text(run.sizes, run.ladder.task));
  text += ladder_row("rung", "check", "time", "speed-up", "occupancy", "sectors", "used", "conflict",
                     "in flight", "ceiling", "");
  for (std::size_t index = 0; index < run.climb.rungs.size(); ++index) {
    bench::RungResult const& result = run.climb.rungs[index];
    RungFigures const figures = figures_of(run, index);
    auto const cell = [](Figure figure, fmt::format_string<double> form, double scale = 1) {
      return figure ? fmt::format(form, *figure * scale) : "-";
    };
    text += ladder_row(
        result.rung->name, check_text(run, result), figures.seconds ? time_text(*figures.seconds) : "-",
        figures.speedup ? rounded(*figures.speedup) : "-", cell(figures.occupancy, "{:.2f}"),
        cell(figures.sectors_per_request, "{:.1f}"), cell(figures.sectors_used, "{:.0f}%", 100),
        figures.conflict_ways == 1 ? "none" : cell(figures.conflict_ways, "{:.0f}-way"),
        cell(figures.bytes_in_flight, "{:.1f} KiB", 1.0 / 1024), cell(figures.fraction_of_peak, "{:.3f}"),
        figures.fraction_of_peak ? bar(*figures.fraction_of_peak) : "");
  }
  return text;
}

std::string ladder_legend(ladders::Ladder const& ladder, ladders::Venue const& venue) {
  return fmt::format(
      R"(
speed-up   over cpu-naive
occupancy  the share of the GPU's warps that this launch fills
sectors    for each request to global memory, and the share of them that would do if it were coalesced
conflict   the worst in shared memory
in flight  loads on each multiprocessor, of which about {} KiB hide the latency of memory
ceiling    speed as a fraction of {} on the {}
For each access of a rung: transom explain --kernel {}/NAME
)",
      explain::bytes_to_hide_latency(venue.limits) / 1024,
      ladder.task == ladders::Task::matmul ? "Transom's" : "a plain copy's with the same traffic",
      venue.gpu ? "GPU" : "CPU", ladder.name);
}

nlohmann::ordered_json ladder_as_json(ladders::Ladder const& ladder, ladders::Venue const& venue) {
  return {{"ladder", ladder.name},
          {"expression", ladder.expression.text()},
          {"dtype", to_string(ladder.dtype)},
          {"device", to_string(venue.gpu.value_or(Device::cpu()))},
          {"hardware", device::describe(venue.gpu.value_or(Device::cpu())).name},
          {"architecture", venue.limits.name}};
}

nlohmann::ordered_json run_as_json(LadderRun const& run) {
  using Json = nlohmann::ordered_json;
  auto const or_null = [](auto const& value) { return value ? Json(*value) : Json(); };
  Json json{{"m", run.sizes.m},
            {"n", run.sizes.n},
            {"k", run.sizes.k},
            {"ceiling_seconds", or_null(run.climb.peak_seconds)}};
  for (std::size_t index = 0; index < run.climb.rungs.size(); ++index) {
    bench::RungResult const& result = run.climb.rungs[index];
    ladders::Rung const& rung = *result.rung;
    RungFigures const figures = figures_of(run, index);
    json["rungs"].push_back(
        {{"name", rung.name},
         {"idea", rung.idea},
         {"verified", !result.fault},
         {"error", or_null(result.fault)},
         {"emulated", run.venue.emulates(rung)},
         {"estimated", rung.kind == ladders::Rung::Kind::plain_loop && run.climb.plain_is_estimated},
         {"seconds", or_null(figures.seconds)},
         {"speedup", or_null(figures.speedup)},
         {"fraction_of_ceiling", or_null(figures.fraction_of_peak)},
         {"occupancy", or_null(figures.occupancy)},
         {"sectors_per_request", or_null(figures.sectors_per_request)},
         {"sectors_used", or_null(figures.sectors_used)},
         {"conflict_ways", figures.conflict_ways ? Json(static_cast<int>(*figures.conflict_ways)) : Json()},
         {"bytes_in_flight", or_null(figures.bytes_in_flight)},
         {"steps", steps_as_json(run.explanations[index], run.venue.limits)}});
  }
  return json;
}

}  // namespace transom::cli
