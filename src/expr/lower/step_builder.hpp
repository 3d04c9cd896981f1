// Numbers the values of an expression, so that equal ones are computed once, and cuts them into steps.
#pragma once

#include <array>
#include <vector>

#include "expr/lower/steps.hpp"

namespace transom::expr {

/// Each function returns the number of a value. What a value depends on always fits in one step.
class StepBuilder {
 public:
  explicit StepBuilder(std::size_t expected_values);

  int operand(ConstView const& placed, Type type);
  int scalar(Instruction const& instruction, ScalarOrigin origin);
  /// A constant, or an operation whose arguments are values.
  int compute(Instruction instruction);
  int reduce(int value, ReductionShape const& reduction, IndexMap const& index_map);
  int multiply(int a, int b, MatmulShape const& matmul, IndexMap const& index_map);

  /// Takes the value of each output that is wanted.
  [[nodiscard]] Steps finish(std::span<std::optional<int> const> results) &&;

 private:
  /// The inputs, or the scalars, that a value depends on, in order. It has room for those of three arguments.
  template <int limit>
  struct Leaves {
    std::array<std::int16_t, 3 * limit> values;
    int count = 0;

    void merge(Leaves const& other);
    [[nodiscard]] bool fit() const { return count <= limit; }
  };

  struct Node {
    Instruction instruction;
    ScalarOrigin origin;
    Leaves<max_step_inputs> inputs;
    Leaves<max_step_scalars> scalars;
  };

  int add_leaf(Instruction const& instruction, ScalarOrigin origin = {});
  template <class Input>
  int add_input(Input const& input, Type type);
  [[nodiscard]] Node with_leaves(Instruction const& instruction) const;
  /// The same value, read from a temporary.
  int stored(int value);
  int step_result(int value, std::optional<ReductionShape> const& reduction, IndexMap const& index_map);
  int placed_result(int step, IndexMap const& index_map);
  /// Which input of the plan a matmul reads for this value.
  int factor(int value);
  void add_step(int value, std::optional<ReductionShape> const& reduction);

  std::vector<Node> nodes_;
  std::vector<int> input_values_;  ///< For each input of the plan.
  std::vector<int> step_values_;   ///< For each step; -1 for a matmul.
  Steps plan_;
};

}  // namespace transom::expr
