// A fusion's steps for one box in the cache.
#pragma once

#include <vector>

#include "cpu/tile/task.hpp"
#include "cpu/tile/tuning.hpp"
#include "expr/ir/program.hpp"

namespace transom::exec {

/// Each result is a pass over the box. What several of them need, or what does not change along a row, is
/// computed once and kept in scratch, as the inner reductions are.
class BoxProgram {
 public:
  /// The extents of `step` are the box's, and its addresses are not looked at.
  BoxProgram(expr::Fusion const& step, cpu::Tuning const& tuning);

  [[nodiscard]] std::int64_t scratch_bytes() const { return scratch_bytes_; }

  /// `corners` are those of the box in each input, and then in each result.
  void run(std::span<std::byte* const> corners, std::byte* scratch,
           std::span<expr::Value const> scalars) const;

 private:
  std::vector<cpu::Task> passes_;
  std::int64_t scratch_bytes_ = 0;
};

}  // namespace transom::exec
