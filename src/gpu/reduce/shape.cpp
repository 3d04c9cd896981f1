#include "gpu/reduce/shape.hpp"
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>
#include <span>
#include "gpu/tile/word_nest.hpp"
#include "math/arithmetic.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

/// The edges, all of extent 1: first those along which some input has its runs.
struct Outline {
  Box box;
  int run_edges;
};

Outline outline_edges(WordNest const& nest) {
  Box box;
  auto const add_edge = [&](int axis) {
    if (box.rank < max_cuts && !box.axes()[axis]) box.edges[box.rank++] = {.cut = true, .parts = {axis}};
  };
  add_edge(0);
  for (int const operand : nest.staged) add_edge(static_cast<int>(nest.orders[operand][0]));
  int const run_edges = box.rank;
  for (int axis = 1; axis < nest.rank(); ++axis) {
    if (box.axes()[axis]) continue;
    std::span const others(box.edges.begin() + run_edges, box.edges.begin() + box.rank);
    auto const alike = std::ranges::find(others, is_kept(nest, axis),
                                         [&](BoxEdge const& edge) { return is_kept(nest, edge.axis()); });
    if (alike == others.end()) {
      add_edge(axis);
    } else if (can_take_part(nest, *alike, axis)) {
      alike->parts[alike->part_count++] = axis;
    }
  }
  return {box, run_edges};
}

/// Each edge is one axis. One that is just as long as that needs no cut.
class GrowingBox {
 public:
  GrowingBox(WordNest const& nest, int words, int vector) : nest_(nest), room_(words) {
    sides_.fill(1);
    for (int axis = 0; axis < nest.packed_axes; ++axis) sides_[axis] = static_cast<int>(nest.extent(axis));
    if (nest.packed_axes == 0) room_ /= sides_[0] = std::max(vector, 2);
  }

  /// Doubles a side, if there is room, and the tiles along it would then cover no more than so much.
  bool grow(std::int64_t axis, std::int64_t most_covered = std::numeric_limits<std::int64_t>::max()) {
    if (room_ == 1 || sides_[axis] >= nest_.extent(axis) ||
        round_up<std::int64_t>(nest_.extent(axis), std::int64_t{2} * sides_[axis]) > most_covered ||
        (sides_[axis] == 1 && ((nest_.extent(axis) != 2 && cuts() == max_cuts) ||
                               std::ranges::count(sides_, 1) == max_rank - max_box_rank)))
      return false;
    sides_[axis] *= 2;
    room_ /= 2;
    return true;
  }

  /// While the tiles along it cover at most so many sevenths more.
  bool grow_snugly(std::int64_t axis, int sevenths) {
    auto const covered = round_up<std::int64_t>(nest_.extent(axis), sides_[axis]);
    return grow(axis, covered + covered * sevenths / 7);
  }

  void lengthen_runs(std::int64_t bytes) {
    for (int operand = 1; operand < nest_.operand_count(); ++operand) {
      if (nest_.traffic(operand) < nest_.word(operand)) continue;
      std::int64_t stride = std::abs(nest_.stride(operand, nest_.orders[operand][0]));
      for (std::int64_t const axis : nest_.orders[operand]) {
        if (std::abs(nest_.stride(operand, axis)) != stride) break;
        while (stride * sides_[axis] < bytes && grow_snugly(axis, bytes > 128 ? 1 : 7)) continue;
        if (sides_[axis] < nest_.extent(axis)) break;
        stride *= nest_.extent(axis);
      }
    }
  }

  /// A small problem leaves room over. The last edge that can be a cut takes it, and is one even if it need
  /// not be, so that the kernel serves other numbers of rows.
  [[nodiscard]] Box box() const {
    Box box;
    for (int axis = 0; axis < nest_.rank(); ++axis) {
      if (sides_[axis] > 1)
        box.edges[box.rank++] = {.extent = sides_[axis], .cut = is_cut(axis), .parts = {axis}};
    }
    int last = box.rank - 1;
    while (cuts() == max_cuts && !box.edges[last].cut) --last;
    box.edges[last].extent *= room_;
    box.edges[last].cut = true;
    return box;
  }

 private:
  [[nodiscard]] bool is_cut(int axis) const { return sides_[axis] > 1 && sides_[axis] != nest_.extent(axis); }
  [[nodiscard]] int cuts() const {
    return static_cast<int>(
        std::ranges::count_if(std::views::iota(0, nest_.rank()), [&](int axis) { return is_cut(axis); }));
  }

  WordNest const& nest_;
  std::array<int, max_rank> sides_{};
  int room_;
};

}  // namespace

Box storing_box(WordNest const& nest, AxisSet const& spanned, int words, int vector) {
  GrowingBox growing(nest, words, vector);
  growing.lengthen_runs(sector_bytes);
  growing.lengthen_runs(2 * sector_bytes);
  for (int axis = 0; axis < nest.rank(); ++axis) {
    while (spanned[axis] && growing.grow(axis)) continue;
  }
  for (int const bytes : {128, 256, 512}) growing.lengthen_runs(bytes);
  for (int const sevenths : {0, 1, 7}) {
    for (bool const kept : {false, true}) {
      for (int axis = 0; axis < nest.rank(); ++axis) {
        while (is_kept(nest, axis) == kept && growing.grow_snugly(axis, sevenths)) continue;
      }
    }
  }
  return growing.box();
}

std::int64_t run_bytes(WordNest const& nest, std::optional<Box> const& box, int operand) {
  std::int64_t bytes = std::abs(nest.stride(operand, nest.orders[operand][0]));
  for (std::int64_t const axis : nest.orders[operand]) {
    if (std::abs(nest.stride(operand, axis)) != bytes) break;
    bytes *= box ? std::min<std::int64_t>(box->side(axis), nest.extent(axis)) : nest.extent(axis);
  }
  return bytes;
}

Box reducing_box(WordNest const& nest, int words, int vector) {
  Outline outline = outline_edges(nest);
  Box& box = outline.box;
  std::span const edges(box.edges.data(), box.rank);
  edges[0].extent = std::max(vector, 2);

  auto const grow = [&](BoxEdge& edge, std::int64_t most_covered = std::numeric_limits<std::int64_t>::max()) {
    std::int64_t const length = full_extent(nest, edge);
    if (box.words() == words || edge.extent >= length ||
        round_up(length, std::int64_t{2} * edge.extent) > most_covered) {
      return false;
    }
    edge.extent *= 2;
    return true;
  };
  // Staged inputs share the box evenly. With none, 512 bytes on end are as good as more.
  int const word = nest.widest_input();
  for (bool grew = !nest.staged.empty(); grew;) {
    grew = false;
    for (BoxEdge& edge : edges.first(outline.run_edges)) grew |= edge.extent * word < 256 && grow(edge);
  }
  // Partial results are too few to keep memory busy, and what counts is that one more round ends them.
  bool const is_brief = nest.loops.size() <= 1 << 21;
  for (BoxEdge& edge : edges) {
    while (box.words() * word < (is_brief ? 64 : 512) && grow(edge)) continue;
  }
  // At first an edge grows only while the tiles along it stay nearly as full.
  for (bool const fussy : {!is_brief, false}) {
    for (bool const kept : {false, true}) {
      for (BoxEdge& edge : edges) {
        std::int64_t const covered = round_up<std::int64_t>(full_extent(nest, edge), edge.extent);
        while (is_kept(nest, edge.axis()) == kept && (fussy ? grow(edge, covered + covered / 7) : grow(edge)))
          continue;
      }
    }
  }

  auto const unused = std::ranges::remove(edges, 1, &BoxEdge::extent);
  box.rank -= static_cast<int>(unused.size());
  box.edges[box.rank - 1].extent *=
      words / static_cast<int>(box.words());  // A small problem leaves room over.
  return box;
}

using kernels::max_vector_bytes;

int joinable_rows(WordNest const& nest, std::int64_t most) {
  if (nest.stores != 0 || !is_kept(nest, 0) || is_kept(nest, 1)) return 1;
  for (int operand = 1; operand < nest.operand_count(); ++operand) {
    if (!nest.continues(operand, 0, 1)) return 1;
  }
  std::int64_t const aligning = std::gcd(nest.extent(1), max_vector_bytes);
  std::int64_t rows = std::min(most, nest.extent(1) / 2) / aligning * aligning;
  while (rows > 0 && nest.extent(1) % rows != 0) rows -= aligning;
  return std::max(static_cast<int>(rows), 1);
}

int rows_to_join(WordNest const& nest) {
  int const word = nest.word(nest.largest_input());
  std::int64_t const row_bytes = nest.extent(0) * word;
  if (nest.rank() < 2 || word >= 4 || row_bytes >= 128 || row_bytes % max_vector_bytes == 0) return 1;
  int const rows = joinable_rows(nest, std::min(8192 / row_bytes, nest.extent(1) / 256));
  return rows * row_bytes >= 2 * max_vector_bytes ? rows : 1;
}

LoopNest with_joined_rows(LoopNest nest, int rows) {
  if (rows > 1) {
    nest.extents[0] *= rows;
    nest.extents[1] /= rows;
    for (LoopNest::Operand& operand : nest.operands) operand.strides[1] *= rows;
  }
  return nest;
}

namespace {

/// Fitted to an H100.
double microseconds_with_groups_of(Workload const& work, std::int64_t tiles) {
  constexpr double bytes_per_microsecond = 3.1e6;
  double const tile_latency = 0.5 + 0.2 * std::max(work.totals, 1);
  constexpr double launch = 5;
  auto const groups = static_cast<double>(math::divide_up(work.reduced_tiles, tiles));
  auto const length = static_cast<double>(tiles);
  double const waves = groups * static_cast<double>(work.kept_tiles) / work.resident_blocks;
  // Half of the blocks almost keep the memory busy, and after a few waves they no longer end together.
  double const unfilled = 1 - waves / std::ceil(waves);
  double const idle = 0.35 * unfilled * (waves < 1 ? unfilled : std::min(1.0, 6 / (waves * waves)));
  double const stragglers = waves <= 1 ? 0.035 : std::min(0.02, 0.08 / waves);
  double const streaming =
      work.input_bytes / bytes_per_microsecond * (1 + idle + stragglers + 0.015 / length);
  // The next round has few blocks for the many groups of a few results, or else needs a third launch.
  double const long_sums =
      std::min(launch, tile_latency * groups * std::min(work.partial_bytes, 16.0) / 16384);
  double const next_round = launch + long_sums + 6 * groups * work.partial_bytes / bytes_per_microsecond;
  return std::max(streaming, std::ceil(waves) * length * tile_latency) + (groups > 1 ? next_round : 0);
}

}  // namespace

std::int64_t best_group_length(Workload const& work, std::int64_t longest) {
  // A round must shorten the sum, even where a tile holds one term of each result.
  std::int64_t const most = std::min(longest, work.reduced_tiles);
  return std::ranges::min(std::views::iota(std::min<std::int64_t>(2, most), most + 1), {},
                          [&](std::int64_t tiles) { return microseconds_with_groups_of(work, tiles); });
}

}  // namespace transom::gpu
