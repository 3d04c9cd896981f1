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

/// What a cast to FP8 takes, before it is clipped to just that dtype's range, if it is.
std::optional<int> clipped_to_range(Program const& program, Instruction const& cast) {
  float const largest = cast.type == Type::float8_e4m3fn ? 448 : cast.type == Type::float8_e5m2 ? 57344 : 0;
  if (cast.op != Op::cast || largest == 0 || program.argument_type(cast) != Type::float32)
    return std::nullopt;
  int value = cast.arguments[0];
  for (auto const& [op, bound] : {std::pair(Op::minimum, largest), {Op::maximum, -largest}}) {
    Instruction const& limit = program.instructions[value];
    Instruction const& given = program.instructions[limit.arguments[1]];
    if (limit.op != op || given.op != Op::constant || unpack<Type::float32>(given.constant) != bound)
      return std::nullopt;
    value = limit.arguments[0];
  }
  return value;
}

std::string instruction_source(Program const& program, Instruction const& instruction) {
  if (instruction.op == Op::constant) return value_source(instruction.constant);
  if (arity(instruction.op) == 0) {
    return fmt::format("from_memory<Type::{}>({}[{}])", name_of(instruction.type),
                       instruction.op == Op::input ? "inputs" : "scalars", instruction.index);
  }
  std::string arguments =
      fmt::format("v{}", fmt::join(std::span(instruction.arguments).first(arity(instruction.op)), ", v"));
  Type const type = program.argument_type(instruction);
  if (instruction.op == Op::view) return arguments;
  if (std::optional<int> const unclipped = clipped_to_range(program, instruction))
    return fmt::format("saturate<Type::{}>(v{}, {})", name_of(instruction.type), *unclipped, arguments);
  return instruction.op == Op::cast ? conversion_source(type, instruction.type, arguments)
                                    : operation_source(instruction.op, type, arguments);
}

}  // namespace

Value KernelProgram::identity(Total const& total) const {
  Type const term = type_of(total.value);
  return expr::convert(term, total.accumulator, expr::identity_of(total.reduction, term));
}

int words_per_thread(Program const& program) {
  constexpr int code_budget = 1024;
  return static_cast<int>(
      std::bit_floor<unsigned>(std::clamp(code_budget / (code_size(program) + 1), 1, max_thread_words)));
}

int program_registers(Program const& program, Tile const& tile) {
  int const totals = divide_up(accumulator_bytes(tile), 4) << std::popcount(tile.reduction.kept_words);
  // Sixteen bytes are unpacked together, into the totals' registers if there are many.
  int const reducing =
      totals != 0 && vector_words(tile) == max_vector_bytes ? std::max(2 * totals, 8) + 2 : 2 * totals;
  return 4 * tile.operand_count + std::min(code_size(program) / 2, 64) + reducing;
}

std::string program_source(KernelProgram const& body) {
  Program const& program = body.program;
  std::string text =
      "struct Program {\n  Value const* scalars;\n"
      "  TRANSOM_INLINE void operator()(Value const* inputs, Value* results) const {\n";
  for (std::size_t at = 0; at < program.instructions.size(); ++at) {
    text +=
        fmt::format("    Value const v{} = {};\n", at, instruction_source(program, program.instructions[at]));
  }
  int result = 0;
  for (KernelProgram::Total const& total : body.totals) {
    text += fmt::format(
        "    results[{}] = {};\n", result++,
        conversion_source(body.type_of(total.value), total.accumulator, fmt::format("v{}", total.value)));
  }
  for (int const value : body.stores) text += fmt::format("    results[{}] = v{};\n", result++, value);
  text += "  }\n";
  if (body.is_map) return text + "};\n";

  auto const add = [&](char const* signature, auto const& source) {
    text += fmt::format("  TRANSOM_INLINE Value {} const {{\n", signature);
    for (std::size_t which = 0; which < body.totals.size(); ++which)
      text += fmt::format("    if (which == {}) return {};\n", which, source(body.totals[which]));
    text += "    return {};\n  }\n";
  };
  using Total = KernelProgram::Total;
  add("identity(int which)", [&](Total const& total) { return value_source(body.identity(total)); });
  add("combine(int which, Value a, Value b)", [](Total const& total) {
    return operation_source(combine_of(total.reduction), total.accumulator, "a, b");
  });
  add("finish(int which, Value total)",
      [](Total const& total) { return conversion_source(total.accumulator, total.output_type, "total"); });
  return text + "};\n";
}

}  // namespace transom::gpu
