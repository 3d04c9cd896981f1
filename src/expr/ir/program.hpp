// A program is what the back ends see of an expression: the arithmetic on one element, typed and in order.
// Shapes, transposes and broadcasting are all in the loop nest that goes with it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "core/dtypes.hpp"
#include "core/loop_nest.hpp"
#include "math/value.hpp"

namespace transom::expr {

using math::Value;

/// A kernel's arguments must fit in 4 KiB, and a tile of each input in the cache. Lowering splits an
/// expression that needs more.
inline constexpr int max_step_inputs = 6;
inline constexpr int max_step_scalars = 16;
inline constexpr int max_step_reductions = 8;

/// The input as which a program reads the first of its own step's reductions.
inline constexpr int first_inner = 64;

struct Instruction {
  Op op = Op::input;
  Type type = Type::boolean;       ///< Of its result.
  std::array<int, 3> arguments{};  ///< Earlier instructions; `arity(op)` of them count.
  int index = 0;                   ///< Which input of the step, or which scalar of the whole operation.
  Value constant{};
};

/// The last instruction is the result, and every other is used. Each input and scalar is read by exactly
/// one. A bool input can be any byte, and is true unless it is 0; every bool that is computed is 0 or 1.
struct Program {
  std::vector<Instruction> instructions;

  [[nodiscard]] Type type() const { return instructions.back().type; }
  /// The type that an operation works on, which for a comparison or a cast is not that of its result.
  [[nodiscard]] Type argument_type(Instruction const& instruction) const {
    return instructions[instruction.arguments[instruction.op == Op::where ? 1 : 0]].type;
  }
};

/// The part of a program that some `values` need. It gives those their new numbers.
[[nodiscard]] Program subprogram(Program const& program, std::span<int> values);

/// Writes the program's result to each element of the nest's output. The program may have no input. An input
/// shares no byte with the output, unless it has `same_elements`.
struct Map {
  Program const& program;
  std::span<Value const> scalars;
  LoopNest const& nest;
};

/// Reduces the program's results along the axes on which the output's stride is 0. The nest is from
/// `make_reduction_nest`, has at least one such axis, and no input shares a byte with its output.
struct Reduction {
  Program const& program;  ///< Its type is the accumulator's. For `sum`: int64, uint64, or a float of 32 bits
                           ///< or more, or complex. A matmul's can be a narrower integer.
  std::span<Value const> scalars;
  LoopNest const& nest;
  Reduce reduction;  ///< `add`, `minimum` or `maximum`.
  Type output_type;  ///< The finished accumulator is cast to it.
};

/// Several maps and reductions of one program, which share their reading. Every element is aligned, and no
/// output shares a byte with an input.
struct Fusion {
  struct Result {
    int value;  ///< An instruction.
    std::optional<Reduce> reduction;
    Type output_type;
    LoopNest::Operand target;  ///< Its strides can be in any order, and of either sign.
  };

  Program const& program;
  std::span<Value const> scalars;
  /// It follows an input. Its output is the first result's target.
  LoopNest nest;
  /// The reductions come first, and in elements their targets have the same strides. The others and the
  /// inputs are at most `max_step_inputs` together. One of those has a stride of 0 where its value does not
  /// change, as a block's scale does not within the block.
  std::vector<Result> results;
  /// Reductions that the program itself goes on with, each after those that it needs. Their targets have no
  /// memory, and only say which axes are reduced. The terms of one result are its *span*.
  std::vector<Result> inner = {};
};

}  // namespace transom::expr
