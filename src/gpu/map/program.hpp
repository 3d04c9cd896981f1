// The arithmetic that a kernel does, and what it costs.
#pragma once

#include <map>
#include <vector>

#include "arch/architectures.hpp"
#include "expr/ir/program.hpp"
#include "gpu/map/arguments.cuh"

namespace transom::gpu {

/// As `gpu/map/arguments.cuh` has them.
struct Routine {
  Routine() = default;
  /// Takes what the `wanted` results need of a program.
  Routine(expr::Program const& whole, std::map<int, int> wanted);

  expr::Program program;
  std::map<int, int> results;  ///< For each place among them, an instruction.
};

struct KernelProgram {
  struct Total {
    Reduce reduction;
    Type term;
    Type accumulator;  ///< What the routine converts a term to.
    Type output_type;

    /// An accumulator before any term.
    [[nodiscard]] expr::Value identity() const;
  };

  KernelProgram() = default;
  /// For `tile_evaluate`.
  explicit KernelProgram(expr::Program const& map);

  std::map<int, Routine> routines;
  std::vector<Type> stores;
  std::vector<Total> totals;  ///< The launch's, and then the inner ones.
  bool is_map = false;
};

/// Roughly the instructions that a program compiles to.
int code_size(expr::Program const& program);

/// The most words that a thread should compute, a power of two. Each gets its own copy of the program's code,
/// so a long program, which memory does not hold back anyway, gets few and compiles quickly.
int words_per_thread(expr::Program const& program);

/// What a thread needs besides the registers that its loads arrive in.
int program_registers(expr::Program const& program, kernels::Tile const& tile);

/// All that a thread of a kernel that stores, or has a chain, should get.
int fusion_registers(KernelProgram const& body, kernels::Tile const& tile);

/// As in `tile/lanes.hpp`, with the registers that the routines need.
int resident_blocks(KernelProgram const& body, kernels::Tile const& tile, arch::GpuLimits const& gpu);

}  // namespace transom::gpu
