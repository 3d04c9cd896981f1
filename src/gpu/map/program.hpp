// The arithmetic that a kernel does: what it costs, and its source.
#pragma once

#include <optional>
#include <string>

#include "expr/ir/program.hpp"
#include "gpu/tile/tile.cuh"

namespace transom::gpu {

struct KernelProgram {
  expr::Program const& program;
  std::optional<expr::Op> reduction;  ///< Of a reduction.
  expr::Type output_type;
  expr::Type accumulator = program.type();  ///< What a reduction converts the program's results to.

  /// The accumulator before any term.
  [[nodiscard]] expr::Value identity() const;
};

/// The most words that a thread should compute, a power of two. Each gets its own copy of the program's code,
/// so a long program, which memory does not hold back anyway, gets few and compiles quickly.
int words_per_thread(expr::Program const& program);

/// What a thread needs besides the registers that its loads arrive in.
int program_registers(expr::Program const& program, kernels::Tile const& tile);

/// `struct KernelProgram`, with a line for each instruction. It is made from numbers and enumerators alone:
/// no text of the user's reaches the compiler.
std::string program_source(KernelProgram const& body);

}  // namespace transom::gpu
