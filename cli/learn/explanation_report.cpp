#include "learn/explanation_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <filesystem>

#include "architecture.hpp"

namespace transom::cli {
namespace {

using emulator::AccessCount;
using explain::Explanation;
using explain::LaunchReport;

bool is_shared(AccessCount const& count) { return count.site.array == emulator::shared_memory; }

char const* kind_name(AccessCount const& count) {
  return std::array{"load", "store", "atomic"}.at(static_cast<std::size_t>(count.site.kind));
}

std::string place_of(AccessCount const& count) {
  return fmt::format("{}:{}", std::filesystem::path(count.site.file).filename().string(), count.site.line);
}

char const* limit_words(hardware::Limit limit) {
  return std::array{"warps", "blocks", "registers", "shared memory"}.at(static_cast<std::size_t>(limit));
}

/// Outermost first, as a shape is.
std::vector<std::int64_t> outermost_first(Dims const& values) {
  return {std::make_reverse_iterator(values.end()), std::make_reverse_iterator(values.begin())};
}

std::string name_of(Explanation const& explanation, LoopNest::Operand const& operand) {
  return explanation.name_of(phantom_at(operand.data));
}

/// Waste of a few percent comes from the array's edges, and is not worth a word.
std::string verdict_of(AccessCount const& count) {
  double const used = count.fewest_units / count.units;
  if (count.site.kind == emulator::AccessKind::atomic)
    return used < 1 ? "lanes take turns at one word" : "no lane waits for another";
  if (is_shared(count)) {
    if (count.conflict_ways == 1) return "no conflict";
    if (used > 0.97) return "hardly any conflict";
    return fmt::format("{}{}-way conflict", used * count.conflict_ways > 1.01 ? "up to a " : "",
                       count.conflict_ways);
  }
  if (used > 0.97) return "coalesced";
  return fmt::format("{}: {:.0f}% of the sectors would do",
                     used >= 0.75 ? "coalesced, not aligned" : "not coalesced", 100 * used);
}

std::string accesses_as_text(Explanation const& explanation, LaunchReport const& step) {
  constexpr std::string_view row = "    {:<23}{:<18}{:>6}{:>13}{:>18}{:>8}  {}\n";
  std::string text = fmt::format(row, "where", "access", "bytes", "requests", "each takes", "fewest", "");
  text.erase(text.find_last_not_of(" \n") + 1).push_back('\n');
  for (AccessCount const& count : step.trace.accesses) {
    text += fmt::format(
        row, place_of(count), fmt::format("{} {}", kind_name(count), explanation.name_of(count.site.array)),
        count.site.bytes, step.trace.cut_short ? "many" : fmt::format("{:.0f}", count.requests),
        fmt::format("{:.1f} {}", count.units / count.requests, is_shared(count) ? "wavefronts" : "sectors"),
        fmt::format("{:.1f}", count.fewest_units / count.requests), verdict_of(count));
  }
  return text;
}

std::string occupancy_as_text(LaunchReport const& step, arch::GpuLimits const& gpu) {
  hardware::Occupancy const& occupancy = step.occupancy;
  std::string text =
      fmt::format("{:.2f}: {} {} on a multiprocessor, limited by {}; {}, {} bytes of shared memory a block",
                  occupancy.occupancy, occupancy.blocks_per_sm,
                  occupancy.blocks_per_sm == 1 ? "block" : "blocks", limit_words(occupancy.limited_by),
                  step.registers ? fmt::format("{} registers a thread", *step.registers)
                                 : "registers left out for want of a compiler",
                  step.shared_bytes);
  if (step.filled < occupancy.occupancy)
    text += fmt::format("\n{:13}but on {} multiprocessors this grid reaches only {:.2f}", "",
                        gpu.multiprocessors, step.filled);
  return text;
}

std::string step_as_text(Explanation const& explanation, LaunchReport const& step,
                         arch::GpuLimits const& gpu) {
  std::string text;
  auto const add = [&](std::string_view label, std::string const& value) {
    if (!value.empty()) text += fmt::format("  {:<11}{}\n", label, value);
  };
  add("why", step.why);
  if (step.nest) {
    LoopNest const& nest = *step.nest;
    add("loop nest", fmt::format("({})", fmt::join(outermost_first(nest.extents), ", ")));
    for (LoopNest::Operand const& operand : nest.operands) {
      add("", fmt::format("{}: {}-byte elements, byte strides ({})", name_of(explanation, operand),
                          operand.element_size, fmt::join(outermost_first(operand.strides), ", ")));
    }
  }
  if (step.source.empty()) return text;
  add("tile", step.tile);
  for (std::size_t at = 0; at < step.walks.size(); ++at)
    add("", fmt::format("{}: {}", name_of(explanation, step.nest->operands[at]), step.walks[at]));
  add("launch", fmt::format("a grid of {}, in blocks of {}", dim3_text(step.grid), dim3_text(step.block)));
  add("occupancy", occupancy_as_text(step, gpu));
  int const needed = explain::bytes_to_hide_latency(gpu);
  add("in flight",
      fmt::format("{:.1f} KiB of loads on a multiprocessor; about {} KiB hide the latency of memory",
                  step.bytes_in_flight / 1024, needed / 1024));
  emulator::Trace const& trace = step.trace;
  add("accesses",
      !step.untraced.empty() ? step.untraced
      : trace.cut_short      ? "from the start of one block"
      : trace.traced_blocks == trace.blocks
          ? "counted in every block"
          : fmt::format("counted in {} of the {} blocks, and scaled up", trace.traced_blocks, trace.blocks));
  return text + accesses_as_text(explanation, step);
}

nlohmann::ordered_json access_as_json(Explanation const& explanation, AccessCount const& count) {
  nlohmann::ordered_json json{{"where", place_of(count)},
                              {"kind", kind_name(count)},
                              {"memory", is_shared(count) ? "shared" : "global"},
                              {"array", explanation.name_of(count.site.array)},
                              {"bytes", count.site.bytes},
                              {"requests", count.requests}};
  std::string const unit = is_shared(count) ? "wavefronts" : "sectors";
  json[unit] = count.units;
  json["fewest_" + unit] = count.fewest_units;
  json[unit + "_per_request"] = count.units / count.requests;
  if (is_shared(count)) json["conflict_ways"] = count.conflict_ways;
  return json;
}

nlohmann::ordered_json step_as_json(Explanation const& explanation, LaunchReport const& step,
                                    arch::GpuLimits const& gpu) {
  nlohmann::ordered_json json{{"kernel", step.kernel}, {"why", step.why}, {"launches", step.launches}};
  if (step.nest) {
    json["loop_nest"] = {{"extents", outermost_first(step.nest->extents)}};
    for (LoopNest::Operand const& operand : step.nest->operands) {
      json["loop_nest"]["operands"].push_back({{"array", name_of(explanation, operand)},
                                               {"element_bytes", operand.element_size},
                                               {"byte_strides", outermost_first(operand.strides)}});
    }
  }
  if (step.source.empty()) return json;
  if (!step.tile.empty()) json["tile"] = step.tile;
  json["grid"] = {step.grid.x, step.grid.y, step.grid.z};
  json["block"] = {step.block.x, step.block.y, step.block.z};
  json["registers"] = step.registers ? nlohmann::ordered_json(*step.registers) : nullptr;
  json["shared_bytes"] = step.shared_bytes;
  json["blocks_per_sm"] = step.occupancy.blocks_per_sm;
  json["occupancy"] = step.occupancy.occupancy;
  json["occupancy_of_grid"] = step.filled;
  json["bytes_in_flight"] = step.bytes_in_flight;
  json["bytes_to_hide_latency"] = explain::bytes_to_hide_latency(gpu);
  json["traced_blocks"] = step.trace.traced_blocks;
  json["counts_are_whole"] = !step.trace.cut_short && step.untraced.empty();
  json["accesses"] = nlohmann::ordered_json::array();
  for (AccessCount const& count : step.trace.accesses)
    json["accesses"].push_back(access_as_json(explanation, count));
  return json;
}

}  // namespace

std::string explanation_as_text(Explanation const& explanation, arch::GpuLimits const& gpu) {
  std::string text;
  for (auto const& [name, dtype, shape] : std::span(explanation.arrays).subspan(1))
    text += fmt::format("{} is {} {}; ", name, to_string(dtype), to_string(shape));
  Explanation::Array const& result = explanation.arrays.front();
  text +=
      fmt::format("the result is {} {}; on {}\n", to_string(result.dtype), to_string(result.shape), gpu.name);
  if (explanation.steps.empty()) text += "The result is empty, so nothing is launched.\n";
  int number = 0;
  for (LaunchReport const& step : explanation.steps) {
    text += fmt::format("\n{}{}{}\n", explanation.steps.size() > 1 ? fmt::format("{}. ", ++number) : "",
                        step.kernel, step.launches > 1 ? fmt::format(", {} times", step.launches) : "");
    text += step_as_text(explanation, step, gpu);
  }
  return text;
}

nlohmann::ordered_json steps_as_json(Explanation const& explanation, arch::GpuLimits const& gpu) {
  auto steps = nlohmann::ordered_json::array();
  for (LaunchReport const& step : explanation.steps) steps.push_back(step_as_json(explanation, step, gpu));
  return steps;
}

}  // namespace transom::cli
