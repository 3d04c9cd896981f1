// What it takes to run a lowered expression: the CPU, a GPU's stream, or in tests the emulator.
#pragma once

#include <cstddef>

#include "core/loop_nest.hpp"
#include "expr/ir/program.hpp"
#include "expr/lower/in_place.hpp"
#include "expr/lower/matmul.hpp"

namespace transom::expr {

/// One result of a fusion as a step of its own. It reads inner reductions from their targets.
class FusionPart {
 public:
  FusionPart(Fusion const& whole, Fusion::Result result);

  /// Not if each result has only one term.
  [[nodiscard]] bool reduces() const { return result_.reduction.has_value(); }
  [[nodiscard]] Map map() const { return {program_, scalars_, nest_}; }
  [[nodiscard]] Reduction reduction() const {
    return {program_, scalars_, nest_, *result_.reduction, result_.output_type};
  }

 private:
  std::span<Value const> scalars_;
  Fusion::Result result_;
  Program program_;
  LoopNest nest_;
};

/// Finds the first least or greatest element of each line of an array, whose type is no minifloat.
struct Search {
  LoopNest nest;  ///< From the first element of each line to an int64.
  std::int64_t length;
  std::int64_t stride;
  Type type;
  Reduce reduction;
};

/// Lives for one operation. Its work is done in the order in which it was asked for.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Whether `map` and `reduce` need every element's address to be a multiple of its size.
  [[nodiscard]] virtual bool needs_aligned_elements() const = 0;

  /// Whether it is only fast in aligned vectors, and so wants steps rewritten as `vectors.hpp` does.
  [[nodiscard]] virtual bool moves_vectors() const { return false; }

  /// Memory, aligned to 16 bytes at least, that lasts as long as the back end. Throws `out_of_memory`.
  [[nodiscard]] virtual std::byte* scratch(std::size_t bytes) = 0;

  /// A nest from `make_copy_nest`, whose operands share no byte.
  virtual void copy(LoopNest const& nest) = 0;
  /// Up to `most_pieces` such nests, none of which touches what another writes.
  virtual void copy_pieces(std::span<LoopNest const> nests) {
    for (LoopNest const& nest : nests) copy(nest);
  }
  static constexpr std::size_t most_pieces = 12;
  virtual void map(Map const& step) = 0;
  virtual void reduce(Reduction const& step) = 0;
  virtual void multiply(Matmul const& matmul) = 0;

  /// Whether it multiplies with a modulus. If not, it is given plain matmuls and arithmetic instead.
  [[nodiscard]] virtual bool takes_moduli() const { return false; }

  /// Unless the back end knows better, each result takes a pass of its own.
  virtual void fuse(Fusion const& step);

  /// Whether it would gain by a fusion with those inner reductions. It is given no other that has any.
  [[nodiscard]] virtual bool holds_spans(Fusion const& /*step*/) const { return false; }

  /// Whether it would rather `search` than reduce keys that hold a rank and a place.
  [[nodiscard]] virtual bool searches() const { return false; }
  virtual void search(Search const& /*step*/) {}

  /// 0, 1, 2 and so on, into a dense vector of uint32.
  virtual void write_indices(View const& out);

  /// Tells it that scratch will next hold another array.
  virtual void recycle(std::byte const* /*scratch*/) {}
};

/// That of a CPU or a GPU, which can also transpose in place.
class DeviceBackend : public Backend {
 public:
  [[nodiscard]] virtual InPlaceTuning in_place_tuning(std::int64_t array_bytes) const = 0;
  virtual void transpose_squares(Squares const& squares) = 0;
};

}  // namespace transom::expr
