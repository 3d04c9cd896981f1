// Makes one step of one piece of a node, or says what stands in the way.
#pragma once

#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "expr/lower/index_map.hpp"
#include "expr/lower/steps.hpp"

namespace transom::expr {

/// Each piece is a launch. With more than so many, a pass through a temporary is the better way.
constexpr int most_cuts = 300;

/// Why a piece could not be made one step.
struct Obstacle {
  int node;
  /// That the node needs. With none, it must first be put in memory.
  std::optional<Refinement> refinement = {};
  bool in_c_order = false;
  bool is_for_totals = false;  ///< There are too many inputs, and some are the results of reductions.
};

/// The elements of `array` at `index`, with an axis for each digit.
[[nodiscard]] Strided strided_at(Strided const& array, IndexMap const& index, Extents const& extents);

/// The step has no result yet. `memory` and `joins` are by node, and `totals` are the temporaries that
/// reductions write.
[[nodiscard]] std::variant<Step, Obstacle> lower_piece(Graph const& graph, int root, Piece const& piece,
                                                       std::vector<std::optional<Strided>> const& memory,
                                                       std::vector<AxisSet> const& joins,
                                                       std::set<int> const& totals, bool is_hopeful);

}  // namespace transom::expr
