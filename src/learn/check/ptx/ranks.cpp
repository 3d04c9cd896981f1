// The order is reverse postorder, with each loop gathered at the place of its head. Any order would give the
// right results. This one keeps a warp's lanes together as the hardware does.
#include <algorithm>
#include <numeric>
#include <ranges>

#include "learn/check/ptx/kernel.hpp"

namespace transom::check {
namespace {

std::vector<Edge*> edges_of(Instruction& instruction) {
  std::vector<Edge*> edges;
  edges.reserve(instruction.targets.size() + 1);
  for (Edge& target : instruction.targets) edges.push_back(&target);
  if (instruction.goes_on()) edges.push_back(&instruction.next);
  return edges;
}

/// Of the nodes that can be reached from the first.
std::vector<int> reverse_postorder(std::vector<std::vector<int>> successors) {
  std::vector<int> order;
  std::vector<bool> seen(successors.size());
  seen[0] = true;
  for (std::vector<int> path{0}; !path.empty();) {
    std::vector<int>& left = successors[path.back()];
    if (left.empty()) {
      order.push_back(path.back());
      path.pop_back();
      continue;
    }
    // The latest in the text is finished first, and so comes last.
    auto const latest = std::ranges::max_element(left);
    int const next = *latest;
    left.erase(latest);
    if (!seen[next]) path.push_back(next);
    seen[next] = true;
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace

void rank_edges(std::vector<Instruction>& instructions, Function const& function) {
  int const count = function.end - function.first;
  std::vector<std::vector<int>> successors(count);
  for (int at = 0; at < count; ++at) {
    for (Edge const* const edge : edges_of(instructions[function.first + at]))
      successors[at].push_back(edge->to - function.first);
  }
  std::vector<int> const order = reverse_postorder(successors);
  std::vector<int> place(count);
  std::vector<std::vector<int>> predecessors(count);
  for (int at = 0; at < std::ssize(order); ++at) {
    place[order[at]] = at;
    for (int const next : successors[order[at]]) predecessors[next].push_back(order[at]);
  }

  // A key has the places of the heads of the loops around a node, and then its own. The second half of the
  // keys is for the ends of loops.
  constexpr std::size_t deepest = 64;
  std::vector<std::vector<int>> keys(2 * static_cast<std::size_t>(count));
  for (int const head : order) {
    std::vector<int> waiting = predecessors[head];
    std::erase_if(waiting, [&](int from) { return place[from] < place[head]; });
    keys[head].push_back(place[head]);
    keys[count + head] = keys[head];
    keys[count + head].push_back(count);
    while (!waiting.empty() && keys[head].size() < deepest) {
      int const node = waiting.back();
      waiting.pop_back();
      if (place[node] <= place[head] || (!keys[node].empty() && keys[node].back() == place[head])) continue;
      keys[node].push_back(place[head]);
      waiting.insert(waiting.end(), predecessors[node].begin(), predecessors[node].end());
    }
  }

  std::vector<int> sorted(keys.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, [&](int a, int b) { return keys[a] < keys[b]; });
  std::vector<int> ranks(keys.size());
  for (int rank = 0; int const node : sorted) ranks[node] = rank++;
  for (int const at : order) {
    for (Edge* const edge : edges_of(instructions[function.first + at])) {
      int const to = edge->to - function.first;
      edge->goes_back = place[to] <= place[at];
      edge->rank = ranks[edge->goes_back ? count + to : to];
    }
  }
}

}  // namespace transom::check
