// What a GPU would do for an operation, launch by launch. It is made with no GPU, from the real plans and a
// trace of the real kernels.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "arch/architectures.hpp"
#include "core/loop_nest.hpp"
#include "learn/emulator/trace.hpp"
#include "learn/explain/registers.hpp"
#include "transom/operand.hpp"

namespace transom::explain {

/// One launch, or several that are alike.
struct LaunchReport {
  std::string kernel;
  std::string why;
  std::optional<LoopNest> nest = {};
  std::string tile = {};
  /// By operand of the nest, how it goes through the tile.
  std::vector<std::string> walks = {};
  hardware::Dim3 grid = {};
  hardware::Dim3 block = {};
  unsigned shared_bytes = 0;
  std::string source = {};  ///< Empty for what a vendor's library does, of which nothing more is known.
  char const* target_suffix = "";
  std::int64_t launches = 1;

  // From `Inspector::inspect`.
  std::optional<int> registers = {};  ///< Empty if there is no compiler for the GPU to ask.
  hardware::Occupancy occupancy = {};
  /// The share of the GPU's warps that it fills, which a small grid holds below the occupancy.
  double filled = 0;
  double bytes_in_flight = 0;  ///< On each multiprocessor, on average.
  emulator::Trace trace = {};
  std::string untraced = {};  ///< What the trace cannot see.
};

struct Explanation {
  struct Array {
    std::string name;
    DType dtype;
    Dims shape;
  };

  /// By the number of their phantom: the first result, the operands, and the other results. Any further
  /// phantom is scratch.
  std::vector<Array> arrays;
  std::vector<LaunchReport> steps;

  void add(std::string const& name, ConstView const& view);
  [[nodiscard]] std::string name_of(int phantom) const;
};

Explanation begin_explanation(View const& out, std::span<Operand const> operands);

/// Sums over the accesses of one kind of memory.
struct Totals {
  double requests = 0;
  double units = 0;
  double fewest_units = 0;
  int conflict_ways = 0;
};

Totals totals_of(std::span<LaunchReport const> steps, bool shared);

/// What each multiprocessor must have in flight to keep memory busy: its share of the bandwidth times the
/// latency under load.
int bytes_to_hide_latency(hardware::Architecture const& gpu);

/// Looks at launches on behalf of one GPU.
class Inspector {
 public:
  /// Throws `invalid_argument` for a GPU whose accesses cannot be priced.
  explicit Inspector(arch::GpuLimits const& gpu, bool every_block = false);

  [[nodiscard]] arch::GpuLimits const& gpu() const { return registers_.gpu(); }

  /// Fills in the rest of a step, which `emulate` launches on phantoms.
  void inspect(LaunchReport& step, std::function<void()> const& emulate);

 private:
  RegisterCounter registers_;
  bool every_block_;
};

}  // namespace transom::explain
