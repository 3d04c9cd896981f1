// A `LoopProgram` is an `expr::Program` compiled for this processor: a list of loops, each from some slots to
// another. A slot points at a strip of elements. The first few are the inputs', and the others are registers.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>
#include "cpu/map/loops.hpp"
#include "expr/ir/program.hpp"

namespace transom::cpu {

/// A pass over a box of a fusion reads its inner reductions as inputs too.
inline constexpr int max_inputs = expr::max_step_inputs + expr::max_step_reductions;

struct LoopProgram {
  static constexpr int first_register = max_inputs;

  struct Chain {
    std::vector<Link> links;
    std::size_t steps = 0;  ///< How many it stands for.
  };
  struct Step {
    Signature signature;
    Loop loop;
    int to;
    std::array<int, 3> arguments;  ///< The first is repeated in place of those that the loop has no use for.
    Chain chain = {};              ///< A faster way to do this step and the next few.
  };
  /// A register that is filled once and never written again.
  struct Constant {
    expr::Value value;
    int size;
    int slot;
  };

  /// One that is filled from a scalar, for each run.
  struct Scalar {
    Type type;
    int index;
    int slot;
  };

  std::vector<Step> steps;
  std::vector<Constant> constants;
  std::vector<Scalar> scalars;
  ChainLoop run_chain = nullptr;
  int registers = 0;
  int result = 0;  ///< If there are steps, it is the last one's slot.
  std::int64_t result_size = 0;
  std::int64_t widest = 1;  ///< The size of the largest element in any slot.
};

/// `instructions` are an `expr::Program`'s, or the first few of them. What is constant is computed now.
LoopProgram compile(std::span<expr::Instruction const> instructions);

/// Finds the runs of steps that can be chains, and sets the `chain` of the first of each. The steps must have
/// their final slots.
void find_chains(LoopProgram& program);

}  // namespace transom::cpu
