// Runs copies, maps and reductions over arrays in files, a box at a time, on the CPU. An operand may as well
// be in memory.
#pragma once

#include <functional>
#include <vector>

#include "exec/device/memory.hpp"
#include "expr/lower/backend.hpp"
#include "io/disk/budget.hpp"
#include "io/disk/places.hpp"

namespace transom::disk {

class Backend final : public expr::Backend {
 public:
  /// It adds its temporary files to `stored`.
  Backend(StoredArrays& stored, Budget budget) : stored_(stored), budget_(std::move(budget)) {}

  [[nodiscard]] bool needs_aligned_elements() const override { return false; }
  /// In a temporary file, unless it is small.
  [[nodiscard]] std::byte* scratch(std::size_t bytes) override;
  void copy(LoopNest const& nest) override;
  void map(expr::Map const& step) override;
  void reduce(expr::Reduction const& step) override;
  /// Throws: a matmul is not streamed.
  void multiply(expr::Matmul const& matmul) override;

 private:
  /// Is given one box of each operand in memory. The output has size 1 on the axes that it does not have.
  using Work = std::function<void(Dims const& extents, View const& out, std::span<ConstView const> inputs)>;
  /// Says how many bytes past the output a box's result goes.
  using Target = std::function<std::int64_t(Box const& box)>;

  [[nodiscard]] Grid boxes_in_budget(LoopNest const& nest) const {
    return exec::boxes_for(nest, budget_.memory / 2);
  }
  void run_boxes(LoopNest const& nest, Grid const& grid, Work const& work, Target const& target = {});
  void reduce_parts(expr::Reduction const& step, LoopNest::Operand const& sums, std::int64_t parts);

  StoredArrays& stored_;
  Budget budget_;
  std::vector<device::Buffer> held_;
};

}  // namespace transom::disk
