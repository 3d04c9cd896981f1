#include "cpu/tile/tiling.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "cpu/tile/arithmetic.hpp"

namespace transom::cpu {
namespace {

/// How much cache an element takes up: one with gaps around it brings them along, up to a whole line.
std::int64_t cache_share(LoopNest::Operand const& operand) {
  std::int64_t pitch = line_bytes;
  for (std::int64_t const stride : operand.strides) {
    if (stride != 0) pitch = std::min(pitch, std::abs(stride));
  }
  bool const constant = std::ranges::all_of(operand.strides, [](std::int64_t stride) { return stride == 0; });
  return constant ? operand.element_size : std::max(operand.element_size, pitch);
}

/// A side of about `wanted` indices, each worth `bytes`, for tiles along an axis. It is a whole number of
/// vectors if that is cheap, and leaves the last tile little to repeat.
std::int64_t choose_side(std::int64_t extent, std::int64_t wanted, std::int64_t bytes,
                         std::int64_t vector_bytes) {
  if (extent <= wanted + wanted / 4) return extent;
  auto const largest_grain = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(wanted)));
  std::int64_t const grain = std::min(vector_bytes / std::gcd(bytes, vector_bytes), largest_grain);
  // Starting a run costs something too, or the shortest side would always win.
  auto const work = [&](std::int64_t side) { return divide_up(extent, side) * (side + wanted / 4); };

  std::int64_t best = std::min(round_up(wanted, grain), extent);
  std::int64_t const tiles = divide_up(extent, best);
  if (tiles > 16) return best;  // Among so many, what the last one repeats hardly counts.
  for (std::int64_t const count : {tiles - 1, tiles, tiles + 1}) {
    if (count < 2) continue;
    std::int64_t const side = std::min(round_up(divide_up(extent, count), grain), extent);
    if (side <= wanted + wanted / 4 && work(side) < work(best)) best = side;
  }
  return best;
}

/// Widens `box` until it covers runs of about `run_bytes` in `operand`.
void widen(Dims& box, Dims const& extents, LoopNest::Operand const& operand, std::int64_t run_bytes,
           std::int64_t vector_bytes) {
  std::int64_t run = cache_share(operand);
  for (std::int64_t const axis : axes_by_stride(operand)) {
    if (run >= run_bytes - run_bytes / 4 || operand.strides[axis] == 0) return;
    box[axis] = std::max(box[axis], choose_side(extents[axis], divide_up(run_bytes, run), run, vector_bytes));
    if (box[axis] < extents[axis]) return;
    run *= box[axis];
  }
}

/// Where the box cuts the output's rows but holds several of them in succession, taking them whole makes one
/// long run of them all, and saves two partly written cache lines a row.
Dims with_whole_rows(Dims const& box, Dims const& extents) {
  Dims whole = box;
  for (std::size_t axis = 0; axis + 1 < box.size(); ++axis) {
    if (box[axis] == extents[axis]) continue;
    if (box[axis + 1] > 1) whole[axis] = extents[axis];
    break;
  }
  return whole;
}

/// With three innermost axes, a box that fits the cache has runs of a line or two in every operand. Letting
/// the stages spill to the next level is cheaper: on Zen 5, output runs of 2 KiB gain a quarter.
Dims with_long_output_runs(Dims const& box, LoopNest const& nest, Tuning const& tuning) {
  if (!tuning.staged || nest.operands.size() < 3) return box;
  std::bitset<max_rank> innermost;
  std::int64_t element_bytes = 0;
  for (auto const& operand : nest.operands) {
    innermost.set(axes_by_stride(operand)[0]);
    element_bytes = std::max(element_bytes, cache_share(operand));
  }
  if (innermost.count() < 3) return box;
  for (std::int64_t run = tuning.run_bytes / 2; run >= line_bytes; run /= 2) {
    Dims longer = box;
    widen(longer, nest.extents, nest.output(), run, tuning.vector_bytes);
    if (volume(longer) * element_bytes <= 5 * tuning.tile_bytes) return longer;
  }
  return box;
}

/// Lays out the loops over tiles: across a panel, then along the output's rows, then everything else.
class WalkBuilder {
 public:
  WalkBuilder(LoopNest const& nest, Dims const& box)
      : tiling_{.extents = nest.extents, .box = box, .loops = {}}, steps_(filled(nest.rank(), 1)) {}

  [[nodiscard]] std::int64_t remaining(std::size_t axis) const {
    return divide_up(tiling_.extents[axis], tiling_.box[axis] * steps_[axis]);
  }

  /// Adds a loop of at most `limit` steps along what is left of `axis`.
  void add(std::size_t axis, std::int64_t limit) {
    std::int64_t const left = remaining(axis);
    std::int64_t const count = divide_up(left, divide_up(left, limit));
    if (count == 1) return;
    tiling_.loops.push_back({axis, count, steps_[axis]});
    tiling_.positions *= count;
    steps_[axis] *= count;
  }
  void add(std::size_t axis) { add(axis, remaining(axis)); }
  void end_panel() { tiling_.panel_tiles = tiling_.positions; }

  /// Whether nothing moves along `axis` yet, neither within a tile nor between tiles.
  [[nodiscard]] bool untouched(std::size_t axis) const { return tiling_.box[axis] * steps_[axis] == 1; }
  [[nodiscard]] std::int64_t positions() const { return tiling_.positions; }
  Tiling take() { return std::move(tiling_); }

 private:
  Tiling tiling_;
  Dims steps_;
};

Tiling plan_walk(LoopNest const& nest, Dims const& box, Tuning const& tuning) {
  WalkBuilder walk(nest, box);
  std::size_t row_axis = 0;  // The one along which the output's rows go on into the next tile.
  while (row_axis < nest.rank() && walk.remaining(row_axis) == 1) ++row_axis;
  if (row_axis == nest.rank()) return walk.take();

  // Rows that a task leaves unfinished end in part of a cache line, so a task should span several panels.
  auto const& out = nest.output();
  std::int64_t const rows =
      volume(box) * out.element_size / leading_run(box, out.strides, out.element_size).bytes;
  std::int64_t const tiles_per_task = nest.size() / volume(box) / tuning.tasks;
  std::int64_t const panel_limit = std::min(tuning.panel_rows / rows, tiles_per_task / 4);
  // For the same reason the panel keeps off the axes that rows need in order to get long.
  constexpr std::int64_t long_row = 8 << 10;
  std::size_t last_row_axis = row_axis;
  while (last_row_axis + 1 < nest.rank() && walk.untouched(last_row_axis + 1) &&
         out.strides[last_row_axis + 1] < long_row) {
    ++last_row_axis;
  }

  Dims const input_order = axes_by_stride(nest.input());
  for (std::int64_t const axis : input_order) {
    if (walk.remaining(axis) == 1) continue;
    if (std::cmp_less_equal(axis, last_row_axis) || panel_limit < 2 * walk.positions()) break;
    walk.add(axis, panel_limit / walk.positions());
    if (walk.remaining(axis) > 1) break;
  }
  walk.end_panel();

  walk.add(row_axis);
  for (std::size_t axis = row_axis + 1; axis < nest.rank() && walk.untouched(axis); ++axis) walk.add(axis);
  for (std::int64_t const axis : input_order) walk.add(axis);
  return walk.take();
}

// A gather stores down the stage's columns. Were the pitch an even number of cache lines, those stores would
// fall into a fraction of the cache's sets and evict each other. Padding is free between the output's runs;
// within one it splits the run for the writer, which is worth it only at the worst pitches.
Stage padded_stage(Dims const& box, std::int64_t element_size, std::size_t unpadded_rank,
                   std::size_t run_rank) {
  constexpr std::int64_t shortest_padded_row = 2 * line_bytes;
  constexpr std::int64_t worst_pitch = 4 * line_bytes;
  Stage stage{.strides = {}, .bytes = element_size};
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    bool const pad = axis < run_rank ? stage.bytes % worst_pitch == 0 : stage.bytes >= shortest_padded_row;
    if (pad && axis >= unpadded_rank && box[axis] > 1)
      stage.bytes = (divide_up(stage.bytes, line_bytes) | 1) * line_bytes;
    stage.strides.push_back(stage.bytes);
    stage.bytes *= box[axis];
  }
  return stage;
}

}  // namespace

LoopNest slice(LoopNest nest, std::size_t axis, IndexRange indices) {
  nest.extents[axis] = indices.end - indices.begin;
  for (auto& operand : nest.operands) operand.data += indices.begin * operand.strides[axis];
  return nest;
}

Run leading_run(Dims const& box, Dims const& strides, std::int64_t element_size) {
  Run run{0, element_size};
  for (; run.rank < box.size() && strides[run.rank] == run.bytes; ++run.rank) run.bytes *= box[run.rank];
  return run;
}

// Doubles the output's runs and the inputs' by turns. The output's are kept two to four times as long, since
// the next tile goes on reading where this one stops, but writes elsewhere.
Dims choose_box(LoopNest const& nest, Tuning const& tuning, std::optional<Mirror> const& mirror) {
  std::int64_t element_bytes = 0;
  for (auto const& operand : nest.operands) element_bytes = std::max(element_bytes, cache_share(operand));
  std::int64_t const capacity = tuning.tile_bytes / element_bytes;
  if (nest.size() <= capacity) return nest.extents;

  Dims best = filled(nest.rank(), 1);
  for (std::int64_t out_run = 16, in_run = 4;; (out_run > 2 * in_run ? in_run : out_run) *= 2) {
    Dims box = filled(nest.rank(), 1);
    for (auto const& operand : nest.operands) {
      widen(box, nest.extents, operand, &operand == &nest.output() ? out_run : in_run, tuning.vector_bytes);
    }
    if (mirror) box[mirror->inner] = box[mirror->outer] = std::max(box[mirror->inner], box[mirror->outer]);
    if (volume(box) > capacity) break;
    best = box;
    // The rest of the capacity is for awkward extents, and for output runs too short to write efficiently.
    // With long runs, a tile need only be large enough to make its fixed cost small.
    std::int64_t const enough = capacity / (in_run < tuning.run_bytes ? 3 : 12);
    if (volume(box) >= enough && out_run >= 8 * line_bytes) break;
  }
  Dims const whole = with_whole_rows(best, nest.extents);
  return volume(whole) <= capacity && !mirror ? whole : best;
}

Tiling plan_tiling(LoopNest const& nest, Tuning const& tuning, std::optional<Mirror> const& mirror) {
  Dims const box = choose_box(nest, tuning, mirror);
  Tiling tiling = plan_walk(nest, mirror ? box : with_long_output_runs(box, nest, tuning), tuning);
  if (mirror && tiling.box[mirror->inner] < nest.extents[mirror->inner]) {
    tiling.mirror = mirror;
    tiling.positions *= 2;
  }
  return tiling;
}

std::optional<Tile> tile_at(Tiling const& tiling, std::int64_t position) {
  std::size_t const rank = tiling.box.size();
  bool const image = tiling.mirror && position % 2 == 1;
  if (tiling.mirror) position /= 2;
  Tile tile{filled(rank, 0), filled(rank, 0), position % tiling.panel_tiles};
  for (Tiling::Loop const& loop : tiling.loops) {
    tile.origin[loop.axis] += position % loop.count * loop.step * tiling.box[loop.axis];
    position /= loop.count;
  }
  if (tiling.mirror) {
    std::int64_t& inner = tile.origin[tiling.mirror->inner];
    std::int64_t& outer = tile.origin[tiling.mirror->outer];
    if (inner < outer || (image && inner == outer)) return std::nullopt;
    if (image) {
      std::swap(inner, outer);
      tile.place_in_panel = tiling.panel_tiles;
    }
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (tile.origin[axis] >= tiling.extents[axis]) return std::nullopt;
    tile.repeated[axis] =
        std::max<std::int64_t>(0, tile.origin[axis] + tiling.box[axis] - tiling.extents[axis]);
    tile.origin[axis] -= tile.repeated[axis];
  }
  return tile;
}

Stage plan_stage(Dims const& box, LoopNest::Operand const& output) {
  return padded_stage(box, output.element_size, 1,
                      leading_run(box, output.strides, output.element_size).rank);
}

Stage plan_row_stage(Dims const& box, std::int64_t element_size, std::size_t row_rank) {
  return padded_stage(box, element_size, row_rank, row_rank);
}

}  // namespace transom::cpu
