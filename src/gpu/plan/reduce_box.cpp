#include "gpu/plan/reduce_box.hpp"

#include <algorithm>
#include <limits>
#include <span>

namespace transom::gpu {
namespace {

using namespace portable;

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

}  // namespace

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
  for (BoxEdge& edge : edges) {
    while (box.words() * word < 512 && grow(edge)) continue;
  }
  // At first an edge grows only while the tiles along it stay nearly as full.
  for (bool const fussy : {true, false}) {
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

}  // namespace transom::gpu
