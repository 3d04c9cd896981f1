// Movement costs nothing because it is pushed down to the arrays: `(A + B).T` reads `A.T` and `B.T`.
//
// A step runs over a box of *digits*. On each axis of each value, the index is an affine function of those,
// so an array is read at an offset and a stride for each digit. Where an index is not affine, the box is
// refined until it is: a reshape splits a digit in two, and a concatenation cuts the box into pieces.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "expr/ir/graph.hpp"

namespace transom::expr {

using Extents = std::vector<std::int64_t>;

/// `offset`, plus each digit times its step. A digit of extent 1 has the step 0.
struct Affine {
  std::int64_t offset = 0;
  std::vector<std::int64_t> steps;

  static Affine constant(std::int64_t value, std::size_t digits) {
    return {value, std::vector<std::int64_t>(digits)};
  }
  void add(Affine const& other, std::int64_t times);

  friend auto operator<=>(Affine const&, Affine const&) = default;
};

/// One for each axis of a value. Where that value `joins` an axis to the next outer one, the index may run on
/// past the axis' end.
using IndexMap = std::vector<Affine>;

struct Refinement {
  enum class Kind {
    split,  ///< Into a low digit of extent `at`, and a high one.
    cut,    ///< Into a piece with its values below `at`, and one with the rest.
  };

  Kind kind;
  std::size_t digit;
  std::int64_t at;
};

/// A box of digits, and which elements of a value it stands for.
struct Piece {
  Extents extents;
  IndexMap index;

  /// All of a value. An axis that is `joined` shares a digit with the next outer one.
  static Piece whole(Dims const& shape, AxisSet joined);

  /// One piece or two.
  [[nodiscard]] std::vector<Piece> refined(Refinement const& how) const;
};

/// The elements of one argument that a node reads.
struct ArgumentMap {
  std::size_t which;
  IndexMap index;
};

/// The next outer axis whose extent is not 1, or `no_axis`.
[[nodiscard]] std::int64_t outer_axis(Dims const& shape, std::size_t axis);

/// The axes on which a node's index may run on into the next outer one, given those of its arguments.
[[nodiscard]] AxisSet joins_of(Graph const& graph, GraphNode const& node, std::vector<AxisSet> const& joins);

/// For an argument of that shape, in an elementwise operation.
[[nodiscard]] IndexMap broadcast_index(IndexMap const& index, Dims const& shape, std::size_t digits);

/// Through a view, a reshape or a concatenation. `joins` are those of the first argument.
[[nodiscard]] std::variant<ArgumentMap, Refinement> moved_index(Graph const& graph, GraphNode const& node,
                                                                IndexMap const& index, Extents const& extents,
                                                                AxisSet joins);

}  // namespace transom::expr
