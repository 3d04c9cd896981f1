// What the tests of the CPU back end share.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "cpu/tile/targets.hpp"
#include "cpu/tile/tuning.hpp"
#include "expr/ir/program.hpp"
#include "support/random_copy.hpp"

namespace transom::test {

/// Runs its tests on each instruction set that the machine has.
class CpuKernels : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

/// As for an array of gigabytes, but with tiles that a few kilobytes span many of.
inline constexpr cpu::Tuning miniature = {.threads = 3,
                                          .tasks = 3,
                                          .staged = true,
                                          .streaming = true,
                                          .tile_bytes = 2048,
                                          .run_bytes = 256,
                                          .panel_rows = 128};

cpu::Tuning random_tuning(Random& random);

/// Returns how much scratch it asked for.
std::size_t reduce_on_cpu(expr::Reduction const& step, std::optional<cpu::Tuning> const& tuning = {});

/// A program, and where its operands lie.
struct Problem {
  static constexpr int output_buffer = -1;

  struct Input {
    Type type;
    Placement placement;
    int buffer;  ///< Its own number, that of an earlier input whose memory it shares, or `output_buffer`.
  };

  /// These add an instruction, and return its number.
  int input(Type type, Placement const& placement);
  int scalar(Type type, double value);
  int cast(int argument, Type type);
  int apply(Op op, std::vector<int> const& arguments);

  /// In C order once its axes are put in this order. `shape` may have been given size 1 for broadcasting.
  [[nodiscard]] static Placement dense(Type type, Dims const& shape, Dims const& order = {});

  Dims shape;
  Dims out_shape;  ///< It differs from `shape` in a reduction.
  Type out_type = Type::boolean;
  Placement out;
  std::vector<Input> inputs;
  std::vector<expr::Value> scalars;
  expr::Program program;
};

/// Up to six inputs of any types and layouts, combined by exact operations into a result of `type`. The
/// output is left for the caller.
Problem random_problem(Random& random, std::int64_t most_elements, Type type);

/// The minifloats come after these, and are only cast.
inline constexpr int computed_type_count = static_cast<int>(Type::complex128) + 1;

Type random_type(Random& random);

enum class Data {
  any_bits,    ///< With many special values among them.
  small_whole  ///< So that sums of floats are exact in any order.
};

using Run = std::function<void(LoopNest const& nest)>;

/// Runs both on buffers that touch unmapped pages, and compares the whole outputs, gaps included.
/// `same(type, expected, actual)` judges elements that differ.
using Judge = std::function<bool(Type type, expr::Value expected, expr::Value actual)>;
testing::AssertionResult agree(Problem const& problem, Data data, Run const& expected, Run const& actual,
                               Judge const& same);

}  // namespace transom::test
