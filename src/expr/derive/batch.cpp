#include "expr/derive/batch.hpp"

#include <algorithm>

#include "expr/ir/movement.hpp"

namespace transom::expr {
namespace {

class Batching {
 public:
  Batching(GraphBuilder& graph, std::int64_t size) : graph_(graph), size_(size) {}

  /// Gives the node a twin with the batch's axis, if an argument has one.
  void lift(int at) {
    using enum GraphNode::Kind;
    GraphNode node = graph_[at];
    if (std::ranges::none_of(node.arguments, [&](int argument) { return twins.contains(argument); })) return;
    for (int& argument : node.arguments) {
      if (node.kind != concatenate && !twins.contains(argument)) continue;
      std::int64_t const missing = std::ssize(node.shape) - graph_.rank(argument);
      bool const is_stored = graph_[argument].kind == stored;
      argument = whole(argument);
      // Broadcasting counts axes from the right.
      if ((node.kind == element || node.kind == matmul) && missing != 0) {
        argument = insert_axes(graph_, argument, 1, missing);
        if (node.kind == matmul && is_stored) argument = graph_.stored(argument);
      }
    }
    node.shape = with_batch(node.shape);
    node.reduced <<= 1;
    node.axis += node.kind == concatenate ? 1 : 0;
    for (AxisMap& map : node.axes) map.axis += map.axis != no_axis ? 1 : 0;
    if (node.kind == view) node.axes.insert(node.axes.begin(), {.axis = 0});
    int const twin = twins[at] = graph_.add(std::move(node));
    carry_over(graph_.graph().positions, at, twin);
    carry_over(graph_.graph().spreads, at, twin);
    carry_over_product(at, twin);
  }

  /// Its twin, or else itself for every item.
  int whole(int at) {
    return twins.contains(at) ? twins.at(at) : graph_.broadcast(at, with_batch(graph_.shape(at)));
  }

  std::map<int, int> twins;

 private:
  [[nodiscard]] Dims with_batch(Dims const& shape) const {
    Dims longer{size_};
    for (std::int64_t const extent : shape) longer.push_back(extent);
    return longer;
  }

  template <class Note>
  void carry_over(std::map<int, Note>& notes, int at, int twin) {
    if (!notes.contains(at)) return;
    Note note = notes.at(at);
    note.terms = twins.at(note.terms);
    note.reduced <<= 1;
    notes.emplace(twin, note);
  }

  /// The factors must come before the twin, so one that would need more axes loses the note.
  void carry_over_product(int at, int twin) {
    std::map<int, ModularProduct>& notes = graph_.graph().modular_products;
    if (!notes.contains(at)) return;
    ModularProduct note = notes.at(at);
    for (int& factor : note.factors) {
      if (!twins.contains(factor)) continue;
      if (graph_.rank(factor) != graph_.rank(at)) return;
      factor = twins.at(factor);
    }
    if (std::ranges::max(note.factors) < twin) notes.emplace(twin, note);
  }

  GraphBuilder& graph_;
  std::int64_t size_;
};

}  // namespace

std::vector<int> batched(GraphBuilder& graph, std::vector<int> outputs, std::span<int const> items,
                         std::span<int const> batches) {
  std::int64_t const size = graph[batches[0]].shape[0];
  Batching batching(graph, size);
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (graph[batches[at]].shape[0] != size)
      graph.site.fail("there are batches of {} and of {}", size, graph[batches[at]].shape[0]);
    batching.twins[items[at]] = batches[at];
  }
  std::vector<int> roots = outputs;
  std::vector<bool> const used = graph.graph().needed_by(outputs);
  for (auto const& [at, product] : graph.graph().modular_products) {
    if (used[at]) roots.insert(roots.end(), product.factors.begin(), product.factors.end());
  }
  std::vector<bool> const needed = graph.graph().needed_by(roots);
  for (int at = 0; at < std::ssize(needed); ++at) {
    if (needed[at]) batching.lift(at);
  }
  for (int& output : outputs) output = batching.whole(output);
  return outputs;
}

}  // namespace transom::expr
