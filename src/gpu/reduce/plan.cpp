#include "gpu/reduce/plan.hpp"
#include <algorithm>
#include <bit>
#include <limits>
#include <utility>
#include "core/permutation.hpp"
#include "gpu/reduce/shape.hpp"
#include "gpu/tile/candidates.hpp"
#include "gpu/tile/lanes.hpp"
#include "gpu/tile/walks.hpp"
#include "gpu/tile/word_nest.hpp"
#include "os/fail.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

/// What a thread's accumulators may take of its registers.
constexpr int most_total_bytes = 128;

/// How many terms of a sum are sure to fit 32 bits, if they are integers of 16 bits or fewer; else 0. Adding
/// those in 64 bits would take twice the registers and three times the instructions.
std::int64_t terms_in_32_bits(expr::Fusion const& step, expr::Fusion::Result const& result) {
  expr::Instruction const& last = step.program.instructions[result.value];
  if (result.reduction != Reduce::sum || last.op != Op::cast || is_inexact(last.type)) return 0;
  Type const term = step.program.argument_type(last);
  return !is_inexact(term) && size_of(term) <= 2 ? std::int64_t{1} << (31 - 8 * size_of(term)) : 0;
}

/// Narrow numbers are also compared in 32 bits, which saves cutting each result down again.
Type accumulator_of(expr::Fusion const& step, expr::Fusion::Result const& result) {
  Type const type = step.program.instructions[result.value].type;
  if (is_half(type)) return Type::float32;
  return terms_in_32_bits(step, result) > 0 || (!is_inexact(type) && size_of(type) < 4) ? Type::int32 : type;
}

std::span<expr::Fusion::Result const> totals_of(expr::Fusion const& step) {
  return {step.results.begin(),
          std::ranges::find_if(step.results, [](auto const& result) { return !result.reduction; })};
}

/// Where one group's partial results lie, in elements: dense over the kept axes, in the nest's order.
struct Partials {
  Dims strides;
  std::int64_t count = 1;
};

Partials partials_of(LoopNest const& nest) {
  Partials partials;
  for (std::size_t axis = 0; axis < nest.rank(); ++axis) {
    bool const kept = nest.output().strides[axis] != 0;
    partials.strides.push_back(kept ? partials.count : 0);
    if (kept) partials.count *= nest.extents[axis];
  }
  return partials;
}

/// Its output only deals the words out to the threads, and counts the elements of the totals.
WordNest reducing_nest(expr::Fusion const& step, int joined_rows) {
  LoopNest loops = step.nest;
  LoopNest::Operand& out = loops.operands[output];
  for (std::int64_t& stride : out.strides) stride /= out.element_size;
  out = {nullptr, 1, totals_of(step).empty() ? partials_of(loops).strides : out.strides};
  std::span const stores = std::span(step.results).subspan(totals_of(step).size());
  for (expr::Fusion::Result const& result : stores) loops.operands.push_back(result.target);
  WordNest nest = make_program_nest(with_joined_rows(loops, joined_rows));
  nest.stores = static_cast<int>(stores.size());
  // Stores need no answer, so two whole sectors on end are enough for them.
  std::erase_if(nest.staged, [&](int operand) {
    return operand >= nest.first_store() && nest.stride(operand, 0) == nest.word(operand) &&
           nest.extent(0) * nest.word(operand) >= 2 * sector_bytes;
  });
  return nest;
}

/// The bytes that are read for each term.
double input_traffic(WordNest const& nest) {
  double bytes = 0;
  for (int operand = 1; operand < nest.operand_count(); ++operand) bytes += nest.traffic(operand);
  return bytes;
}

/// The bytes that arrive in registers for each term. A row that is broadcast comes from the cache, but comes.
double held_bytes(WordNest const& nest) {
  double bytes = 0;
  for (int operand = 1; operand < nest.first_store(); ++operand) {
    bytes += nest.stride(operand, 0) != 0 ? nest.word(operand) : nest.traffic(operand);
  }
  return bytes;
}

/// The words along axis 0 that a thread takes at a time: as many as one aligned load of the largest input
/// brings. If that is under 4 bytes, it is better to shift whole vectors, unless the rows are short.
int vector_for(WordNest const& nest, expr::Fusion const& step, int widest) {
  int const lead = nest.largest_input();
  if (nest.stride(lead, 0) != nest.word(lead)) return 1;
  std::int64_t const row_bytes = nest.extent(0) * nest.word(lead);
  std::uint64_t bytes = max_vector_bytes | nest.address(lead) | row_bytes;
  for (int axis = 1; axis < nest.rank(); ++axis) bytes |= nest.stride(lead, axis);
  if (bytes % 4 != 0 && row_bytes >= 2 * max_vector_bytes) bytes = max_vector_bytes;
  int const words = std::min(
      {(1 << std::countr_zero(bytes)) / nest.word(lead), widest, sector_bytes / nest.widest_input()});
  // Along a kept axis each word has an accumulator of its own.
  unsigned total_bytes = 0;
  for (expr::Fusion::Result const& total : totals_of(step))
    total_bytes += size_of(accumulator_of(step, total));
  if (!is_kept(nest, 0) || total_bytes == 0) return words;
  return std::min<int>(words,
                       std::bit_floor((step.results.size() == 1 ? 64 : most_total_bytes) / total_bytes));
}

/// Where the bits of a word's place in the tile come from, lowest first: its step in the vector, the thread
/// along the run, the pass along it, the thread down the rows, the pass down them.
ReduceMasks masks_for(WordNest const& nest, Box const& box, Tile const& tile, Lanes const& lanes) {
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
  ReduceMasks masks = tile.reduction;
  masks.kept_threads = along + down * lanes.along;
  masks.kept_words = step + (pass_along + pass_down * lanes.passes_along) * vector_words(tile);
  return masks;
}

/// The fewest threads that may share a row. With fewer than a warp, each load touches more cache lines, and
/// L1 looks up only one a cycle: each must yield enough bytes.
int least_lanes(WordNest const& nest, Tile const& tile) {
  constexpr int least_yield = 24;
  constexpr int cache_line = 128;
  int const lead = nest.largest_input();
  int lanes = std::min(tile.walks[output].accesses, tile.warp_size);
  if (tile.stores != 0) return lanes;
  if (tile.walks[lead].access != Access::aligned || tile.walks[lead].feed != Feed::consecutive) return lanes;
  std::int64_t const pitch = nest.rank() > 1 ? nest.stride(lead, 1) : cache_line;
  std::int64_t const lane_yield =
      tile.walks[lead].access_bytes * cache_line / std::clamp<std::int64_t>(pitch, 1, cache_line);
  while (lanes > 1 && lanes / 2 * lane_yield >= least_yield) lanes /= 2;
  return lanes;
}

/// Reducing in registers is cheapest, so passes should go along reduced edges and threads along kept ones.
void deal_words(WordNest const& nest, Box const& box, Tile& tile) {
  Walk& walk = tile.walks[output];
  int least = std::numeric_limits<int>::max();
  for (int along = std::min(walk.accesses, tile.threads); along >= least_lanes(nest, tile); along /= 2) {
    int const down = tile.threads / along;
    if (down > walk.rows) break;
    Lanes const lanes{along, down, walk.accesses / along, walk.rows / down, 0, 0};
    ReduceMasks const reduction = masks_for(nest, box, tile, lanes);
    if (int const totals = std::popcount(reduction.kept_words); totals < least) {
      least = totals;
      walk.lanes = lanes;
      tile.reduction = reduction;
    }
  }
  tile.shared_bytes = reduces_across_warps(tile) ? (tile.threads << least) * accumulator_bytes(tile) : 0;
}

/// Kept digits first, as `Groups` has them.
std::vector<GridAxis> reducing_grid(WordNest const& nest, Box const& box, Tile const& tile) {
  std::optional<Mirror> mirror = find_mirror(nest.loops);
  if (mirror && (nest.stores != 0 || is_kept(nest, mirror->inner) || is_kept(nest, mirror->outer)))
    mirror.reset();
  std::vector<GridAxis> grid = make_grid(nest, box, tile, {0, 0, mirror});
  std::ranges::stable_partition(grid, [&](GridAxis const& digit) { return is_kept(nest, digit.axis); });
  return grid;
}

/// A thread reduces its tiles one after another. Where that rounds, a group has no more of them than NumPy
/// adds in a row. `terms` is what one tile adds to each result.
std::int64_t longest_group(expr::Fusion const& step, int terms) {
  std::int64_t longest = 256;
  for (expr::Fusion::Result const& total : totals_of(step)) {
    if (std::int64_t const most = terms_in_32_bits(step, total)) longest = std::min(longest, most / terms);
    if (total.reduction == Reduce::sum && is_inexact(accumulator_of(step, total)))
      longest = std::min<std::int64_t>(longest, 16);
  }
  return longest;
}

Tile reducing_tile(WordNest& nest, expr::Fusion const& step, Box const& box, int threads, int warp_size) {
  Tile tile = make_reducing_tile(nest, box);
  // Stores that are not aligned as the threads' words are get their alignment in shared memory.
  for (int operand = nest.first_store(); operand < nest.operand_count(); ++operand) {
    if (tile.walks[operand].feed != Feed::consecutive || tile.walks[operand].access == Access::aligned)
      continue;
    nest.staged.push_back(operand);
    tile = make_reducing_tile(nest, box);
  }
  set_threads(tile, threads, warp_size);
  for (expr::Fusion::Result const& total : totals_of(step))
    tile.reduction.accumulator_bytes[tile.reduction.totals++] = size_of(accumulator_of(step, total));
  deal_words(nest, box, tile);
  return tile;
}

}  // namespace

expr::Fusion fusion_of(expr::Reduction const& step) {
  int const last = static_cast<int>(step.program.instructions.size()) - 1;
  return {
      step.program, step.scalars, step.nest, {{last, step.reduction, step.output_type, step.nest.output()}}};
}

std::optional<expr::Fusion> turned_map(expr::Map const& step) {
  WordNest const nest = make_program_nest(step.nest);
  auto const is_broadcast = [&](int operand) { return nest.traffic(operand) < nest.word(operand); };
  if (step.nest.size() <= small_words || nest.operand_count() > expr::max_step_inputs ||
      nest.staged.size() < 2 || std::ranges::none_of(nest.staged, is_broadcast))
    return std::nullopt;
  LoopNest turned = step.nest;
  Dims const& order = nest.orders[nest.largest_input()];
  turned.extents = permuted(turned.extents, order);
  for (LoopNest::Operand& operand : turned.operands) operand.strides = permuted(operand.strides, order);
  if (!make_program_nest(turned).staged.empty()) return std::nullopt;
  int const last = static_cast<int>(step.program.instructions.size()) - 1;
  return expr::Fusion{
      step.program, step.scalars, turned, {{last, std::nullopt, step.program.type(), turned.output()}}};
}

std::optional<ProgramPlan> plan_fusion(expr::Fusion const& step, ReduceShape shape,
                                       arch::GpuLimits const& gpu) {
  int const joined_rows = joinable_rows(reducing_nest(step, 1), shape.joined_rows);
  WordNest nest = reducing_nest(step, joined_rows);
  int const vector = nest.vector_bytes = vector_for(nest, step, shape.widest_vector);
  Box const box = reducing_box(nest, shape.threads * shape.passes * vector, vector);
  Tile tile = reducing_tile(nest, step, box, shape.threads, gpu.warp_size);
  if (accumulator_bytes(tile) << std::popcount(tile.reduction.kept_words) > most_total_bytes ||
      static_cast<int>(thread_words(tile)) > max_thread_words || !fits(tile, gpu)) {
    return std::nullopt;
  }

  std::vector<GridAxis> const grid = reducing_grid(nest, box, tile);
  std::int64_t kept = 1;
  std::int64_t reduced = 1;
  for (GridAxis const& digit : grid) (is_kept(nest, digit.axis) ? kept : reduced) *= digit.count;
  int const terms = static_cast<int>(box.words()) >>
                    (std::popcount(tile.reduction.kept_threads) + std::popcount(tile.reduction.kept_words));
  std::int64_t const longest = longest_group(step, terms);
  Partials const partials = partials_of(nest.loops);
  double partial_size = 0;
  for (expr::Fusion::Result const& total : totals_of(step))
    partial_size += size_of(step.program.instructions[total.value].type);
  Workload const work{.kept_tiles = kept,
                      .reduced_tiles = reduced,
                      .resident_blocks = gpu.multiprocessors *
                                         resident_blocks(tile, gpu, program_registers(step.program, tile)),
                      .input_bytes = input_traffic(nest) * static_cast<double>(nest.loops.size()),
                      .partial_bytes = static_cast<double>(partials.count) * partial_size};
  std::int64_t const tiles_per_group = shape.tiles_per_group != 0
                                           ? std::min<std::int64_t>(shape.tiles_per_group, longest)
                                           : best_group_length(work, longest);
  std::int64_t const groups = divide_up(reduced, tiles_per_group);
  if (groups * joined_rows > 1) {
    nest.loops.operands[output].strides = partials.strides;
    tile = reducing_tile(nest, step, box, shape.threads, gpu.warp_size);
  }

  std::optional<TilePlan> const tiles = plan_tiles(nest, box, tile, grid);
  if (!tiles) return std::nullopt;
  ProgramPlan plan(*tiles);
  plan.blocks = kept * groups;
  plan.partials = groups * joined_rows;
  plan.joined_rows = joined_rows;
  plan.arguments.groups = {.kept_tiles = FastDivmod::by(kept),
                           .reduced_tiles = static_cast<unsigned>(reduced),
                           .tiles_per_group = static_cast<unsigned>(tiles_per_group),
                           .output_stride = static_cast<Uint64>(partials.count),
                           .outputs = {}};
  KernelProgram const body = program_of(step, plan);
  for (int which = 0; KernelProgram::Total const& total : body.totals) {
    int const size = plan.tile.reduction.output_bytes[which] = size_of(total.output_type);
    auto const first = reinterpret_cast<std::uintptr_t>(step.results[which].target.data);
    plan.arguments.groups.outputs[which++] =
        reinterpret_cast<char*>(first - plan.arguments.tile.operands[output].first * size);
  }
  return plan;
}

std::optional<ProgramPlan> plan_fusion(expr::Fusion const& step, arch::GpuLimits const& gpu) {
  // Small problems do without vectors, so that fewer kernels serve them.
  bool const small = step.nest.size() <= small_words;
  int const joined_rows = small ? 1 : rows_to_join(reducing_nest(step, 1));
  WordNest const nest = reducing_nest(step, joined_rows);
  // Stores keep their words in registers for longer.
  int const most_words = nest.stores != 0 ? (small ? 4 : 32) : (small ? 16 : max_thread_words);
  int const words = std::min(words_per_thread(step.program), most_words);
  int const vector = vector_for(nest, step, small ? 1 : words);

  // An H100 gains up to 3% from this much in flight in each thread. Staged tiles and a vector of totals leave
  // room for less.
  double const wanted = (nest.staged.empty() && !is_kept(nest, 0) && nest.stores == 0 ? 256 : 128) /
                        std::max(vector * held_bytes(nest), 1.0);
  int passes = std::clamp(static_cast<int>(wanted), 1, std::min(max_passes, words / vector));
  for (passes = static_cast<int>(std::bit_floor<unsigned>(passes)); passes > 0; passes /= 2) {
    if (std::optional<ProgramPlan> plan = plan_fusion(step, {256, passes, vector, 0, joined_rows}, gpu))
      return plan;
  }
  return std::nullopt;
}

KernelProgram program_of(expr::Fusion const& step, ProgramPlan const& plan) {
  KernelProgram body{step.program, {}, {}, false};
  for (expr::Fusion::Result const& result : step.results) {
    if (result.reduction) {
      body.totals.push_back({result.value, *result.reduction, accumulator_of(step, result),
                             plan.partials > 1 ? body.type_of(result.value) : result.output_type});
    } else {
      body.stores.push_back(result.value);
    }
  }
  return body;
}

std::size_t partial_bytes(expr::Fusion const& step, std::size_t which, ProgramPlan const& plan) {
  return partials_of(step.nest).count * plan.partials * plan.tile.reduction.output_bytes[which];
}

NextRound::NextRound(expr::Fusion const& previous, std::size_t which, ProgramPlan const& plan,
                     std::byte* partials)
    : program_{{{.op = Op::input,
                 .type = previous.program.instructions[previous.results[which].value].type}}},
      reduction_(previous.results[which].reduction.value()),
      output_type_(previous.results[which].output_type) {
  LoopNest::Operand const& out = previous.results[which].target;
  std::int64_t stride = size_of(program_.type());
  nest_.operands = {{out.data, out.element_size, {}}, {partials, stride, {}}};
  auto const add_axis = [&](std::int64_t extent, std::int64_t out_stride) {
    if (extent == 1) return;
    nest_.extents.push_back(extent);
    nest_.operands[0].strides.push_back(out_stride);
    nest_.operands[1].strides.push_back(stride);
    stride *= extent;
  };
  for (std::size_t axis = 0; axis < previous.nest.rank(); ++axis) {
    if (out.strides[axis] != 0) add_axis(previous.nest.extents[axis], out.strides[axis]);
    if (axis == 0) add_axis(plan.joined_rows, 0);
  }
  add_axis(plan.partials / plan.joined_rows, 0);
}

}  // namespace transom::gpu
