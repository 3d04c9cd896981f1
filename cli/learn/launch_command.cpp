#include "learn/commands.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <vector>

#include "arch/launches.hpp"
#include "architecture.hpp"
#include "console.hpp"

namespace transom::cli {
namespace {

using arch::volume;
using hardware::Dim3;

struct LaunchQuestion {
  hardware::Architecture gpu;
  Dim3 data;
  hardware::LaunchRules rules;
};

std::string launches_as_json(std::vector<hardware::Launch> const& launches) {
  auto list = nlohmann::ordered_json::array();
  for (hardware::Launch const& launch : launches) {
    list.push_back({{"block", {launch.block.x, launch.block.y, launch.block.z}},
                    {"grid", {launch.grid.x, launch.grid.y, launch.grid.z}},
                    {"blocks", volume(launch.grid)},
                    {"idle_threads", launch.idle_threads},
                    {"reshaped", launch.is_reshaped}});
  }
  return list.dump(2) + '\n';
}

std::string idle_text(hardware::Launch const& launch) {
  return launch.idle_threads == 0 ? "no idle thread" : how_many(launch.idle_threads, "idle thread");
}

/// Why the largest square or cube, which is the usual guess, is not `best`. Empty if it is.
std::string about_largest_sides(LaunchQuestion const& question, hardware::Launch const& best) {
  int const rank = question.rules.block_rank;
  auto const with_side = [&](std::int64_t side) {
    return Dim3{side, rank > 1 ? side : 1, rank > 2 ? side : 1};
  };
  std::int64_t side = best.block.x;
  while (!arch::why_impossible(question.gpu, with_side(side + 1))) ++side;
  if (side == best.block.x) return {};
  hardware::Launch const largest =
      hardware::launch_with(question.gpu, question.data, question.rules, with_side(side));
  return fmt::format("{} is larger, with {}{}.\n", dim3_text(largest.block, rank), idle_text(largest),
                     volume(largest.block) % question.gpu.warp_size == 0 ? "" : ", and is not whole warps");
}

std::string explain_launch(LaunchQuestion const& question, hardware::Launch const& launch) {
  auto const& [gpu, data, rules] = question;
  std::int64_t const threads = volume(launch.block);
  std::string text =
      fmt::format("Blocks of {} on a grid of {}: {} of {}, and {}\n\n",
                  dim3_text(launch.block, rules.block_rank), dim3_text(launch.grid, rules.grid_rank),
                  how_many(volume(launch.grid), "block"), how_many(threads, "thread"), idle_text(launch));
  text += fmt::format("{} is {}, each with a thread of its own.\n", dim3_text(data),
                      how_many(volume(data), "element"));
  int const rank = std::max(rules.grid_rank, rules.block_rank);
  if (rank < arch::rank_of(data)) {
    text += fmt::format("The launch has fewer axes, so the data is folded to {}.\n",
                        dim3_text(arch::folded(data, rank)));
  }
  if (launch.is_reshaped) {
    text +=
        "A grid of the data's shape would be too long, so a block finds its place from its flat number.\n";
  } else if (rules.grid_rank < std::min(rank, arch::rank_of(data))) {
    text += fmt::format(
        "The blocks tile it on {} axes, and the grid's last axis counts through those that it lacks.\n",
        rank);
  }
  if (threads % gpu.warp_size != 0) {
    text += fmt::format("The block is not whole warps: its last has {} to spare.\n",
                        how_many(gpu.warp_size - threads % gpu.warp_size, "lane"));
  }
  return text + fmt::format("{} allows {} threads a block, and a grid of {}.\n", gpu.name,
                            gpu.max_threads_per_block, dim3_text(gpu.max_grid));
}

std::string launch_table(std::vector<hardware::Launch> const& launches, hardware::LaunchRules const& rules) {
  std::string text =
      "\nAmong blocks of whole warps, by fewest idle threads, then largest block, then widest x:\n";
  auto const add = [&](std::string_view block, auto const& threads, std::string_view grid, auto const& idle) {
    text += fmt::format("  {:<14}{:>7}   {:<22}{:>12}\n", block, threads, grid, idle);
  };
  add("block", "threads", "grid", "idle threads");
  for (hardware::Launch const& launch : launches) {
    add(dim3_text(launch.block, rules.block_rank), volume(launch.block),
        dim3_text(launch.grid, rules.grid_rank), launch.idle_threads);
  }
  return text;
}

}  // namespace

void run_launch(LaunchArguments const& arguments, SharedOptions const& options) {
  Dim3 const data = parse_dim3("SHAPE", arguments.data);
  std::optional<Dim3> given;
  if (arguments.block) given = parse_dim3("--block", *arguments.block);
  hardware::Architecture const gpu = chosen_gpu(arguments.arch, options);
  hardware::LaunchRules const rules{
      .grid_rank = arguments.grid_rank.value_or(std::min(arch::rank_of(data), arch::rank_of(gpu.max_grid))),
      .block_rank = arguments.block_rank.value_or(arch::rank_of(given.value_or(data))),
      .equal_sides = arguments.equal_sides};

  std::vector<hardware::Launch> ranked = as_usage([&] { return hardware::launches(gpu, data, rules); });
  if (ranked.empty() && !given) {
    throw UsageError(fmt::format(
        "no grid of rank {} has enough blocks: on {} the largest is {}, of {} threads each{}",
        rules.grid_rank, gpu.name, dim3_text(gpu.max_grid), gpu.max_threads_per_block,
        gpu.vendor == hardware::Vendor::amd ? ", and with fewer than 2^32 threads along an axis" : ""));
  }
  hardware::Launch const answer =
      given ? as_usage([&] { return hardware::launch_with(gpu, data, rules, *given); }) : ranked.front();
  ranked.resize(std::min(ranked.size(), arguments.top));

  if (options.json) {
    print(launches_as_json(given ? std::vector{answer} : ranked));
    return;
  }
  LaunchQuestion const question{gpu, data, rules};
  std::string text = explain_launch(question, answer);
  if (rules.equal_sides && !given) text += about_largest_sides(question, answer);
  print(ranked.empty() ? text : text + launch_table(ranked, rules));
}

}  // namespace transom::cli
