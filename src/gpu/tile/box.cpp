#include "gpu/tile/box.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace transom::gpu {
namespace {

using kernels::none;
using kernels::output;

/// A whole edge compiles its extent into the kernel. Matrices come in endless shapes, so there only short
/// sides may do that.
int longest_whole_edge(WordNest const& nest) { return nest.rank() <= 2 ? short_side : 512; }

/// 1, 2, 3, 4, 6, 8, 12 and so on; only powers of two for a matrix, again to keep the kernels few, and at
/// high rank, where the boxes would be too many to score.
int next_cut_extent(WordNest const& nest, int extent) {
  if (nest.rank() <= 2 || nest.rank() > 8 || extent == 1) return extent * 2;
  return std::has_single_bit<unsigned>(extent) ? extent / 2 * 3 : extent / 3 * 4;
}

void add_cut(Box& box, int axis, int extent) {
  if (extent > 1) box.edges[box.rank++] = {.extent = extent, .cut = true, .part_count = 1, .parts = {axis}};
}

/// The axis that could join a cut as its next part, if that would help: an axis of only a few tiles wastes
/// much of the last, and has ragged ends close together.
int next_part(WordNest const& nest, Box const& box, BoxEdge const& edge, int operand) {
  constexpr int enough_tiles = 16;
  std::int64_t const length = full_extent(nest, edge);
  bool const exact = length % edge.extent == 0 && (operand != output || box.window == 0);
  if (exact || length >= std::int64_t{enough_tiles} * edge.extent) return none;
  Dims const& order = nest.orders[operand];
  auto const* const next = std::ranges::find(order, edge.axes().back()) + 1;
  bool const joins = next != order.end() && !box.axes()[*next] && nest.continues(operand, next[-1], *next) &&
                     can_take_part(nest, edge, static_cast<int>(*next));
  return joins ? static_cast<int>(*next) : none;
}

/// Lengthens the two sides' cuts, the one with fewer tiles first. Either may be null.
void add_parts(WordNest const& nest, Box const& box, std::array<BoxEdge*, 2> const& cuts) {
  while (true) {
    BoxEdge* shortest = nullptr;
    int part = none;
    for (int const operand : {output, input}) {
      BoxEdge* const edge = cuts[operand];
      int const axis = edge == nullptr ? none : next_part(nest, box, *edge, operand);
      if (axis == none) continue;
      if (shortest == nullptr ||
          full_extent(nest, *edge) * shortest->extent < full_extent(nest, *shortest) * edge->extent) {
        shortest = edge;
        part = axis;
      }
    }
    if (shortest == nullptr) return;
    shortest->parts[shortest->part_count++] = part;
  }
}

class BoxSearch {
 public:
  BoxSearch(WordNest const& nest, BoxSizes sizes, std::function<void(Box const&)> const& visit)
      : nest_(nest),
        min_words_(sizes.min_bytes / nest.word()),
        max_words_(sizes.max_bytes / nest.word()),
        visit_(visit) {}

  void run() const {
    Box out_whole;
    do {
      Box whole = out_whole;
      int const out_cut = first_axis_outside(nest_, output, whole.axes());
      // Once the input's whole edges take the output's next axis, a later round finds the same box.
      do {
        cut(whole);
      } while (grow(whole, input) && first_axis_outside(nest_, output, whole.axes()) == out_cut);
    } while (grow(out_whole, output));
    elastic();
  }

 private:
  /// Takes an operand's next axis whole, if it fits.
  bool grow(Box& box, int operand) const {
    int const axis = first_axis_outside(nest_, operand, box.axes());
    if (axis == none || box.rank + 2 >= kernels::max_box_rank ||
        nest_.extent(axis) > longest_whole_edge(nest_) || box.words() * nest_.extent(axis) > max_words_) {
      return false;
    }
    box.edges[box.rank++] = {.extent = static_cast<int>(nest_.extent(axis)), .parts = {axis}};
    return true;
  }

  void cut(Box const& whole) const {
    AxisSet taken = whole.axes();
    int const out_axis = first_axis_outside(nest_, output, taken);
    if (out_axis == none) return offer(whole);
    int in_axis = first_axis_outside(nest_, input, taken);
    bool const shared = in_axis == out_axis;
    // When one cut lengthens the runs of both sides, a second only adds rows.
    if (shared) in_axis = whole.rank == 0 ? first_axis_outside(nest_, output, taken.set(out_axis)) : none;

    std::int64_t const room = max_words_ / whole.words();
    for (int across = 1; across <= room; across = next_cut_extent(nest_, across)) {
      for (int down = 1; down <= (in_axis == none ? 1 : room / across); down = next_cut_extent(nest_, down)) {
        if (whole.words() * across * down < min_words_) continue;
        for (int const window : {0, kernels::sector_bytes}) {
          if (window != 0 && across == 1) break;
          Box box = whole;
          box.window = window;
          add_cut(box, out_axis, across);
          add_cut(box, in_axis, down);
          add_parts(nest_, box,
                    {across > 1 && !shared ? &box.edges[whole.rank] : nullptr,
                     down > 1 ? &box.edges[box.rank - 1] : nullptr});
          offer(box);
        }
      }
    }
  }

  /// Output rows of middling length, which follow one another in memory, make one long run if the box holds
  /// them whole. Their length stays an argument.
  void elastic() const {
    if (nest_.rank() < 2 || nest_.extent(0) <= short_side || nest_.extent(0) > max_words_) return;
    int const capacity = static_cast<int>(std::bit_ceil<std::uint64_t>(nest_.extent(0)));
    for (int rows = 2; rows <= max_words_ / capacity; rows *= 2) {
      Box box{.rank = 0, .edges = {}, .window = 0, .elastic = true, .assume_shifted_input = false};
      add_cut(box, 0, capacity);
      add_cut(box, 1, rows);
      offer(box);
    }
  }

  void offer(Box const& box) const {
    auto const overhangs = [&](BoxEdge const& edge) { return edge.extent >= 2 * full_extent(nest_, edge); };
    if (box.rank > 0 && box.words() >= min_words_ && std::ranges::none_of(box.used(), overhangs)) visit_(box);
  }

  WordNest const& nest_;
  int min_words_;
  int max_words_;
  std::function<void(Box const&)> const& visit_;
};

}  // namespace

std::int64_t Box::words() const {
  std::int64_t count = 1;
  for (BoxEdge const& edge : used()) count *= edge.extent;
  return count;
}

int Box::side(std::int64_t axis) const {
  auto const edge = std::ranges::find(used(), axis, &BoxEdge::axis);
  return edge == used().end() ? 1 : edge->extent;
}

AxisSet Box::axes() const {
  AxisSet taken;
  for (BoxEdge const& edge : used()) {
    for (int const axis : edge.axes()) taken[axis] = true;
  }
  return taken;
}

std::int64_t full_extent(WordNest const& nest, BoxEdge const& edge) {
  std::int64_t length = 1;
  for (int const axis : edge.axes()) length *= nest.extent(axis);
  return length;
}

int first_axis_outside(WordNest const& nest, int operand, AxisSet const& taken) {
  auto const* const found =
      std::ranges::find_if(nest.orders[operand], [&](auto axis) { return !taken[axis]; });
  return found == nest.orders[operand].end() ? none : static_cast<int>(*found);
}

bool can_take_part(WordNest const& nest, BoxEdge const& edge, int axis) {
  return edge.part_count < kernels::max_parts &&
         full_extent(nest, edge) * nest.extent(axis) < static_cast<std::int64_t>(math::FastDivmod::limit / 2);
}

std::string to_string(Box const& box) {
  std::string text;
  for (BoxEdge const& edge : box.used()) {
    text += fmt::format("{}{}:{}{}", text.empty() ? "" : " ", fmt::join(edge.axes(), "+"),
                        edge.cut ? "" : "=", edge.extent);
  }
  if (box.window != 0) text += fmt::format(" window {}", box.window);
  return box.elastic ? text + " elastic" : text;
}

void for_each_box(WordNest const& nest, BoxSizes sizes, std::function<void(Box const&)> const& visit) {
  BoxSearch(nest, sizes, visit).run();
}

}  // namespace transom::gpu
