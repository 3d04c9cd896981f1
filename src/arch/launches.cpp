#include "arch/launches.hpp"

#include <algorithm>
#include <string_view>
#include <tuple>

#include "os/fail.hpp"

namespace transom::arch {
namespace {

using hardware::Architecture;
using hardware::Dim3;
using hardware::Launch;
using hardware::LaunchRules;

constexpr std::int64_t pieces(std::int64_t whole, std::int64_t piece) { return (whole - 1) / piece + 1; }

bool fits_within(Dim3 const& sizes, Dim3 const& most) {
  return sizes.x <= most.x && sizes.y <= most.y && sizes.z <= most.z;
}

bool is_countable(Dim3 const& sizes, std::int64_t each = 1) {
  return std::min({sizes.x, sizes.y, sizes.z}) > 0 && each <= INT64_MAX / sizes.x / sizes.y / sizes.z;
}

void check_sizes(std::string_view what, Dim3 const& sizes) {
  if (is_countable(sizes)) return;
  fail(ErrorCode::invalid_argument, "{} is {} x {} x {}, but needs sizes above 0 and a product below 2^63",
       what, sizes.x, sizes.y, sizes.z);
}

void check_rules(Architecture const& gpu, Dim3 const& data, LaunchRules const& rules) {
  check_sizes("the data", data);
  if (gpu.warp_size < 1 || std::min({gpu.max_grid.x, gpu.max_grid.y, gpu.max_grid.z}) < 1) {
    fail(ErrorCode::invalid_argument, "the warp size and largest grid of '{}' must be above 0", gpu.name);
  }
  if (rules.grid_rank < 1 || rules.grid_rank > rank_of(gpu.max_grid)) {
    fail(ErrorCode::invalid_argument, "a grid on {} has 1 to {} axes, not {}", gpu.name,
         rank_of(gpu.max_grid), rules.grid_rank);
  }
  if (rules.block_rank < 1 || rules.block_rank > 3) {
    fail(ErrorCode::invalid_argument, "a block has 1 to 3 axes, not {}", rules.block_rank);
  }
}

bool follows_rules(Dim3 const& block, LaunchRules const& rules) {
  if (rank_of(block) > rules.block_rank) return false;
  return !rules.equal_sides ||
         ((rules.block_rank < 2 || block.y == block.x) && (rules.block_rank < 3 || block.z == block.x));
}

/// As few layers as will do, and in a layer as few spare blocks as there can be.
std::optional<Dim3> grid_of_at_least(std::int64_t blocks, Dim3 const& most) {
  std::int64_t const layers = pieces(pieces(blocks, most.x), most.y);
  if (layers > most.z) return std::nullopt;
  std::int64_t const per_layer = pieces(blocks, layers);
  auto const spare = [&](std::int64_t rows) { return (rows - per_layer % rows) % rows; };
  std::int64_t best = pieces(per_layer, most.x);
  for (std::int64_t rows = best + 1, fewest = spare(best); rows <= most.y && fewest > 0; ++rows) {
    if (spare(rows) < fewest) fewest = spare(best = rows);
  }
  return Dim3{pieces(per_layer, best), best, layers};
}

std::optional<Launch> cover(Architecture const& gpu, Dim3 const& data, LaunchRules const& rules,
                            Dim3 const& block) {
  Dim3 const space = folded(data, std::max(rules.grid_rank, rules.block_rank));
  Dim3 const tiles{pieces(space.x, block.x), pieces(space.y, block.y), pieces(space.z, block.z)};
  // AMD's GPUs count the threads along an axis in 32 bits.
  std::int64_t const widest =
      gpu.vendor == hardware::Vendor::amd ? std::min(gpu.max_grid.x, UINT32_MAX / block.x) : gpu.max_grid.x;
  Dim3 const most{widest, rules.grid_rank > 1 ? gpu.max_grid.y : 1, rules.grid_rank > 2 ? gpu.max_grid.z : 1};
  std::optional<Dim3> grid = folded(tiles, rules.grid_rank);
  bool const is_reshaped = !fits_within(*grid, most);
  if (is_reshaped) grid = grid_of_at_least(volume(tiles), most);
  if (!grid || !is_countable(*grid, volume(block))) return std::nullopt;
  return Launch{.grid = *grid,
                .block = block,
                .idle_threads = volume(*grid) * volume(block) - volume(data),
                .is_reshaped = is_reshaped};
}

std::int64_t flat_index(std::string_view what, Dim3 const& index, Dim3 const& sizes) {
  if (std::min({index.x, index.y, index.z}) < 0 ||
      !fits_within(index, {sizes.x - 1, sizes.y - 1, sizes.z - 1})) {
    fail(ErrorCode::invalid_argument, "the {} index is {},{},{}, but must be from 0,0,0 to {},{},{}", what,
         index.x, index.y, index.z, sizes.x - 1, sizes.y - 1, sizes.z - 1);
  }
  return index.x + sizes.x * (index.y + sizes.y * index.z);
}

}  // namespace

std::optional<std::string> why_impossible(Architecture const& gpu, Dim3 const& block) {
  if (volume(block) > gpu.max_threads_per_block) {
    return fmt::format("{} threads is over the {} that a block may have", volume(block),
                       gpu.max_threads_per_block);
  }
  if (fits_within(block, gpu.max_block)) return std::nullopt;
  return fmt::format("a block's sides may be at most {}, {} and {}", gpu.max_block.x, gpu.max_block.y,
                     gpu.max_block.z);
}

}  // namespace transom::arch

namespace transom::hardware {

std::int64_t thread_id(Dim3 grid, Dim3 block, Dim3 block_index, Dim3 thread_index) {
  arch::check_sizes("the grid", grid);
  arch::check_sizes("the block", block);
  if (!arch::is_countable(grid, arch::volume(block))) {
    fail(ErrorCode::invalid_argument, "a launch must have fewer than 2^63 threads");
  }
  return arch::flat_index("block", block_index, grid) * arch::volume(block) +
         arch::flat_index("thread", thread_index, block);
}

std::vector<Launch> launches(Architecture const& gpu, Dim3 data, LaunchRules const& rules) {
  arch::check_rules(gpu, data, rules);
  std::vector<Launch> found;
  std::int64_t const threads = gpu.max_threads_per_block;
  for (std::int64_t x = 1; x <= std::min(gpu.max_block.x, threads); ++x) {
    for (std::int64_t y = 1; y <= std::min(gpu.max_block.y, threads / x); ++y) {
      for (std::int64_t z = 1; z <= std::min(gpu.max_block.z, threads / x / y); ++z) {
        if (x * y * z % gpu.warp_size != 0 || !arch::follows_rules({x, y, z}, rules)) continue;
        if (auto const launch = arch::cover(gpu, data, rules, {x, y, z})) found.push_back(*launch);
      }
    }
  }
  std::ranges::sort(found, {}, [](Launch const& launch) {
    return std::tuple(launch.idle_threads, -arch::volume(launch.block), -launch.block.x, -launch.block.y);
  });
  return found;
}

Launch launch_with(Architecture const& gpu, Dim3 data, LaunchRules const& rules, Dim3 block) {
  arch::check_rules(gpu, data, rules);
  arch::check_sizes("the block", block);
  if (auto const reason = arch::why_impossible(gpu, block)) {
    fail(ErrorCode::invalid_argument, "on {}, {}", gpu.name, *reason);
  }
  if (!arch::follows_rules(block, rules)) {
    fail(ErrorCode::invalid_argument, "the block is {} x {} x {}, but was to have rank {}{}", block.x,
         block.y, block.z, rules.block_rank, rules.equal_sides ? " and equal sides" : "");
  }
  if (auto const launch = arch::cover(gpu, data, rules, block)) return *launch;
  fail(ErrorCode::invalid_argument,
       "no grid of rank {} has enough blocks: on {} the largest is {} x {} x {}{}", rules.grid_rank, gpu.name,
       gpu.max_grid.x, gpu.max_grid.y, gpu.max_grid.z,
       gpu.vendor == Vendor::amd ? ", with fewer than 2^32 threads along an axis" : "");
}

}  // namespace transom::hardware
