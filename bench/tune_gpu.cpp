// Times the tiles that the GPU planner ranks highest, to check its cost model or to fit it to another GPU.
//
//   tune_gpu CASES [TILES]
//
// prints a row for each of the best TILES tiles of each case (8 by default): its traits, and its predicted
// and measured fractions of copy speed. It checks no results; `transom bench` does.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "bench/case_table.hpp"
#include "bench/tuning.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "gpu/copy/plan.hpp"
#include "gpu/runtime/queue.hpp"
#include "gpu/tile/candidates.hpp"
#include "gpu/tile/cost.hpp"
#include "gpu/tile/lanes.hpp"
#include "gpu/tile/source.hpp"
#include "gpu/tile/staging.hpp"
#include "gpu/tile/tile_map.cuh"

namespace transom::gpu {
namespace {

struct Trial {
  bench::Case const* problem;
  Box box;
  TileTraits traits;
  double cost;
  TilePlan plan;
  Kernel kernel;
};

void add_best_tiles(bench::Case const& problem, WordNest const& nest, arch::GpuLimits const& gpu,
                    std::size_t count, std::vector<Trial>& trials) {
  Ranking ranking;
  for_each_tile(nest, gpu, [&](Box const& box, kernels::Tile const& tile) {
    ranking.push_back({box, tile, tile_cost(tile, tile_traits(nest, box, tile), gpu)});
  });
  for (auto const& [box, tile, cost] : best_of(std::move(ranking), count)) {
    if (std::optional<TilePlan> const plan = plan_in_best_order(nest, box, tile, copy_orders(nest))) {
      trials.push_back({&problem, box, tile_traits(nest, box, tile), cost, *plan, {}});
    }
  }
}

void print_header() {
  fmt::print(
      "case\tbox\tthreads\tpredicted\tmeasured\tword\trank\tgrid_axes\tbytes\tfill\thalo\tresident_blocks");
  for (char const* const side : {"out", "in"}) {
    for (char const* const column :
         {"access", "run_rank", "parts", "rows", "passes", "steady", "run", "line", "align"}) {
      fmt::print("\t{}_{}", side, column);
    }
  }
  fmt::print("\n");
}

void print_row(Trial const& trial, double measured, arch::GpuLimits const& gpu) {
  kernels::Tile const& tile = trial.plan.tile;
  TileTraits const& traits = trial.traits;
  fmt::print("{}\t{}\t{}\t{:.4f}\t{:.4f}\t{}\t{}\t{}\t{}\t{:.4f}\t{:.4f}\t{}", trial.problem->name,
             to_string(trial.box), tile.threads, 1 / trial.cost, measured, tile.walks[0].word, tile.rank,
             traits.grid_axes, traits.bytes, traits.fill, traits.halo, resident_blocks(tile, gpu));
  for (auto const& [walk, side] :
       {std::pair(tile.walks[0], traits.sides[0]), std::pair(tile.walks[1], traits.sides[1])}) {
    fmt::print("\t{}\t{}\t{}\t{}\t{}\t{}\t{:.0f}\t{:.0f}\t{}", static_cast<int>(walk.access), walk.run_rank,
               std::max(1, std::ranges::max(walk.parts)), walk.rows, pass_count(walk.lanes),
               walk.lanes.steady, side.run_bytes, side.line_bytes, side.alignment);
  }
  fmt::print("\n");
}

void tune(std::vector<bench::Case> const& cases, std::size_t tiles_per_case) {
  Queue const queue(first_gpu, nullptr);
  std::size_t capacity = 0;
  for (bench::Case const& problem : cases) capacity = std::max(capacity, problem.bytes());
  device::Buffer const in(capacity, first_gpu);
  device::Buffer const out(capacity, first_gpu);
  std::vector<std::uint64_t> noise(capacity / sizeof(std::uint64_t) + 1);
  std::ranges::generate(noise, std::mt19937_64(1));
  device::upload(in.data(), noise.data(), capacity, first_gpu);

  std::vector<Trial> trials;
  for (bench::Case const& problem : cases) {
    WordNest const nest =
        make_word_nest(make_copy_nest(problem.out_view(out.data()), problem.in_view(in.data())));
    add_best_tiles(problem, nest, queue.limits(), tiles_per_case, trials);
  }
  compile_all(trials, [](Trial const& trial, arch::GpuLimits const& gpu) {
    return kernel_source(with_staging(trial.plan.tile), gpu);
  });

  print_header();
  device::Timer timer(first_gpu);
  for (Trial const& trial : trials) {
    TilePlan const& plan = trial.plan;
    double const copy =
        median_seconds(timer, [&] { queue.copy_bytes(out.data(), in.data(), trial.problem->bytes()); });
    double const tiled = median_seconds(
        timer, [&] { queue.launch(trial.kernel, {plan.blocks, plan.threads()}, &plan.arguments); });
    print_row(trial, copy / tiled, queue.limits());
  }
}

}  // namespace
}  // namespace transom::gpu

int main(int count, char** words) try {
  if (count < 2 || count > 3) {
    fmt::print(stderr, "usage: tune_gpu CASES [TILES]\n");
    return 2;
  }
  auto const table = transom::bench::read_cases(words[1]);
  auto const* const cases = std::get_if<std::vector<transom::bench::Case>>(&table);
  if (cases == nullptr) throw std::invalid_argument("only permutations can be tuned");
  transom::gpu::tune(*cases, count == 3 ? std::stoul(words[2]) : 8);
} catch (std::exception const& error) {
  fmt::print(stderr, "tune_gpu: {}\n", error.what());
  return 1;
}
