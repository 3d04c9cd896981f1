// Times the tiles that the GPU planner ranks highest, to check its cost model or to fit it to another GPU.
//
//   tune_gpu [--fit] CASES [TILES]
//
// prints a row for each of the best TILES tiles of each case (8 by default), in each order of the blocks: its
// traits, and its predicted and measured fractions of copy speed. With --fit it prints the weights that
// predict those timings best instead, for src/gpu/tuning.hpp. It checks no results; `transom bench` does.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "bench/case_table.hpp"
#include "bench/tuning.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "gpu/copy/plan.hpp"
#include "gpu/planner.hpp"
#include "gpu/runtime/queue.hpp"
#include "gpu/tile/candidates.hpp"
#include "gpu/tile/cost.hpp"
#include "gpu/tile/lanes.hpp"
#include "gpu/tile/staging.hpp"
#include "gpu/tile/tile_map.cuh"

namespace transom::gpu {
namespace {

struct Trial {
  bench::Case const* problem;
  Box box;
  TileTraits traits;
  WordNest nest;
  std::vector<GridAxis> grid;
  TilePlan plan;
  Kernel kernel = {};
  double time = 0;  ///< In units of a plain copy's.

  [[nodiscard]] double cost(TileTuning const& tuning, arch::GpuLimits const& gpu) const {
    return tile_cost(tuning, plan.tile, traits, gpu) + order_cost(tuning, nest, box, traits, grid);
  }
};

/// The trials of one case follow one another.
template <class Visit>
void for_each_case(std::span<Trial const> trials, Visit const& visit) {
  while (!trials.empty()) {
    std::size_t const count = std::ranges::count(trials, trials[0].problem, &Trial::problem);
    visit(trials.first(count));
    trials = trials.subspan(count);
  }
}

/// Only the ranking within a case matters, so each case's mean error is forgiven.
double misfit(std::span<Trial const> trials, TileTuning const& tuning, arch::GpuLimits const& gpu) {
  double total = 0;
  for_each_case(trials, [&](std::span<Trial const> some) {
    double sum = 0;
    double squares = 0;
    for (Trial const& trial : some) {
      double const error = std::log(trial.cost(tuning, gpu) / trial.time);
      sum += error;
      squares += error * error;
    }
    total += squares - sum * sum / static_cast<double>(some.size());
  });
  return total;
}

/// The mean fraction of copy speed, if each case takes the trial for which `rank` is least.
template <class Rank>
double mean_speed(std::span<Trial const> trials, Rank const& rank) {
  double sum = 0;
  int cases = 0;
  for_each_case(trials, [&](std::span<Trial const> some) {
    sum += 1 / std::ranges::min_element(some, {}, rank)->time;
    ++cases;
  });
  return sum / cases;
}

/// Descends one weight at a time, in ever smaller steps, from the present tuning.
void print_fit(std::span<Trial const> trials, arch::GpuLimits const& gpu) {
#define TRANSOM_ROW(name) std::pair(#name, &TileTuning::name),
  constexpr std::array weights{TRANSOM_TILE_WEIGHTS(TRANSOM_ROW)};
#undef TRANSOM_ROW
  TileTuning best = tuning_for(gpu).tile;
  double least = misfit(trials, best, gpu);
  for (double const step : {1.5, 1.5, 1.2, 1.2, 1.1, 1.1, 1.03, 1.03}) {
    for (auto const& [name, weight] : weights) {
      for (double const factor : {step, 1 / step}) {
        TileTuning other = best;
        other.*weight *= factor;
        if (double const found = misfit(trials, other, gpu); found < least)
          std::tie(best, least) = std::pair(other, found);
      }
    }
  }
  auto const speed_under = [&](TileTuning const& tuning) {
    return mean_speed(trials, [&](Trial const& trial) { return trial.cost(tuning, gpu); });
  };
  fmt::print(
      "// {} trials on {}. Mean of copy speed: {:.3f} now, {:.3f} with these weights, {:.3f} at best.\n.tile "
      "= {{\n",
      trials.size(), gpu.target, speed_under(tuning_for(gpu).tile), speed_under(best),
      mean_speed(trials, &Trial::time));
  for (auto const& [name, weight] : weights) fmt::print("  .{} = {:.3g},\n", name, best.*weight);
  fmt::print("}},\n");
}

void add_best_tiles(bench::Case const& problem, WordNest const& nest, arch::GpuLimits const& gpu,
                    std::size_t count, std::vector<Trial>& trials) {
  Ranking ranking;
  for_each_tile(nest, gpu, [&](Box const& box, kernels::Tile const& tile) {
    ranking.push_back({box, tile, tile_cost(tuning_for(gpu).tile, tile, tile_traits(nest, box, tile), gpu)});
  });
  for (auto const& [box, tile, cost] : best_of(std::move(ranking), count)) {
    for (GridOrder const& order : copy_orders(nest)) {
      std::vector<GridAxis> const grid = make_grid(nest, box, tile, order);
      if (std::optional<TilePlan> const plan = plan_tiles(nest, box, tile, grid))
        trials.push_back({&problem, box, tile_traits(nest, box, tile), nest, grid, *plan});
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

void print_row(Trial const& trial, arch::GpuLimits const& gpu) {
  kernels::Tile const& tile = trial.plan.tile;
  TileTraits const& traits = trial.traits;
  fmt::print("{}\t{}\t{}\t{:.4f}\t{:.4f}\t{}\t{}\t{}\t{}\t{:.4f}\t{:.4f}\t{}", trial.problem->name,
             to_string(trial.box), tile.threads, 1 / trial.cost(tuning_for(gpu).tile, gpu), 1 / trial.time,
             tile.walks[0].word, tile.rank, traits.grid_axes, traits.bytes, traits.fill, traits.halo,
             resident_blocks(tile, gpu));
  for (auto const& [walk, side] :
       {std::pair(tile.walks[0], traits.sides[0]), std::pair(tile.walks[1], traits.sides[1])}) {
    fmt::print("\t{}\t{}\t{}\t{}\t{}\t{}\t{:.0f}\t{:.0f}\t{}", static_cast<int>(walk.access), walk.run_rank,
               std::max(1, std::ranges::max(walk.parts)), walk.rows, pass_count(walk.lanes),
               walk.lanes.steady, side.run_bytes, side.line_bytes, side.alignment);
  }
  fmt::print("\n");
}

void tune(std::vector<bench::Case> const& cases, std::size_t tiles_per_case, bool fits) {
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

  device::Timer timer(first_gpu);
  for (Trial& trial : trials) {
    TilePlan const& plan = trial.plan;
    double const copy =
        median_seconds(timer, [&] { queue.copy_bytes(out.data(), in.data(), trial.problem->bytes()); });
    double const tiled = median_seconds(
        timer, [&] { queue.launch(trial.kernel, {plan.blocks, plan.threads()}, &plan.arguments); });
    trial.time = tiled / copy;
  }
  if (fits) return print_fit(trials, queue.limits());
  print_header();
  for (Trial const& trial : trials) print_row(trial, queue.limits());
}

}  // namespace
}  // namespace transom::gpu

int main(int count, char** words) try {
  bool const fits = count > 1 && std::string_view(words[1]) == "--fit";
  count -= fits ? 1 : 0;
  words += fits ? 1 : 0;
  if (count < 2 || count > 3) {
    fmt::print(stderr, "usage: tune_gpu [--fit] CASES [TILES]\n");
    return 2;
  }
  auto const table = transom::bench::read_cases(words[1]);
  auto const* const cases = std::get_if<std::vector<transom::bench::Case>>(&table);
  if (cases == nullptr) throw std::invalid_argument("only permutations can be tuned");
  transom::gpu::tune(*cases, count == 3 ? std::stoul(words[2]) : 8, fits);
} catch (std::exception const& error) {
  fmt::print(stderr, "tune_gpu: {}\n", error.what());
  return 1;
}
