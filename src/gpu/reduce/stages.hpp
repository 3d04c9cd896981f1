// Divides a fusion's program into the routines of its kernel: what is computed for each word in each stage,
// and what only once for each span.
#pragma once

#include <optional>
#include <vector>

#include "core/loop_nest.hpp"
#include "gpu/map/program.hpp"

namespace transom::gpu {

struct Stages {
  struct Exchange {
    int stage;
    AxisSet reduced;
    unsigned operands = 0;  ///< As in the kernel's.
  };
  struct Broadcast {
    int exchange;
    Type type;
  };

  int count = 0;
  std::vector<Exchange> exchanges;
  std::vector<int> exchange_of_total;  ///< For the inner reductions.
  std::vector<Broadcast> broadcasts;
  unsigned span_wide = 0;  ///< As in `Chain`.
  KernelProgram body;      ///< In which each stage starts again from the inputs.
  /// Or each word keeps what later stages need. Nothing if that is nothing, or too much.
  struct Keeping {
    std::map<int, Routine> routines;  ///< For words.
    std::vector<int> stages;          ///< As in `Chain`.
    int registers = 0;
  };
  std::optional<Keeping> keeping;
  int size = 0;           ///< Of the code for one word, in all stages.
  int repeated_size = 0;  ///< What it grows by if no stage keeps anything for a later one.

  /// Of any inner reduction.
  [[nodiscard]] AxisSet reduced() const;
  /// The operands that any exchange touches.
  [[nodiscard]] unsigned exchanged() const;
};

/// Nothing if the kernel has no room for them, or a store repeats a value that is not one span's.
std::optional<Stages> stages_of(expr::Fusion const& step);

/// How many terms of a sum are sure to fit 32 bits, if they are integers of 16 bits or fewer; else 0. Adding
/// those in 64 bits would take twice the registers and three times the instructions.
std::int64_t terms_in_32_bits(expr::Fusion const& step, expr::Fusion::Result const& result);

/// The reductions among a fusion's results.
std::span<expr::Fusion::Result const> totals_of(expr::Fusion const& step);

}  // namespace transom::gpu
