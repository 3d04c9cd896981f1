// A lowered expression: steps that a back end can run, each of which makes one array. All but the last are
// temporaries. Nothing here has memory yet.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "expr/ir/graph.hpp"
#include "expr/ir/index_map.hpp"
#include "expr/ir/program.hpp"

namespace transom::expr {

struct Reduce {
  Op op;
  Type output_type;
  Dims shape;  ///< Before reducing.
  AxisSet axes;

  [[nodiscard]] Dims output_shape() const { return reduced_shape(shape, axes); }
  friend bool operator==(Reduce const&, Reduce const&) = default;
};

/// A matmul of a step's two inputs, which broadcast to stacks of matrices.
struct MatmulShape {
  Type type;
  Dims shape;  ///< Of the result.
  std::int64_t terms;

  friend bool operator==(MatmulShape const&, MatmulShape const&) = default;
};

/// What an earlier step has made.
struct StepResult {
  int step;
  IndexMap index_map;
};

/// An operand is already placed.
using StepInput = std::variant<ConstView, StepResult>;

struct Step {
  Program program;
  std::vector<Value> scalars;
  /// For each input of the program, which of the plan's it is.
  std::vector<int> inputs;
  /// With neither of these, the step is a map over whatever its inputs broadcast to.
  std::optional<Reduce> reduction;
  std::optional<MatmulShape> matmul;  ///< It has no program.

  [[nodiscard]] Type output_type() const {
    return reduction ? reduction->output_type : matmul ? matmul->type : program.type();
  }
  /// Empty for a map.
  [[nodiscard]] std::optional<Dims> output_shape() const {
    if (reduction) return reduction->output_shape();
    return matmul ? std::optional(matmul->shape) : std::nullopt;
  }
  [[nodiscard]] bool is_copy() const {
    return !reduction && !matmul && program.instructions.back().op == Op::input;
  }
};

struct Steps {
  std::vector<StepInput> inputs;
  std::vector<Step> steps;
  /// If the last step is no map, where the axes of its result are in the output.
  IndexMap output;
};

/// The result of `graph` is not empty.
[[nodiscard]] Steps lower(Graph const& graph);

}  // namespace transom::expr
