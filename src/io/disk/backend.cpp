#include "io/disk/backend.hpp"

#include <algorithm>
#include <array>

#include "cpu/copy/copy.hpp"
#include "cpu/map/map.hpp"
#include "cpu/reduce/reduce.hpp"
#include "cpu/tile/arithmetic.hpp"
#include "io/disk/pipeline.hpp"
#include "io/disk/two_passes.hpp"
#include "math/value.hpp"
#include "os/fail.hpp"

namespace transom::disk {
namespace {

View packed_view(std::byte* data, Dims const& shape, LoopNest::Operand const& operand) {
  Dims const strides = exec::packed_strides(shape, operand);
  return {data, DType::opaque(operand.element_size), shape, strides};
}

void reduce_box(expr::Reduction const& step, Type type, Dims const& extents, View const& out,
                std::span<ConstView const> inputs) {
  // The last box along the reduced axes may have only one term, which is then its partial result.
  if (out.shape() == extents) return cpu::map({step.program, step.scalars, make_loop_nest(out, inputs)});
  Options const options;
  device::ScratchBlocks scratch(Device::cpu(), options);
  cpu::reduce({step.program, step.scalars, make_reduction_nest(out, extents, inputs), step.reduction, type},
              std::ref(scratch));
}

}  // namespace

std::byte* Backend::scratch(std::size_t bytes) {
  if (auto const size = static_cast<std::int64_t>(bytes); size <= budget_.memory / 64) {
    budget_.memory -= size;
    return held_.emplace_back(bytes).data();
  }
  os::RandomFile const file = os::RandomFile::temporary(budget_.temporary_folder);
  file.reserve(static_cast<std::int64_t>(bytes));
  return stored_.add(file);
}

void Backend::run_boxes(LoopNest const& nest, Grid const& grid, Work const& work, Target const& target) {
  std::vector<std::array<device::Buffer, 2>> buffers;
  std::int64_t total = 0;
  for (LoopNest::Operand const& operand : nest.operands) {
    std::int64_t const bytes = distinct_bytes(grid.box, operand);
    buffers.push_back({device::Buffer(bytes), device::Buffer(bytes)});
    total = std::max(total, distinct_bytes(nest.extents, operand));
  }
  auto const read = [&](std::int64_t index) {
    for (std::size_t at = 1; at < nest.operands.size(); ++at)
      stored_.find(nest.operands[at].data)
          .read_box(grid[index], nest.operands[at], buffers[at][index % 2].data());
  };
  auto const compute = [&](std::int64_t index) {
    Dims const extents = grid[index].extents;
    std::vector<ConstView> inputs;
    for (std::size_t at = 1; at < nest.operands.size(); ++at)
      inputs.emplace_back(packed_view(buffers[at][index % 2].data(), extents, nest.operands[at]));
    Dims kept = extents;
    for (std::size_t axis = 0; axis < nest.rank(); ++axis)
      kept[axis] = nest.output().strides[axis] == 0 ? 1 : kept[axis];
    work(extents, packed_view(buffers[0][index % 2].data(), kept, nest.output()), inputs);
    budget_.progress(total / grid.size() * (index + 1), total);
  };
  auto const write = [&](std::int64_t index) {
    Box const box = grid[index];
    std::int64_t const further = target ? target(box) : 0;
    stored_.find(nest.output().data + further).write_box(box, nest.output(), buffers[0][index % 2].data());
  };
  run_pipelined(grid.size(), read, compute, write);
}

void Backend::copy(LoopNest const& nest) {
  LoopNest const words = exec::with_small_elements(nest);
  Grid const grid = boxes_in_budget(words);
  if (prefers_two_passes(words, grid, budget_.memory))
    return copy_in_two_passes(words, stored_.find(nest.output().data), stored_.find(nest.input().data),
                              budget_);
  run_boxes(words, grid, [](Dims const& /*extents*/, View const& out, std::span<ConstView const> inputs) {
    cpu::copy(make_copy_nest(out, inputs[0]));
  });
}

void Backend::map(expr::Map const& step) {
  run_boxes(step.nest, boxes_in_budget(step.nest),
            [&](Dims const& /*extents*/, View const& out, std::span<ConstView const> inputs) {
              cpu::map({step.program, step.scalars, make_loop_nest(out, inputs)});
            });
}

void Backend::reduce(expr::Reduction const& step) {
  // The same nest with an output of partial results, one dense array of them for each box along the reduced
  // axes.
  LoopNest partial = step.nest;
  LoopNest::Operand& sums = partial.operands[0];
  sums.element_size = size_of(step.program.type());
  sums.strides = exec::packed_strides(partial.extents, sums);
  Grid const grid =
      boxes_in_budget(sums.element_size > step.nest.output().element_size ? partial : step.nest);
  std::int64_t const part_bytes = distinct_bytes(partial.extents, sums);
  std::int64_t parts = 1;
  Dims part_strides = cpu::filled(partial.rank(), 0);
  for (std::size_t axis = 0; axis < partial.rank(); ++axis) {
    if (sums.strides[axis] == 0)
      part_strides[axis] = part_bytes * std::exchange(parts, parts * grid.boxes_along(axis));
  }
  auto const reduce_into = [&](Type type) {
    return [&step, type](Dims const& extents, View const& out, std::span<ConstView const> inputs) {
      reduce_box(step, type, extents, out, inputs);
    };
  };
  if (parts == 1) return run_boxes(step.nest, grid, reduce_into(step.output_type));

  sums.data = scratch(parts * part_bytes);
  run_boxes(partial, grid, reduce_into(step.program.type()), [&](Box const& box) {
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < partial.rank(); ++axis)
      offset += box.begin[axis] / grid.box[axis] * part_strides[axis];
    return offset;
  });
  reduce_parts(step, sums, parts);
}

void Backend::reduce_parts(expr::Reduction const& step, LoopNest::Operand const& sums, std::int64_t parts) {
  LoopNest::Operand const& result = step.nest.output();
  Dims shape{parts};
  Dims out_strides{0};
  Dims in_strides{distinct_bytes(step.nest.extents, sums)};
  for (std::size_t axis = 0; axis < step.nest.rank(); ++axis) {
    if (result.strides[axis] == 0) continue;
    shape.push_back(step.nest.extents[axis]);
    out_strides.push_back(result.strides[axis]);
    in_strides.push_back(sums.strides[axis]);
  }
  ConstView const in(sums.data, DType::opaque(sums.element_size), shape, in_strides);
  shape[0] = 1;
  View const out(result.data, DType::opaque(result.element_size), shape, out_strides);
  expr::Program const as_they_are{{{.op = Op::input, .type = step.program.type()}}};
  reduce({as_they_are, {}, make_reduction_nest(out, in.shape(), {&in, 1}), step.reduction, step.output_type});
}

void Backend::multiply(expr::Matmul const& /*matmul*/) {
  fail(ErrorCode::invalid_argument, "a matrix product needs its operands in memory");
}

}  // namespace transom::disk
