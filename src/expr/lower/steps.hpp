// A lowered expression: steps that a back end can run, each of which makes one array: an output or a
// temporary. Nothing here has memory yet.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "expr/ir/graph.hpp"
#include "expr/ir/index_map.hpp"
#include "expr/ir/program.hpp"

namespace transom::expr {

struct ReductionShape {
  Reduce kind;
  Type output_type;
  Dims shape;  ///< Before reducing.
  AxisSet axes;

  [[nodiscard]] Dims output_shape() const { return reduced_shape(shape, axes); }
  friend bool operator==(ReductionShape const&, ReductionShape const&) = default;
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
  /// For each input of the program, which of the plan's it is.
  std::vector<int> inputs;
  /// With neither of these, the step is a map over whatever its inputs broadcast to.
  std::optional<ReductionShape> reduction;
  std::optional<MatmulShape> matmul;  ///< It has no program.
  /// Which of the graph's outputs it makes, if any. No step reads that.
  std::optional<std::size_t> output = {};
  /// If it is no map, where the axes of its result are in that output.
  IndexMap store = {};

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

  /// How many inputs of steps are the result of this one.
  [[nodiscard]] int readers_of(int step) const;
};

/// An output that is empty gets no step.
[[nodiscard]] Steps lower(Graph const& graph);

}  // namespace transom::expr
