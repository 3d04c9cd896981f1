#include "learn/explain/reasons.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "gpu/tile/candidates.hpp"
#include "gpu/tile/tile_map.cuh"
#include "os/counted.hpp"

namespace transom::explain {

using namespace kernels;

std::string reason_for(gpu::DirectPlan const& plan, LoopNest const& nest) {
  if (plan.arguments.words <= gpu::small_words)
    return "it is so small that the launch costs more than the copy, so one kernel serves all such shapes";
  if (nest.output().element_size > plan.direct.word)
    return fmt::format("runs of {} bytes are contiguous on both sides, so nothing has to turn",
                       nest.output().element_size);
  return "no tile suits these strides, so each thread fetches its own words";
}

std::string reason_for(gpu::ProgramPlan const& plan, gpu::KernelProgram const& body) {
  Tile const& tile = plan.tile;
  int staged = 0;
  for (int operand = 1; operand < first_store(tile); ++operand) staged += is_staged(tile, operand) ? 1 : 0;
  std::size_t const results = body.totals.size() + body.stores.size();
  std::string why =
      body.is_map                           ? "the whole expression is one pass over memory"
      : results == 1 && body.totals.empty() ? "the inputs share a layout, so a block computes in that"
      : results == 1
          ? "a block computes its tiles and reduces them, in registers and then across its threads"
          : fmt::format("{} results share one read: {} and {}", results, counted(body.stores.size(), "array"),
                        counted(body.totals.size(), "reduction"));
  if (tile.chain.stages != 0) {
    why = fmt::format(
        "{} and what uses {} share one read: {}", counted(tile.chain.total_count, "reduction"),
        tile.chain.total_count == 1 ? "it" : "them",
        tile.chain.cluster != 0
            ? fmt::format("a cluster of {} blocks holds the terms in registers", tile.chain.cluster)
        : tile.chain.sweeps != 0
            ? fmt::format("the terms do not fit in registers, so a block sweeps them {} times, and "
                          "after the first finds them in L2",
                          tile.chain.stages + 1)
            : "a block holds the terms in registers");
  }
  if (has_staged_store(tile)) why += "; results in another layout or alignment go through shared memory";
  why += staged == 0   ? "; no input has to turn in shared memory"
         : staged == 1 ? "; one input is in another layout, and turns in shared memory"
                       : fmt::format("; {} inputs are in other layouts, and turn in shared memory", staged);
  if (tile.mirror != none)
    why += "; tiles that mirror each other are neighbours, so L2 serves the second read";
  if (plan.partials > 1)
    why += fmt::format("; the next launch reduces the {} partial results of each", plan.partials);
  return why;
}

std::string reason_for(expr::Matmul const& matmul, gpu::MatmulPlan const& plan, arch::GpuLimits const& gpu,
                       std::int64_t scratch_limit) {
  using enum gpu::MatmulMethod;
  std::string why = fmt::format("m = {}, n = {}, k = {}", matmul.m, matmul.n, matmul.k);
  if (matmul.batch_size() > 1) why += fmt::format(", {} times", matmul.batch_size());
  if (plan.method == direct) return why + ": the matrices are smaller than any tile";
  std::vector<std::string> estimates;
  for (auto const& [method, name] :
       {std::pair(wgmma, "wgmma"), {mma, "mma.sync"}, {tiled, "the portable kernel"}}) {
    if (auto const other = gpu::plan_matmul(matmul, method, gpu, scratch_limit))
      estimates.push_back(fmt::format("{:.0f} us by {}", other->microseconds, name));
  }
  why += fmt::format(": for values of full range the planner expects {}", fmt::join(estimates, ", "));
  if (plan.k_splits > 1)
    why += fmt::format("; the result has few tiles, so each sum is cut into {} slices", plan.k_splits);
  return why;
}

std::string describe_box(Tile const& tile) {
  std::vector<std::string> edges;
  for (int const at : std::span(tile.walks[output].order, tile.rank)) {
    Edge const& edge = tile.edges[at];
    edges.push_back(edge.halo == 0 ? std::to_string(edge.extent)
                                   : fmt::format("({} + a halo of {})", edge.extent, edge.halo));
  }
  std::ranges::reverse(edges);
  if (tile.reduction.totals + tile.stores != 0) return fmt::format("{} elements", fmt::join(edges, " x "));
  return fmt::format("{} words of {}", fmt::join(edges, " x "), counted(tile.walks[output].word, "byte"));
}

std::string describe_walk(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  if (operand == output && tile.reduction.totals != 0) return "written once, when the block has reduced all";
  if (operand == output && tile.stores != 0) return "computed in the order of the largest input";
  if (!goes_by_words(tile, operand))
    return "a word for each result of a reduction, by the thread that ends it";
  if (is_store(tile, operand) && !is_staged(tile, operand)) return "straight from registers";
  if (operand != output && !is_staged(tile, operand)) {
    return walk.feed == Feed::consecutive ? "straight to registers, along the same runs"
           : walk.feed == Feed::repeated  ? "straight to registers, one word for a whole run"
                                          : "straight to registers, a word at a time";
  }
  return fmt::format("{} of {}, {} a thread at a time{}{}", counted(walk.rows, "run"),
                     counted(walk.run_bytes, "byte"), counted(walk.access_bytes, "byte"),
                     walk.access == Access::shifted ? ", moved to aligned addresses" : "",
                     operand == output         ? ""
                     : is_store(tile, operand) ? ", from shared memory"
                                               : ", into shared memory");
}

std::string describe_plane_traffic(hardware::Architecture const& gpu) {
  // The tensor cores take one vector from each of eight rows at a time.
  hardware::Request request{.bytes = max_vector_bytes, .active = ~0U};
  for (unsigned lane = 0; lane < 32; ++lane) request.addresses[lane] = swizzled(lane % 16, lane / 16);
  int const ways = hardware::shared_cost(gpu, request).conflict_ways;
  return fmt::format(
      "planes arrive as contiguous copies of {} KiB, which waste no sector; swizzled, they reach "
      "the tensor cores with {}",
      plane_block_bytes / 1024, ways == 1 ? "no conflict" : fmt::format("a {}-way conflict", ways));
}

}  // namespace transom::explain
