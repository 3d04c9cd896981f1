// Says how the inputs of a program reach its loops. A tile is read in rows, which span its first few axes,
// and a row in strips. Every input must supply a strip as contiguous elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/loop_nest.hpp"
#include "cpu/tile/footprint.hpp"
#include "cpu/tile/gather_plan.hpp"
#include "cpu/tile/tiling.hpp"
#include "cpu/tile/tuning.hpp"
#include "expr/ir/program.hpp"

namespace transom::cpu {

enum class Access {
  in_place,  ///< Its rows are contiguous as they are.
  repeated,  ///< It has one element for a whole row, with which a strip is filled.
  gathered,  ///< Its tile is first brought into a stage. Rows that are broadcast are there only once.
};

struct Rows {
  std::size_t rank;        ///< All of these axes but the last are whole in a tile.
  std::int64_t length;     ///< In elements.
  std::int64_t strip;      ///< The last of a row may be shorter.
  std::int64_t stack = 1;  ///< How many neighbouring rows are taken together, where there are so many left.
};

struct ReadPlan {
  /// How far to prefetch ahead. On Zen 5, 4 KiB is a twentieth slower, and more gains nothing.
  static constexpr std::int64_t lead_bytes = 6 << 10;
  struct Input {
    Access access;
    bool prefetched;
    Dims strides;  ///< Of the place that rows are read from: the stage, or the input itself.

    // Only if it is gathered.
    GatherPlan gather;
    std::int64_t bytes;  ///< That the gather moves.
    std::int64_t stage_bytes;
    std::optional<Footprint> footprint;  ///< If it is prefetched.
  };

  Rows rows;
  std::vector<Input> inputs;
};

/// The size of a copy that is as much work: it moves as many bytes, and at least one for each element.
std::int64_t equivalent_copy_bytes(LoopNest const& nest);

Work work_of(expr::Program const& program, LoopNest const& nest);

/// The nest that tiles should be planned for. Inputs that are mostly broadcast are left out, and one in
/// another layout than the output's comes first, so that the walk follows it.
LoopNest with_leading_inputs(LoopNest const& nest);

/// Rows over at most `most_axes`, long enough to be worth a call of each loop if the box allows that.
/// `widest` is the largest element that the loops deal with.
std::size_t choose_row_rank(Dims const& extents, std::span<LoopNest::Operand const> operands, Dims const& box,
                            std::int64_t widest, std::size_t most_axes);

/// Cuts rows into strips of about equal length. A strip is a multiple of `grain`, and at most `longest` if it
/// can be.
Rows plan_rows(Dims const& box, std::size_t rank, std::int64_t longest, std::int64_t grain = 1);

Access access_to(LoopNest::Operand const& operand, Dims const& box, std::size_t row_rank);

ReadPlan plan_read(LoopNest const& nest, Dims const& box, Rows const& rows, bool prefetch,
                   std::int64_t vector_bytes);

}  // namespace transom::cpu
