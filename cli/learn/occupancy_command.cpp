#include "learn/commands.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "arch/launches.hpp"
#include "architecture.hpp"
#include "console.hpp"

namespace transom::cli {
namespace {

using hardware::Architecture;
using hardware::Limit;
using Json = nlohmann::ordered_json;

struct LimitNames {
  char const* key;
  char const* phrase;
};

LimitNames names_of(Limit limit) {
  constexpr std::array<LimitNames, 4> names{{{"warps", "the warp limit"},
                                             {"blocks", "the block limit"},
                                             {"registers", "registers"},
                                             {"shared_memory", "shared memory"}}};
  return names[static_cast<int>(limit)];
}

/// One block size, and how it fares.
struct Residence {
  hardware::BlockUse use;
  hardware::Occupancy result;
  std::string refusal;  ///< Empty if it can be launched.
};

Architecture gpu_in_question(OccupancyArguments const& arguments, SharedOptions const& options) {
  // An exercise that gives all three limits, and no use of anything else, is about no real GPU.
  bool const is_described = !arguments.arch && arguments.max_blocks_per_sm && arguments.max_threads_per_sm &&
                            arguments.max_threads_per_block && arguments.registers == 0 &&
                            arguments.shared_bytes == 0;
  Architecture gpu = is_described ? arch::h100() : chosen_gpu(arguments.arch, options);
  if (is_described) {
    gpu.name = "the GPU described";
    gpu.reserved_shared_bytes = 0;
  }
  gpu.max_blocks_per_multiprocessor = arguments.max_blocks_per_sm.value_or(gpu.max_blocks_per_multiprocessor);
  gpu.max_threads_per_multiprocessor =
      arguments.max_threads_per_sm.value_or(gpu.max_threads_per_multiprocessor);
  if (auto const threads = arguments.max_threads_per_block)
    gpu.max_block.x = gpu.max_block.y = gpu.max_threads_per_block = *threads;
  return gpu;
}

std::string why_no_block_fits(Architecture const& gpu, Residence const& block) {
  if (block.result.limited_by == Limit::shared_memory) {
    return fmt::format("{} bytes of shared memory is over the {} that a block may have",
                       block.use.shared_bytes, gpu.max_shared_bytes_per_block);
  }
  if (block.result.limited_by != Limit::registers) {
    return fmt::format("{} threads is more whole warps than the {} threads of a multiprocessor",
                       block.use.threads, gpu.max_threads_per_multiprocessor);
  }
  if (block.use.registers > gpu.max_registers_per_thread) {
    return fmt::format("{} registers is over the {} that a thread may have", block.use.registers,
                       gpu.max_registers_per_thread);
  }
  return fmt::format("its {} registers do not fit the {} that a block may have, in {} equal parts",
                     block.result.allocated_registers, gpu.max_registers_per_block, gpu.register_partitions);
}

Residence residence_of(Architecture const& gpu, hardware::Dim3 const& shape,
                       OccupancyArguments const& arguments) {
  Residence block;
  block.use = {.threads = static_cast<int>(std::min<std::int64_t>(arch::volume(shape), INT32_MAX)),
               .registers = arguments.registers,
               .shared_bytes = arguments.shared_bytes};
  if (auto const reason = arch::why_impossible(gpu, shape)) {
    block.refusal = *reason;
    return block;
  }
  block.result = hardware::occupancy(gpu, block.use);
  if (!block.result.launchable) block.refusal = why_no_block_fits(gpu, block);
  return block;
}

/// Every size of whole warps.
std::vector<Residence> sweep_block_sizes(Architecture const& gpu, OccupancyArguments const& arguments) {
  std::vector<Residence> sweep;
  for (int threads = gpu.warp_size; threads <= gpu.max_threads_per_block; threads += gpu.warp_size) {
    sweep.push_back(residence_of(gpu, {threads}, arguments));
  }
  return sweep;
}

/// Among equals the largest, as `cudaOccupancyMaxPotentialBlockSize` chooses. If none can be launched, the
/// smallest, whose refusal holds for all.
Residence const& best_residence(std::vector<Residence> const& sweep) {
  Residence const* best = &sweep.front();
  for (Residence const& block : sweep) {
    if (block.result.launchable && block.result.warps_per_sm >= best->result.warps_per_sm) best = &block;
  }
  return *best;
}

Json residence_as_json(Residence const& block) {
  return {{"threads", block.use.threads},
          {"launchable", block.result.launchable},
          {"blocks_per_sm", block.result.blocks_per_sm},
          {"warps_per_sm", block.result.warps_per_sm},
          {"occupancy", block.result.occupancy},
          {"limited_by", names_of(block.result.limited_by).key}};
}

Json occupancy_as_json(Architecture const& gpu, Residence const& block, std::vector<Residence> const& sweep) {
  auto const count = [](int blocks) { return blocks == hardware::unlimited ? Json() : Json(blocks); };
  Json report = {{"architecture", gpu.name}};
  report.update(residence_as_json(block));
  report["reason"] = block.refusal.empty() ? Json() : Json(block.refusal);
  report["blocks_by"] = !block.refusal.empty()
                            ? Json()
                            : Json{{"warps", count(block.result.blocks_by_warps)},
                                   {"blocks", count(block.result.blocks_by_blocks)},
                                   {"registers", count(block.result.blocks_by_registers)},
                                   {"shared_memory", count(block.result.blocks_by_shared_memory)}};
  Residence const& best = best_residence(sweep);
  report["best"] = best.result.launchable ? residence_as_json(best) : Json();
  for (Residence const& other : sweep) report["sweep"].push_back(residence_as_json(other));
  return report;
}

/// 0.5 and 1.0, but 0.667.
std::string occupancy_text(double fraction) {
  std::string text = fmt::format("{:.3f}", fraction);
  return text.erase(std::max(text.find_last_not_of('0') + 1, std::size_t{3}));
}

std::string explain_residence(Architecture const& gpu, Residence const& block) {
  if (!block.refusal.empty()) return fmt::format("Cannot launch on {}: {}\n", gpu.name, block.refusal);
  hardware::Occupancy const& result = block.result;
  int const most_warps = gpu.max_threads_per_multiprocessor / gpu.warp_size;
  std::string text =
      fmt::format("{} of {} a multiprocessor, occupancy {}", how_many(result.blocks_per_sm, "block"),
                  how_many(block.use.threads, "thread"), occupancy_text(result.occupancy));
  if (result.warps_per_sm < most_warps)
    text += fmt::format(", held back by {}", names_of(result.limited_by).phrase);
  text += fmt::format("\n\nThat is {} of {} warps on {}. Each limit alone allows:\n", result.warps_per_sm,
                      most_warps, gpu.name);
  auto const add = [&](char const* limit, int blocks, std::string const& reason) {
    if (blocks != hardware::unlimited)
      text += fmt::format("  {:<14}{:>10}   {}\n", limit, how_many(blocks, "block"), reason);
  };
  add("warps", result.blocks_by_warps,
      fmt::format("{} a block, of {}", result.warps_per_sm / result.blocks_per_sm, most_warps));
  add("blocks", result.blocks_by_blocks, "whatever their size");
  add("registers", result.blocks_by_registers,
      fmt::format("{} a block once rounded up, of {} in {} equal parts", result.allocated_registers,
                  gpu.registers_per_multiprocessor, gpu.register_partitions));
  if (block.use.shared_bytes > 0) {
    add("shared memory", result.blocks_by_shared_memory,
        fmt::format("{} bytes a block {}, of {}", result.allocated_shared_bytes,
                    gpu.reserved_shared_bytes > 0 ? "with the driver's own" : "once rounded up",
                    gpu.shared_bytes_per_multiprocessor));
  }
  if (block.use.shared_bytes > gpu.shared_bytes_per_block) {
    text += fmt::format("The kernel must opt in to more than {} KiB of shared memory.\n",
                        gpu.shared_bytes_per_block / 1024);
  }
  return text;
}

/// The usual sizes, which are 2^n and 3 * 2^n, with the best and the one asked about.
std::string sweep_table(std::vector<Residence> const& sweep, int asked_threads) {
  Residence const& best = best_residence(sweep);
  if (!best.result.launchable) return {};
  std::string text = fmt::format(
      "\nThe best size is {}, at {}; among equals it is the largest.\n  threads  blocks  occupancy\n",
      how_many(best.use.threads, "thread"), occupancy_text(best.result.occupancy));
  for (Residence const& block : sweep) {
    auto const threads = static_cast<unsigned>(block.use.threads);
    if (threads >> std::countr_zero(threads) > 3 && &block != &best && block.use.threads != asked_threads)
      continue;
    hardware::Occupancy const& result = block.result;
    std::string const bar(static_cast<std::size_t>(result.occupancy * 32), '#');
    text += fmt::format("  {:>7}{:>8}  {:.3f} {}\n", threads, result.blocks_per_sm, result.occupancy,
                        result.launchable ? bar : "cannot launch");
  }
  return text;
}

}  // namespace

void run_occupancy(OccupancyArguments const& arguments, SharedOptions const& options) {
  std::optional<hardware::Dim3> shape;
  if (arguments.block) shape = parse_dim3("--block", *arguments.block);
  Architecture const gpu = gpu_in_question(arguments, options);
  if (gpu.max_threads_per_block < gpu.warp_size) {
    throw UsageError(
        fmt::format("--max-threads-per-block must be at least a warp, which is {}", gpu.warp_size));
  }
  std::vector<Residence> const sweep = sweep_block_sizes(gpu, arguments);
  Residence const block = shape ? residence_of(gpu, *shape, arguments) : best_residence(sweep);
  print(options.json ? occupancy_as_json(gpu, block, sweep).dump(2) + '\n'
                     : explain_residence(gpu, block) + sweep_table(sweep, block.use.threads));
}

}  // namespace transom::cli
