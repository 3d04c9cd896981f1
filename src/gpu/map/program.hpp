// The arithmetic that a kernel does: what it costs, and its source.
#pragma once

#include <optional>
#include <string>

#include "expr/ir/program.hpp"
#include "gpu/tile/tile.cuh"

namespace transom::gpu {

struct KernelProgram {
  struct Total {
    int value;  ///< The instruction that gives its terms.
    Reduce reduction;
    Type accumulator;  ///< What those are converted to.
    Type output_type;
  };

  expr::Program program;
  /// The instructions that are written as they are.
  std::vector<int> stores = {static_cast<int>(program.instructions.size()) - 1};
  std::vector<Total> totals = {};

  bool is_map = true;  ///< Whether it is for `tile_evaluate`.

  [[nodiscard]] Type type_of(int value) const { return program.instructions[value].type; }

  /// An accumulator before any term.
  [[nodiscard]] expr::Value identity(Total const& total) const;
};

/// The most words that a thread should compute, a power of two. Each gets its own copy of the program's code,
/// so a long program, which memory does not hold back anyway, gets few and compiles quickly.
int words_per_thread(expr::Program const& program);

/// What a thread needs besides the registers that its loads arrive in.
int program_registers(expr::Program const& program, kernels::Tile const& tile);

/// `struct Program`, with a line for each instruction. It is made from numbers and enumerators alone:
/// no text of the user's reaches the compiler.
std::string program_source(KernelProgram const& body);

}  // namespace transom::gpu
