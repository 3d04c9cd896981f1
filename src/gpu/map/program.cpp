#include "gpu/map/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "core/dtypes.hpp"
#include "expr/ir/interpreter.hpp"
#include "gpu/map/arguments.cuh"
#include "math/value.hpp"

namespace transom::gpu {
namespace {

using expr::Instruction;
using expr::Program;
using namespace kernels;

int instruction_size(Program const& program, Instruction const& instruction) {
  if (arity(instruction.op) == 0) return 0;
  Type const type = program.argument_type(instruction);
  bool const complex = is_complex(type);
  int const scale = (complex ? 8 : 1) * (size_of(type) == (complex ? 16 : 8) ? 2 : 1);
  return scale * (complex && instruction.op == Op::abs ? 4 : traits_of(instruction.op).cost);
}

/// Roughly the instructions that a program compiles to.
int code_size(Program const& program) {
  int size = 0;
  for (Instruction const& instruction : program.instructions) size += instruction_size(program, instruction);
  return size;
}

std::string value_source(Value const& value) {
  return fmt::format("Value{{{{{:#x}}}}}", fmt::join(value.unit, ", "));
}

std::string conversion_source(Type from, Type to, std::string_view argument) {
  return fmt::format("convert<Type::{}, Type::{}>({})", name_of(from), name_of(to), argument);
}

std::string operation_source(Op op, Type type, std::string_view arguments) {
  return fmt::format("apply<Op::{}, Type::{}>({})", name_of(op), name_of(type), arguments);
}

std::string instruction_source(Program const& program, Instruction const& instruction) {
  if (instruction.op == Op::constant) return value_source(instruction.constant);
  if (arity(instruction.op) == 0) {
    return fmt::format("from_memory<Type::{}>({}[{}])", name_of(instruction.type),
                       instruction.op == Op::input ? "inputs" : "scalars", instruction.index);
  }
  std::string const arguments =
      fmt::format("v{}", fmt::join(std::span(instruction.arguments).first(arity(instruction.op)), ", v"));
  Type const type = program.argument_type(instruction);
  return instruction.op == Op::cast ? conversion_source(type, instruction.type, arguments)
                                    : operation_source(instruction.op, type, arguments);
}

}  // namespace

Value KernelProgram::identity() const {
  return expr::convert(program.type(), accumulator, expr::identity_of(reduction.value(), program.type()));
}

int words_per_thread(Program const& program) {
  constexpr int code_budget = 1024;
  return static_cast<int>(
      std::bit_floor<unsigned>(std::clamp(code_budget / (code_size(program) + 1), 1, max_thread_words)));
}

int program_registers(Program const& program, Tile const& tile) {
  int const totals = divide_up(tile.reduction.accumulator_bytes, 4)
                     << std::popcount(tile.reduction.kept_words);
  // Sixteen bytes are unpacked together, into the totals' registers if there are many.
  int const reducing =
      totals != 0 && vector_words(tile) == max_vector_bytes ? std::max(2 * totals, 8) + 2 : 2 * totals;
  return 4 * tile.operand_count + std::min(code_size(program) / 2, 64) + reducing;
}

std::string program_source(KernelProgram const& body) {
  Program const& program = body.program;
  std::string text =
      "struct Program {\n  Value const* scalars;\n"
      "  TRANSOM_INLINE Value operator()(Value const* inputs) const {\n";
  for (std::size_t at = 0; at < program.instructions.size(); ++at) {
    text +=
        fmt::format("    Value const v{} = {};\n", at, instruction_source(program, program.instructions[at]));
  }
  std::string last = fmt::format("v{}", program.instructions.size() - 1);
  if (body.accumulator != program.type()) last = conversion_source(program.type(), body.accumulator, last);
  text += fmt::format("    return {};\n  }}\n", last);
  auto const add = [&](char const* signature, std::string const& result) {
    text += fmt::format("  TRANSOM_INLINE Value {} const {{ return {}; }}\n", signature, result);
  };
  if (body.reduction) {
    add("identity()", value_source(body.identity()));
    add("combine(Value a, Value b)", operation_source(combine_of(*body.reduction), body.accumulator, "a, b"));
    add("finish(Value total)", conversion_source(body.accumulator, body.output_type, "total"));
  }
  return text + "};\n";
}

}  // namespace transom::gpu
