#include "cpu/map/read_plan.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

namespace transom::cpu {
namespace {

std::span<LoopNest::Operand const> inputs_of(LoopNest const& nest) {
  return std::span(nest.operands).subspan(1);
}

/// Whether each element is used so many times that its layout does not matter.
bool is_mostly_broadcast(LoopNest const& nest, LoopNest::Operand const& input) {
  constexpr std::int64_t many_uses = 16;
  return distinct_bytes(nest.extents, input) / input.element_size <= nest.size() / many_uses;
}

/// Whether an input gets dearer when rows take in one more axis. One that is broadcast along it does not,
/// because what is gathered for one tile serves the next too.
bool minds_longer_rows(LoopNest::Operand const& input, Dims const& box, std::size_t rank) {
  return input.strides[rank] != 0 && access_to(input, box, rank + 1) == Access::gathered;
}

ReadPlan::Input plan_input(LoopNest::Operand const& input, Dims box, Rows const& rows, bool prefetch,
                           std::int64_t vector_bytes) {
  ReadPlan::Input plan{};
  plan.access = access_to(input, box, rows.rank);
  plan.prefetched = prefetch;
  plan.strides = input.strides;
  if (plan.access != Access::gathered) return plan;

  for (std::size_t axis = rows.rank; axis < box.size(); ++axis) {
    if (input.strides[axis] == 0) box[axis] = 1;
  }
  Stage const stage = plan_row_stage(box, input.element_size, rows.rank);
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    plan.strides[axis] = axis < rows.rank || box[axis] > 1 ? stage.strides[axis] : 0;
  }
  plan.gather = plan_gather(box, input, stage.strides, vector_bytes);
  plan.bytes = volume(box) * input.element_size;
  plan.stage_bytes = stage.bytes;
  if (prefetch) plan.footprint = plan_footprint(box, input, plan.gather, ReadPlan::lead_bytes);
  return plan;
}

}  // namespace

std::int64_t equivalent_copy_bytes(LoopNest const& nest) {
  std::int64_t traffic = 0;
  for (auto const& operand : nest.operands) traffic += distinct_bytes(nest.extents, operand);
  return std::max(traffic, nest.size()) / 2;
}

Work work_of(expr::Program const& program, LoopNest const& nest) {
  double bytes = 0;
  for (expr::Instruction const& instruction : program.instructions) {
    int const cost = traits_of(instruction.op).cost;
    bool const is_scalar = is_complex(instruction.type) && cost > 1;
    bytes +=
        std::min(cost, 25) * std::max(size_of(instruction.type), cost > 1 ? 4 : 1) * (is_scalar ? 1 : 0.125);
  }
  return {equivalent_copy_bytes(nest),
          static_cast<std::int64_t>(std::min(bytes * static_cast<double>(nest.size()), 0x1p60))};
}

LoopNest with_leading_inputs(LoopNest const& nest) {
  LoopNest leading;
  leading.extents = nest.extents;
  leading.operands.reserve(nest.operands.size() + 1);
  leading.operands.push_back(nest.output());
  for (auto const& input : inputs_of(nest)) {
    if (!is_mostly_broadcast(nest, input)) leading.operands.push_back(input);
  }
  if (leading.operands.size() == 1) leading.operands.push_back(nest.output());
  auto const transposed = std::find_if(leading.operands.begin() + 1, leading.operands.end(),
                                       [](auto const& input) { return axes_by_stride(input)[0] != 0; });
  if (transposed != leading.operands.end()) std::swap(leading.operands[1], *transposed);
  return leading;
}

std::size_t choose_row_rank(Dims const& extents, std::span<LoopNest::Operand const> operands, Dims const& box,
                            std::int64_t widest, std::size_t most_axes) {
  constexpr std::int64_t short_row = 4 * line_bytes;
  constexpr std::int64_t long_row = 32 * line_bytes;
  std::size_t rank = 1;
  for (std::int64_t bytes = box[0] * widest; rank < most_axes && bytes < long_row; bytes *= box[rank++]) {
    if (box[rank - 1] < extents[rank - 1] || box[rank] == 1) break;
    auto const minds = [&](auto const& input) { return minds_longer_rows(input, box, rank); };
    if (bytes >= short_row && std::ranges::any_of(operands, minds)) break;
  }
  return rank;
}

Rows plan_rows(Dims const& box, std::size_t rank, std::int64_t longest, std::int64_t grain) {
  std::int64_t const length = volume(Dims(box.begin(), box.begin() + rank));
  // Whole vectors, even of bytes, save pulling the last one back.
  if (std::lcm(grain, line_bytes) <= longest) grain = std::lcm(grain, line_bytes);
  std::int64_t const strip = round_up(divide_up(length, divide_up(length, longest)), grain);
  return {rank, length, std::min(strip, length)};
}

Access access_to(LoopNest::Operand const& operand, Dims const& box, std::size_t row_rank) {
  if (leading_run(box, operand.strides, operand.element_size).rank >= row_rank) return Access::in_place;
  bool const constant = std::all_of(operand.strides.begin(), operand.strides.begin() + row_rank,
                                    [](std::int64_t stride) { return stride == 0; });
  return constant ? Access::repeated : Access::gathered;
}

ReadPlan plan_read(LoopNest const& nest, Dims const& box, Rows const& rows, bool prefetch,
                   std::int64_t vector_bytes) {
  ReadPlan plan{.rows = rows, .inputs = {}};
  plan.inputs.reserve(nest.operands.size() - 1);
  for (auto const& input : inputs_of(nest)) {
    plan.inputs.push_back(
        plan_input(input, box, rows, prefetch && !is_mostly_broadcast(nest, input), vector_bytes));
  }
  return plan;
}

}  // namespace transom::cpu
