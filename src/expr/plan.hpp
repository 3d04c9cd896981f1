// A lowered expression: steps that a back end can run, each of which makes one array. All but the last are
// temporaries. Nothing here has memory yet.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "expr/placement.hpp"
#include "expr/program.hpp"
#include "expr/tree.hpp"

namespace transom::expr {

struct Fold {
  Op op;
  Type output_type;
  Dims shape;  ///< Before folding.
  AxisSet axes;

  [[nodiscard]] Dims output_shape() const { return reduced_shape(shape, axes); }
  friend bool operator==(Fold const&, Fold const&) = default;
};

/// A product of a step's two inputs, which broadcast to stacks of matrices.
struct Multiplication {
  Type type;
  Dims shape;  ///< Of the result.
  std::int64_t terms;

  friend bool operator==(Multiplication const&, Multiplication const&) = default;
};

/// What an earlier step has made.
struct StepResult {
  int step;
  Placement placement;
};

/// An operand is already placed.
using PlanInput = std::variant<ConstView, StepResult>;

struct Step {
  Program program;
  std::vector<Value> scalars;
  /// For each input of the program, which of the plan's it is.
  std::vector<int> inputs;
  /// With neither of these, the step is a map over whatever its inputs broadcast to.
  std::optional<Fold> fold;
  std::optional<Multiplication> multiplication;  ///< It has no program.

  [[nodiscard]] Type output_type() const {
    return fold ? fold->output_type : multiplication ? multiplication->type : program.type();
  }
  /// Empty for a map.
  [[nodiscard]] std::optional<Dims> output_shape() const {
    if (fold) return fold->output_shape();
    return multiplication ? std::optional(multiplication->shape) : std::nullopt;
  }
  [[nodiscard]] bool is_copy() const {
    return !fold && !multiplication && program.instructions.back().op == Op::input;
  }
};

struct Plan {
  std::vector<PlanInput> inputs;
  std::vector<Step> steps;
  /// If the last step is no map, where the axes of its result are in the output.
  Placement output;
};

/// The result of `tree` is not empty.
[[nodiscard]] Plan lower(Tree const& tree);

}  // namespace transom::expr
