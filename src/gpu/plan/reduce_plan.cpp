#include "gpu/plan/reduce_plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "gpu/plan/candidates.hpp"
#include "gpu/plan/feeds.hpp"
#include "gpu/plan/lanes.hpp"
#include "gpu/plan/reduce_box.hpp"
#include "gpu/plan/walks.hpp"
#include "os/fail.hpp"

namespace transom::gpu {
namespace {

using namespace portable;

/// One group's results: dense over the kept axes, in the nest's order.
struct Partials {
  Dims strides;
  std::int64_t bytes;
};

Partials partials_of(expr::Reduction const& step) {
  Partials partials{{}, size_of(step.program.type())};
  for (std::size_t axis = 0; axis < step.nest.rank(); ++axis) {
    bool const kept = step.nest.output().strides[axis] != 0;
    partials.strides.push_back(kept ? partials.bytes : 0);
    if (kept) partials.bytes *= step.nest.extents[axis];
  }
  return partials;
}

/// The input that moves the most bytes; the output if there is none.
int largest_input(WordNest const& nest) {
  int largest = nest.operand_count() > 1 ? 1 : output;
  for (int operand = 2; operand < nest.operand_count(); ++operand) {
    if (nest.traffic(operand) > nest.traffic(largest)) largest = operand;
  }
  return largest;
}

/// The words along axis 0 that a thread takes at a time: as many as one aligned load of the largest input
/// brings. Where rows start anywhere that is one, and a thread makes up for it with more passes.
int vector_for(WordNest const& nest, Type accumulator, int widest) {
  int const lead = largest_input(nest);
  if (nest.stride(lead, 0) != nest.word(lead)) return 1;
  std::uint64_t bytes = chunk_bytes | nest.address(lead) | nest.extent(0) * nest.word(lead);
  for (int axis = 1; axis < nest.rank(); ++axis) bytes |= nest.stride(lead, axis);
  int const words = std::min(
      {(1 << std::countr_zero(bytes)) / nest.word(lead), widest, sector_bytes / nest.widest_input()});
  // Along a kept axis each word has an accumulator of its own.
  return is_kept(nest, 0) ? std::min(words, 64 / size_of(accumulator)) : words;
}

/// Where the bits of a word's place in the tile come from, lowest first: its step in the vector, the thread
/// along the run, the pass along it, the thread down the rows, the pass down them.
Fold fold_for(WordNest const& nest, Box const& box, Tile const& tile, Lanes const& lanes) {
  std::uint64_t kept = 0;
  std::uint64_t unit = 1;
  for (int const edge : std::span(tile.walks[output].order, tile.rank)) {
    if (is_kept(nest, box.edges[edge].axis())) kept |= (box.edges[edge].extent - 1) * unit;
    unit *= box.edges[edge].extent;
  }
  auto const take = [&](int values) {
    return static_cast<unsigned>(std::exchange(kept, kept / values) % values);
  };
  unsigned const step = take(vector_words(tile));
  unsigned const along = take(lanes.along);
  unsigned const pass_along = take(lanes.passes_along);
  unsigned const down = take(lanes.down);
  unsigned const pass_down = take(lanes.passes_down);
  return {.accumulator_bytes = tile.fold.accumulator_bytes,
          .kept_threads = along + down * lanes.along,
          .kept_words = step + (pass_along + pass_down * lanes.passes_along) * vector_words(tile)};
}

/// Folding in registers is cheapest, so passes should go along reduced edges and threads along kept ones.
void deal_words(WordNest const& nest, Box const& box, Tile& tile) {
  Walk& walk = tile.walks[output];
  int least = std::numeric_limits<int>::max();
  for (int along = std::min(walk.accesses, tile.threads);
       along >= std::min<int>(walk.accesses, shuffle_lanes); along /= 2) {
    int const down = tile.threads / along;
    if (down > walk.rows) break;
    Lanes const lanes{along, down, walk.accesses / along, walk.rows / down, 0, 0};
    Fold const fold = fold_for(nest, box, tile, lanes);
    if (int const totals = std::popcount(fold.kept_words); totals < least) {
      least = totals;
      walk.lanes = lanes;
      tile.fold = fold;
    }
  }
  tile.shared_bytes = folds_warps(tile) ? (tile.threads << least) * tile.fold.accumulator_bytes : 0;
}

/// Kept digits first, as `Groups` has them.
std::vector<GridAxis> reducing_grid(WordNest const& nest, Box const& box, Tile const& tile) {
  std::optional<Mirror> mirror = find_mirror(nest.loops);
  if (mirror && (is_kept(nest, mirror->inner) || is_kept(nest, mirror->outer))) mirror.reset();
  std::vector<GridAxis> grid = make_grid(nest, box, tile, {0, 0, mirror});
  std::ranges::stable_partition(grid, [&](GridAxis const& digit) { return is_kept(nest, digit.axis); });
  return grid;
}

/// A thread folds its tiles one after another. Where that rounds, a group has no more of them than NumPy adds
/// in a row.
std::int64_t longest_group(expr::Reduction const& step) {
  return step.fold == Op::add && step.program.type() >= Type::float16 ? 16 : 256;
}

/// Groups are short enough for the last blocks to end together, and long enough for the partial results to be
/// a small part of the traffic. `terms` is what one tile adds to each result.
std::int64_t group_length(std::int64_t kept, std::int64_t reduced, int terms, std::int64_t longest,
                          arch::GpuLimits const& gpu) {
  std::int64_t const wanted =
      std::max<std::int64_t>({kept * reduced / (64 * gpu.multiprocessors), 128 / terms, 4});
  std::int64_t const tiles = std::min(wanted, longest);
  return reduced <= std::min(2 * tiles, longest) ? reduced : divide_up(reduced, divide_up(reduced, tiles));
}

Tile reducing_tile(WordNest& nest, Box const& box, int vector, int threads, Type accumulator) {
  nest.vector_bytes = vector * nest.word();
  Tile tile = make_reducing_tile(nest, box);
  set_threads(tile, threads);
  tile.fold.accumulator_bytes = size_of(accumulator);
  deal_words(nest, box, tile);
  return tile;
}

}  // namespace

std::optional<FormulaPlan> plan_reduction(expr::Reduction const& step, ReduceShape shape,
                                          arch::GpuLimits const& gpu) {
  WordNest nest = make_formula_nest(step.nest);
  int const vector = vector_for(nest, step.program.type(), shape.widest_vector);
  Box const box = reducing_box(nest, shape.threads * shape.passes * vector, vector);
  Tile tile = reducing_tile(nest, box, vector, shape.threads, step.program.type());
  int const total_bytes = tile.fold.accumulator_bytes << std::popcount(tile.fold.kept_words);
  if (total_bytes > 128 || static_cast<int>(thread_words(tile)) > max_thread_words || !fits(tile, gpu))
    return std::nullopt;

  std::vector<GridAxis> const grid = reducing_grid(nest, box, tile);
  std::int64_t kept = 1;
  std::int64_t reduced = 1;
  for (GridAxis const& digit : grid) (is_kept(nest, digit.axis) ? kept : reduced) *= digit.count;
  int const terms = static_cast<int>(box.words()) >>
                    (std::popcount(tile.fold.kept_threads) + std::popcount(tile.fold.kept_words));
  std::int64_t const tiles_per_group = shape.tiles_per_group != 0
                                           ? shape.tiles_per_group
                                           : group_length(kept, reduced, terms, longest_group(step), gpu);
  std::int64_t const groups = divide_up(reduced, tiles_per_group);
  Partials const partials = partials_of(step);
  if (groups > 1) {
    nest.loops.operands[output] = {nullptr, tile.fold.accumulator_bytes, partials.strides};
    tile = reducing_tile(nest, box, vector, shape.threads, step.program.type());
  }

  std::optional<TilePlan> const tiles = plan_tiles(nest, box, tile, grid);
  if (!tiles) return std::nullopt;
  FormulaPlan plan(*tiles, nest.loops);
  plan.blocks = kept * groups;
  plan.groups = groups;
  plan.arguments.groups = {.kept_tiles = Divider::by(kept),
                           .reduced_tiles = static_cast<unsigned>(reduced),
                           .tiles_per_group = static_cast<unsigned>(tiles_per_group),
                           .output_stride = static_cast<Uint64>(partials.bytes)};
  return plan;
}

FormulaPlan plan_reduction(expr::Reduction const& step, arch::GpuLimits const& gpu) {
  // 64 bytes a thread in flight are twice what an H100 needs, which leaves time to add.
  constexpr double bytes_in_flight = 64;
  WordNest const nest = make_formula_nest(step.nest);
  // Small problems do without vectors, so that fewer kernels serve them.
  bool const small = nest.loops.size() <= small_words;
  int const words = std::min(words_per_thread(step.program), small ? 8 : max_thread_words);
  int const vector = vector_for(nest, step.program.type(), small ? 1 : words);
  double bytes = 0;
  for (int operand = 1; operand < nest.operand_count(); ++operand) bytes += vector * nest.traffic(operand);
  // Staging needs a larger tile, to have runs in two directions.
  double const wanted = bytes_in_flight * (nest.staged.empty() ? 1 : 2) / std::max(bytes, 1.0);
  int passes = std::clamp(static_cast<int>(wanted), 1, std::min(max_passes, words / vector));
  for (passes = static_cast<int>(std::bit_floor<unsigned>(passes)); passes > 0; passes /= 2) {
    if (std::optional<FormulaPlan> const plan = plan_reduction(step, {256, passes, vector, 0}, gpu))
      return *plan;
  }
  fail(ErrorCode::invalid_argument, "a reduction of {} terms over {} axes is too large for one GPU launch",
       step.nest.size(), step.nest.rank());
}

Formula formula_of(expr::Reduction const& step, FormulaPlan const& plan) {
  return {step.program, step.fold, plan.groups > 1 ? step.program.type() : step.output_type};
}

std::size_t partial_bytes(expr::Reduction const& step, unsigned groups) {
  return partials_of(step).bytes * groups;
}

NextRound::NextRound(expr::Reduction const& previous, unsigned groups, std::byte* partials)
    : program_{{{.op = Op::input, .type = previous.program.type()}}},
      fold_(previous.fold),
      output_type_(previous.output_type) {
  Partials const layout = partials_of(previous);
  LoopNest::Operand const& out = previous.nest.output();
  nest_.operands = {{out.data, out.element_size, {}}, {partials, size_of(program_.type()), {}}};
  auto const add_axis = [&](std::int64_t extent, std::int64_t out_stride, std::int64_t in_stride) {
    nest_.extents.push_back(extent);
    nest_.operands[0].strides.push_back(out_stride);
    nest_.operands[1].strides.push_back(in_stride);
  };
  for (std::size_t axis = 0; axis < previous.nest.rank(); ++axis) {
    if (out.strides[axis] != 0)
      add_axis(previous.nest.extents[axis], out.strides[axis], layout.strides[axis]);
  }
  add_axis(groups, 0, layout.bytes);
}

}  // namespace transom::gpu
