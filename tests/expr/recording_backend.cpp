#include "recording_backend.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "core/dtypes.hpp"
#include "core/overlap.hpp"
#include "exec/evaluate.hpp"

namespace transom::test {
namespace {

std::string text_of(expr::Program const& program, int at, std::vector<bool>& spelt) {
  expr::Instruction const& instruction = program.instructions[at];
  bool const again = spelt[at];
  spelt[at] = true;
  if (instruction.op == Op::constant) return "c";
  if (instruction.op == Op::input) return "i" + std::to_string(instruction.index);
  if (instruction.op == Op::scalar) {
    return "s" + std::to_string(std::ranges::count(std::span(program.instructions).first(at), Op::scalar,
                                                   &expr::Instruction::op));
  }
  if (again) return "#" + std::to_string(at);
  std::string text(instruction.op == Op::cast ? name_of(instruction.type) : name_of(instruction.op));
  for (int which = 0; which < arity(instruction.op); ++which) {
    text += (which == 0 ? "(" : ", ") + text_of(program, instruction.arguments[which], spelt);
  }
  return text + ")";
}

std::string text_of(expr::Program const& program) {
  std::vector<bool> spelt(program.instructions.size());
  std::string text = text_of(program, static_cast<int>(spelt.size()) - 1, spelt);
  EXPECT_EQ(std::ranges::count(spelt, false), 0) << "an instruction is unused in " << text;
  return text;
}

bool has_aligned_elements(LoopNest::Operand const& operand) {
  return reinterpret_cast<std::uintptr_t>(operand.data) % operand.element_size == 0 &&
         std::ranges::all_of(operand.strides,
                             [&](std::int64_t stride) { return stride % operand.element_size == 0; });
}

}  // namespace

std::vector<std::string> const& RecordingBackend::run(View const& out, std::string_view text,
                                                      Operands operands, Options const& options) {
  steps.clear();
  nests.clear();
  scratch_bytes.clear();
  output_written_ = false;
  exec::evaluate_with(*this, out, Expression(text), operands, options);
  return steps;
}

std::byte* RecordingBackend::scratch(std::size_t bytes) {
  EXPECT_FALSE(output_written_) << "scratch is asked for too late";
  EXPECT_NE(bytes, 0);
  scratch_bytes.push_back(bytes);
  return scratch_.emplace_back(reference::Backend::scratch(bytes), bytes).data();
}

void RecordingBackend::record(std::string step, LoopNest const& nest) {
  EXPECT_FALSE(output_written_) << "a step follows the one that wrote the output";
  output_written_ = std::ranges::none_of(scratch_, [&](std::span<std::byte> block) {
    return std::less_equal()(block.data(), nest.output().data) &&
           std::less()(nest.output().data, block.data() + block.size());
  });
  steps.push_back(std::move(step));
  nests.push_back(nest);
}

void RecordingBackend::check(expr::Map const& step, bool may_be_in_place) const {
  LoopNest const& nest = step.nest;
  auto const count = [&](Op op) {
    return std::ranges::count(step.program.instructions, op, &expr::Instruction::op);
  };
  EXPECT_EQ(count(Op::input), std::ssize(nest.operands) - 1);
  EXPECT_LE(count(Op::scalar), std::ssize(step.scalars));
  EXPECT_LE(count(Op::input), expr::max_step_inputs);
  EXPECT_LE(count(Op::scalar), expr::max_step_scalars);
  EXPECT_TRUE(!aligned || std::ranges::all_of(nest.operands, has_aligned_elements));
  for (LoopNest::Operand const& in : std::span(nest.operands).subspan(1)) {
    EXPECT_TRUE((may_be_in_place && same_elements(nest.output(), in)) ||
                overlap_between(nest.extents, nest.output(), in) == Overlap::none);
  }
}

void RecordingBackend::copy(LoopNest const& nest) {
  EXPECT_EQ(overlap_between(nest.extents, nest.output(), nest.input()), Overlap::none);
  record("copy", nest);
  reference::Backend::copy(nest);
}

void RecordingBackend::map(expr::Map const& step) {
  check(step, true);
  record("map " + text_of(step.program), step.nest);
  reference::Backend::map(step);
}

void RecordingBackend::reduce(expr::Reduction const& step) {
  check({step.program, step.scalars, step.nest}, false);
  EXPECT_NE(std::ranges::count(step.nest.output().strides, 0), 0);
  record(std::string(name_of(step.reduction)) + "-reduce " + text_of(step.program), step.nest);
  reference::Backend::reduce(step);
}

void RecordingBackend::multiply(expr::Matmul const& matmul) {
  auto const& [batch, m, n, k, out, a, b, modulo] = matmul;
  EXPECT_GE(k, 2);
  EXPECT_LE(std::abs(out.column_stride), std::abs(out.row_stride));
  expr::MatmulAsSum const sum(matmul);
  LoopNest const& nest = sum.step().nest;
  check({sum.step().program, {}, nest}, false);
  EXPECT_TRUE(std::ranges::all_of(nest.operands, has_aligned_elements));
  record(
      fmt::format("{}{}[{},{}] @ {}[{},{}]", batch.empty() ? "" : fmt::format("{} of ", matmul.batch_size()),
                  to_string(a.type), m, k, to_string(b.type), k, n),
      nest);
  reference::Backend::multiply(matmul);
}

}  // namespace transom::test
