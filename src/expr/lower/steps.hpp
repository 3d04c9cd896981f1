// A lowered program: steps that a back end can run, in order. Temporaries have no memory yet.
#pragma once

#include <bitset>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "expr/ir/graph.hpp"
#include "expr/lower/backend.hpp"

namespace transom::expr {

inline constexpr std::size_t max_steps = 4096;

/// Strided elements in the caller's memory, or in a temporary.
struct Strided {
  static constexpr int given = -1;

  int temporary = given;
  std::int64_t offset = 0;  ///< In bytes: from the start of the temporary, or else the address.
  DType dtype = boolean;
  Dims shape = {};
  Dims strides = {};  ///< 0 on an axis of size 1.

  static Strided of(ConstView const& view);
  [[nodiscard]] bool is_aligned() const;

  friend bool operator==(Strided const&, Strided const&) = default;
};

struct Step {
  enum class Kind {
    program,  ///< All its arrays have one shape.
    matmul,   ///< Of its two inputs.
    indices,  ///< Writes 0, 1, 2 and so on.
    search,   ///< Along the last axis of its input, which its result lacks.
  };

  struct Result {
    int value;  ///< An instruction.
    Strided target;
    std::optional<Reduce> reduction = {};  ///< Along the axes on which the target's stride is 0.
  };

  Kind kind = Kind::program;
  std::vector<Strided> inputs = {};
  Program program = {};
  std::vector<Result> results = {};
  std::vector<Result> inner = {};  ///< As in `Fusion`.
  Modulo modulo = {};              ///< Of a matmul.

  /// Each gives the number of an instruction, which may be one that the program had.
  int load(Strided const& array);
  int compute(Instruction const& instruction);

  /// Adds another program, and takes the value of each of its inputs from `read`. Gives the new numbers of
  /// its instructions.
  std::vector<int> replay(Program const& other, std::function<int(Instruction const&)> const& read);

  [[nodiscard]] Dims const& shape() const { return results[0].target.shape; }
  [[nodiscard]] bool is_fusion() const { return results.size() > 1 || !inner.empty(); }
  [[nodiscard]] bool is_copy() const {
    return kind == Kind::program && !is_fusion() && !results[0].reduction &&
           program.instructions.back().op == Op::input;
  }
};

struct Steps {
  std::vector<Step> steps;
  std::vector<std::size_t> temporaries;  ///< The bytes of each.
  /// Whether a step's arrays are counted without the results of reductions, in the hope that those become
  /// inner ones. Some steps may then be beyond the limits.
  bool is_hopeful = false;
  bool was_cut_for_totals = false;  ///< Whether hope would have made a difference.
};

/// Lays a new temporary out densely, with its axes in the order of the `model`'s strides, if there are any.
[[nodiscard]] Strided add_temporary(Steps& plan, DType dtype, Dims const& shape, Dims const& model = {});

/// Each step has one result. An output that is empty gets none.
[[nodiscard]] Steps lower(Graph const& graph, Steps plan, std::span<Strided const> outputs,
                          Backend const& backend);

/// Merges steps that walk one array alike, so that it is read once. A reduction joins what uses it only if
/// the back end `holds_spans` of the step that they would make.
void fuse(Steps& plan, std::function<bool(Step const&)> const& holds_spans);

/// Whether a back end can run it. So many of its arrays are not counted.
[[nodiscard]] bool is_within_limits(Step const& step, std::ptrdiff_t spared = 0);

/// Takes costly arithmetic on broadcast inputs alone, such as the root of a row's mean, out of a large step.
/// Gives the small steps that do it once, into new temporaries.
[[nodiscard]] std::vector<Step> split_off_invariants(Step& step, Steps& plan);

}  // namespace transom::expr
