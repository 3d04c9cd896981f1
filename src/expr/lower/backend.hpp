// What it takes to run a lowered expression: the CPU, a GPU's stream, or in tests the emulator.
#pragma once

#include <cstddef>

#include "core/loop_nest.hpp"
#include "expr/ir/program.hpp"
#include "expr/lower/in_place.hpp"
#include "expr/lower/matmul.hpp"

namespace transom::expr {

/// Lives for one operation. Its work is done in the order in which it was asked for.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Whether `map` and `reduce` need every element's address to be a multiple of its size.
  [[nodiscard]] virtual bool needs_aligned_elements() const = 0;

  /// Memory, aligned to 16 bytes at least, that lasts as long as the back end. Throws `out_of_memory`.
  [[nodiscard]] virtual std::byte* scratch(std::size_t bytes) = 0;

  /// A nest from `make_copy_nest`, whose operands share no byte.
  virtual void copy(LoopNest const& nest) = 0;
  virtual void map(Map const& step) = 0;
  virtual void reduce(Reduction const& step) = 0;
  virtual void multiply(Matmul const& matmul) = 0;
};

/// That of a CPU or a GPU, which can also transpose in place.
class DeviceBackend : public Backend {
 public:
  [[nodiscard]] virtual InPlaceTuning in_place_tuning(std::int64_t array_bytes) const = 0;
  virtual void transpose_squares(Squares const& squares) = 0;
};

}  // namespace transom::expr
