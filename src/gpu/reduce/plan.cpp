#include "gpu/reduce/plan.hpp"
#include <algorithm>
#include <bit>
#include <limits>
#include <utility>
#include "core/permutation.hpp"
#include "gpu/reduce/cost.hpp"
#include "gpu/reduce/dealing.hpp"
#include "gpu/reduce/nest.hpp"
#include "gpu/reduce/shape.hpp"
#include "gpu/tile/candidates.hpp"
#include "gpu/tile/lanes.hpp"
#include "gpu/tile/walks.hpp"
#include "gpu/tile/word_nest.hpp"
#include "os/fail.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

/// The most that every GPU with clusters allows.
constexpr int largest_cluster = 8;

/// What memory delivers while a load is on its way, and some more.
constexpr int prefetched_bytes = 4 << 20;

/// The bytes that arrive in registers for each term. A row that is broadcast comes from the cache, but comes.
double held_bytes(WordNest const& nest) {
  double bytes = 0;
  for (int operand = 1; operand < nest.first_store(); ++operand) {
    bytes += nest.stride(operand, 0) != 0 ? nest.word(operand) : nest.traffic(operand);
  }
  return bytes;
}

/// Those digits that go through one block's group come last, as `Groups` has them, and those that go through
/// a cluster first.
std::vector<GridAxis> reducing_grid(WordNest const& nest, Box const& box, Tile const& tile,
                                    AxisSet const& grouped, AxisSet const& crossed) {
  std::optional<Mirror> mirror = find_mirror(nest.loops);
  if (mirror && (nest.stores + tile.chain.stages != 0 || !grouped[mirror->inner] || !grouped[mirror->outer]))
    mirror.reset();
  // Memory minds scattered writes more than scattered reads, so where all stores turn the blocks follow
  // those.
  bool turns = nest.stores != 0;
  for (int operand = nest.first_store(); operand < nest.operand_count(); ++operand)
    turns = turns && (nest.orders[operand][0] != 0 || !goes_by_words(tile, operand));
  std::vector<GridAxis> grid = make_grid(nest, box, tile, {0, turns ? whole_runs : 0, mirror});
  // Blocks that read the same words of a large input run together, so that all but one find them in L2.
  std::ranges::stable_partition(grid, [&](GridAxis const& digit) {
    return !mirror && nest.stride(nest.largest_input(), digit.axis) == 0 && digit.count <= 16;
  });
  std::ranges::stable_partition(grid, [&](GridAxis const& digit) { return crossed[digit.axis]; });
  std::ranges::stable_partition(grid, [&](GridAxis const& digit) { return !grouped[digit.axis]; });
  return grid;
}

/// A thread reduces its tiles one after another. Where that rounds, a group has only a few, and twice
/// as many where partial results would be a larger share of the traffic. `terms` is what one tile adds to
/// each result.
std::int64_t longest_group(expr::Fusion const& step, int terms) {
  std::int64_t longest = 256;
  for (expr::Fusion::Result const& total : totals_of(step)) {
    if (std::int64_t const most = terms_in_32_bits(step, total)) longest = std::min(longest, most / terms);
    if (total.reduction == Reduce::sum && is_inexact(step.program.instructions[total.value].type))
      longest = std::min<std::int64_t>(longest, step.inner.empty() && step.results.size() == 1 ? 16 : 32);
  }
  return longest;
}

/// Says how the tiles of a span meet, if there are several. False if they cannot.
bool share_spans(Tile& tile, Stages const& stages, AxisSet const& crossed, std::int64_t tiles, bool sweeps) {
  constexpr int longest_sweep = 32;
  if (tiles == 1) return true;
  tile.chain.cluster = sweeps ? 0 : static_cast<int>(std::min<std::int64_t>(tiles, largest_cluster));
  tile.chain.sweeps = sweeps ? 1 : 0;
  if (sweeps) tile.chain.kept_count = tile.chain.kept_registers = 0;
  auto const can_meet = [&](Stages::Exchange const& exchange) {
    return (crossed & ~exchange.reduced).none() || (!sweeps && (crossed & exchange.reduced).none());
  };
  return tile.reduction.totals == 0 && tiles <= (sweeps ? longest_sweep : largest_cluster) &&
         std::ranges::all_of(stages.exchanges, can_meet);
}

/// A box for reducing alone does not look past the innermost axis of a staged input, which can be short.
Box box_for(WordNest const& nest, Stages const& stages, int words, int vector) {
  if (nest.stores + stages.count + nest.packed_axes != 0)
    return storing_box(nest, stages.reduced(), words, vector);
  Box const box = reducing_box(nest, words, vector);
  auto const has_short_runs = [&](int operand) {
    return nest.traffic(operand) == nest.word(operand) && run_bytes(nest, box, operand) < sector_bytes &&
           run_bytes(nest, std::nullopt, operand) > sector_bytes;
  };
  return std::ranges::any_of(nest.staged, has_short_runs) ? storing_box(nest, {}, words, vector) : box;
}

std::optional<ProgramPlan> plan_in_shape(expr::Fusion const& step, Stages const& stages, ReduceShape shape,
                                         arch::GpuLimits const& gpu) {
  int const joined_rows =
      step.inner.empty() ? joinable_rows(reducing_nest(step, stages, 1), shape.joined_rows) : 1;
  WordNest nest = reducing_nest(step, stages, joined_rows);
  bool const packs = shape.row_threads != 0;
  if (!packs) nest.vector_bytes = vector_for(nest, step, stages, shape.widest_vector);
  if (packs && !pack_rows(nest, stages, shape.row_threads)) return std::nullopt;
  int const vector = static_cast<int>(std::bit_ceil<unsigned>(nest.vector_bytes));
  int const words = shape.threads * shape.passes * vector;
  if (shape.passes * vector > max_thread_words || shape.passes > max_passes) return std::nullopt;
  std::int64_t const length = nest.extent(0);
  if (!packs && vector > 1 && should_move_rows(nest, stages)) {
    nest.aligned_to = nest.largest_input();
    nest.loops.extents[0] = (length + vector - 1) | 1;  // Odd, so that it is a cut.
  }
  Box const box = box_for(nest, stages, packs ? words / vector / shape.row_threads : words, vector);
  Tile tile = reducing_tile(nest, stages, box, shape.threads, gpu);
  if (accumulator_bytes(tile) << std::popcount(tile.reduction.kept_words) > most_total_bytes ||
      !fits(tile, gpu))
    return std::nullopt;

  AxisSet const crossed = crossed_axes(nest, stages, box);
  bool const sweeps = shape.sweeps || !gpu.has_clusters;
  AxisSet const grouped = repeating_axes(nest.loops.output().strides) | (sweeps ? crossed : AxisSet());
  std::vector<GridAxis> const grid = reducing_grid(nest, box, tile, grouped, crossed);
  std::int64_t kept = 1;
  std::int64_t reduced = 1;
  std::int64_t span_tiles = 1;
  for (GridAxis const& digit : grid) {
    (grouped[digit.axis] ? reduced : kept) *= digit.count;
    span_tiles *= crossed[digit.axis] ? digit.count : 1;
  }
  int const terms =
      words >> (std::popcount(tile.reduction.kept_threads) + std::popcount(tile.reduction.kept_words));
  std::int64_t const longest = longest_group(step, terms);
  if (longest == 0) return std::nullopt;  // One tile could overflow an accumulator.
  Partials const partials = partials_of(nest.loops);
  double partial_size = 0;
  for (expr::Fusion::Result const& total : totals_of(step))
    partial_size += size_of(step.program.instructions[total.value].type);
  Workload const work{.kept_tiles = kept,
                      .reduced_tiles = reduced,
                      .resident_blocks = gpu.multiprocessors * resident_blocks(stages.body, tile, gpu),
                      .input_bytes = traffic_of(nest) * static_cast<double>(nest.loops.size()),
                      .partial_bytes = static_cast<double>(partials.count) * partial_size,
                      .totals = tile.reduction.totals};
  std::int64_t const tiles_per_group =
      tile.reduction.totals == 0   ? reduced
      : shape.tiles_per_group != 0 ? std::min<std::int64_t>(shape.tiles_per_group, longest)
      // Blocks that turn what they write do best in their plain order.
      : has_staged_store(tile) && terms >= 1024 ? 1
                                                : best_group_length(work, longest);
  std::int64_t const groups = divide_up(reduced, tiles_per_group);
  if (groups * joined_rows > 1) {
    nest.loops.operands[output].strides = partials.strides;
    tile = reducing_tile(nest, stages, box, shape.threads, gpu);
  }
  if (!share_spans(tile, stages, crossed, span_tiles, sweeps)) return std::nullopt;

  nest.loops.extents[0] = length;
  std::optional<TilePlan> const tiles = plan_tiles(nest, box, tile, grid);
  if (!tiles) return std::nullopt;
  ProgramPlan plan(*tiles);
  plan.blocks = kept * groups;
  plan.partials = groups * joined_rows;
  plan.joined_rows = joined_rows;
  plan.cost = fusion_cost(nest, stages, box, tile, gpu);
  plan.arguments.groups = {
      .kept_tiles = FastDivmod::by(kept),
      .reduced_tiles = static_cast<unsigned>(reduced),
      .tiles_per_group = static_cast<unsigned>(tiles_per_group),
      .lookahead = static_cast<unsigned>(prefetched_bytes / (words * nest.word(nest.largest_input()))),
      .output_stride = static_cast<Uint64>(partials.count),
      .outputs = {}};
  for (int which = 0; which < tile.reduction.totals; ++which) {
    KernelProgram::Total const& total = stages.body.totals[which];
    int const size = plan.tile.reduction.output_bytes[which] =
        size_of(plan.partials > 1 ? total.term : total.output_type);
    auto const first = reinterpret_cast<std::uintptr_t>(step.results[which].target.data);
    plan.arguments.groups.outputs[which] =
        reinterpret_cast<char*>(first - plan.arguments.tile.operands[output].first * size);
  }
  return plan;
}

/// For all but a single reduction.
std::optional<ProgramPlan> cheapest_plan(expr::Fusion const& step, Stages const& stages,
                                         arch::GpuLimits const& gpu) {
  WordNest const nest = reducing_nest(step, stages, 1);
  // Small problems do without vectors, so that fewer kernels serve them.
  if (step.nest.size() <= small_words && step.inner.empty()) {
    if (std::optional<ProgramPlan> plan = plan_in_shape(step, stages, {256, 4, 1, 0, 1}, gpu)) return plan;
  }
  // Each word has its own copy of the code.
  constexpr int code_budget = 6144;
  int const most_words = static_cast<int>(std::bit_floor<unsigned>(
      std::clamp(code_budget / (1 + stages.size + stages.repeated_size), 1, max_thread_words)));
  int const joined_rows = step.inner.empty() ? rows_to_join(nest) : 1;
  std::optional<ProgramPlan> best;
  auto const consider = [&](ReduceShape shape) {
    for (bool const sweeps : {false, true}) {
      shape.sweeps = sweeps;
      std::optional<ProgramPlan> plan = plan_in_shape(step, stages, shape, gpu);
      if (plan && (!best || plan->cost < best->cost)) best = plan;
      if (step.inner.empty() || !gpu.has_clusters || (plan && plan->tile.chain.cluster == 0)) break;
    }
  };
  // A block that only reduces has fewer partial results the larger it is.
  for (int threads = nest.stores + stages.count == 0 ? 256 : 128; threads <= 1024; threads *= 2) {
    for (int words = most_words; words > 0 && (words >= 8 || !best); words /= 2) {
      int const widest = vector_for(reducing_nest(step, stages, joined_rows), step, stages, words);
      for (int vector = widest; vector > 0 && vector >= (repeats_much(stages) ? widest / 2 : widest);
           vector /= 2)
        consider({threads, words / vector, vector, 0, joined_rows});
      for (int row_threads = 1; row_threads <= 32 && joined_rows == 1; row_threads *= 2) {
        WordNest packed = nest;
        if (!pack_rows(packed, stages, row_threads) || (row_threads > 1 && packed.vector_bytes <= 4))
          continue;
        if (int const passes = words / static_cast<int>(std::bit_ceil<unsigned>(packed.vector_bytes));
            passes != 0)
          consider({.threads = threads,
                    .passes = passes,
                    .widest_vector = 0,
                    .tiles_per_group = 0,
                    .joined_rows = 1,
                    .row_threads = row_threads});
      }
    }
  }
  return best;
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
  if (step.nest.size() <= small_words || nest.operand_count() > expr::max_step_inputs || nest.staged.empty())
    return std::nullopt;
  // What is the same along the inputs' rows is worked out once for a vector there, as a divisor's reciprocal
  // is.
  bool shares = false;
  for (int operand = 1; operand < nest.operand_count(); ++operand)
    shares |= nest.stride(operand, nest.orders[nest.largest_input()][0]) == 0 && nest.stride(operand, 0) != 0;
  bool const divides = std::ranges::count(step.program.instructions, Op::divide, &expr::Instruction::op) != 0;
  if (!(nest.staged.size() > 1 && std::ranges::any_of(nest.staged, is_broadcast)) &&
      !(shares && divides && nest.extent(0) * nest.word() % sector_bytes == 0))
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
  std::optional<Stages> const stages = stages_of(step);
  return stages ? plan_in_shape(step, *stages, shape, gpu) : std::nullopt;
}

std::optional<ProgramPlan> plan_fusion(expr::Fusion const& step, arch::GpuLimits const& gpu) {
  std::optional<Stages> const stages = stages_of(step);
  if (!stages) return std::nullopt;
  if (step.results.size() + step.inner.size() > 1 || !stages->body.stores.empty())
    return cheapest_plan(step, *stages, gpu);
  // Small problems do without vectors, so that fewer kernels serve them.
  bool const small = step.nest.size() <= small_words;
  int const joined_rows = small ? 1 : rows_to_join(reducing_nest(step, *stages, 1));
  WordNest const nest = reducing_nest(step, *stages, joined_rows);
  int const words = std::min(words_per_thread(step.program), small ? 16 : max_thread_words);
  int const vector = vector_for(nest, step, *stages, small ? 1 : words);
  // Short rows of narrow words leave too little in each load.
  if (!small && joined_rows == 1 && vector * nest.word(nest.largest_input()) < 4 &&
      nest.extent(0) <= 2 * max_vector_bytes) {
    auto const padded = static_cast<int>(std::bit_ceil<std::uint64_t>(nest.extent(0)));
    int const row_threads = divide_up(padded, max_vector_bytes);
    ReduceShape const packed{256,        std::min(32 * row_threads / padded, max_passes), 0, 0, 1, false,
                             row_threads};
    if (std::optional<ProgramPlan> plan = plan_in_shape(step, *stages, packed, gpu)) return plan;
  }

  // An H100 gains up to 3% from this much in flight in each thread. Staged tiles and a vector of totals leave
  // room for less.
  double const wanted =
      (nest.staged.empty() && !is_kept(nest, 0) ? 256 : 128) / std::max(vector * held_bytes(nest), 1.0);
  int passes = std::clamp(static_cast<int>(wanted), 1, std::min(max_passes, words / vector));
  for (passes = static_cast<int>(std::bit_floor<unsigned>(passes)); passes > 0; passes /= 2) {
    if (std::optional<ProgramPlan> plan =
            plan_in_shape(step, *stages, {256, passes, vector, 0, joined_rows}, gpu))
      return plan;
  }
  return std::nullopt;
}

bool is_worth_chaining(expr::Fusion const& step, arch::GpuLimits const& gpu) {
  std::optional<Stages> const stages = stages_of(step);
  std::optional<ProgramPlan> const plan = stages ? cheapest_plan(step, *stages, gpu) : std::nullopt;
  return plan && beats_passes(reducing_nest(step, *stages, 1), *stages, plan->cost, plan->blocks, gpu);
}

KernelProgram program_of(expr::Fusion const& step, ProgramPlan const& plan) {
  Stages const stages = stages_of(step).value();
  KernelProgram body = stages.body;
  if (plan.tile.chain.kept_count != 0) {
    for (auto const& [number, routine] : stages.keeping.value().routines) body.routines[number] = routine;
  }
  for (KernelProgram::Total& total : std::span(body.totals).first(plan.tile.reduction.totals))
    total.output_type = plan.partials > 1 ? total.term : total.output_type;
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
