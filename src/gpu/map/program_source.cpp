#include "gpu/map/program_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <span>

#include "core/dtypes.hpp"

namespace transom::gpu {
namespace {

using expr::Instruction;
using expr::Program;
using namespace kernels;

std::string value_source(Value const& value) {
  return fmt::format("Value{{{{{:#x}}}}}", fmt::join(value.unit, ", "));
}

std::string conversion_source(Type from, Type to, std::string_view argument) {
  return fmt::format("convert<Type::{}, Type::{}>({})", name_of(from), name_of(to), argument);
}

std::string operation_source(Op op, Type type, std::string_view arguments) {
  return fmt::format("apply<Op::{}, Type::{}>({})", name_of(op), name_of(type), arguments);
}

/// What a cast to FP8 or FP4 takes, before it is clipped to just that dtype's range, if it is.
std::optional<int> clipped_to_range(Program const& program, Instruction const& cast) {
  float const largest = cast.type == Type::float8_e4m3fn   ? 448
                        : cast.type == Type::float8_e5m2   ? 57344
                        : cast.type == Type::float4_e2m1fn ? 6
                                                           : 0;
  if (largest == 0 || cast.op != Op::cast || program.argument_type(cast) != Type::float32)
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

class ProgramWriter {
 public:
  ProgramWriter(KernelProgram const& body, Tile const& tile) : body_(body), tile_(tile) {
    for (Type const type : body.stores)
      packings_.push_back(fmt::format("pack_words(words, count, {})", size_of(type)));
  }

  std::string text() && {
    text_ =
        "struct Program {\n  Value const* scalars;\n  template <Form form>\n"
        "  TRANSOM_INLINE bool run(auto routine, Value const* inputs, Value* results) const {\n"
        "    bool is_sure = true;\n";
    for (auto const& [number, routine] : body_.routines) add_routine(number, routine);
    text_ += fmt::format("    return is_sure;\n  }}\n  static constexpr bool has_two_forms = {};\n",
                         has_two_forms_);
    add_choice("pack(auto which, Value const* words, int count)", packings_, std::identity());
    if (!body_.is_map) {
      using Total = KernelProgram::Total;
      add_choice("identity(auto which)", body_.totals,
                 [](Total const& total) { return value_source(total.identity()); });
      add_choice("combine(auto which, Value a, Value b)", body_.totals, [](Total const& total) {
        return operation_source(combine_of(total.reduction), total.accumulator, "a, b");
      });
      add_choice("finish(auto which, Value total)", body_.totals, [](Total const& total) {
        return conversion_source(total.accumulator, total.output_type, "total");
      });
    }
    return text_ + "};\n";
  }

 private:
  void add_routine(int number, Routine const& routine) {
    Program const& program = routine.program;
    text_ += fmt::format("    if constexpr (routine == {}) {{\n", number);
    invariant_.clear();
    for (Instruction const& instruction : program.instructions) {
      text_ +=
          fmt::format("      Value const v{} = {};\n", invariant_.size(), source_of(program, instruction));
      invariant_.push_back(number >= span_routine(0) || is_invariant(instruction));
    }
    int const first_store = tile_.reduction.totals;
    for (auto const& [place, value] : routine.results) {
      bool const is_store = number == last_routine && place >= first_store;
      text_ += fmt::format("      results[{}] = v{};\n", place,
                           is_store ? leave_cast_to_packing(program, value, place - first_store) : value);
    }
    text_ += "    }\n";
  }

  /// Whether several of a thread's words share it.
  [[nodiscard]] bool is_invariant(Instruction const& instruction) const {
    if (instruction.op != Op::input) {
      return std::ranges::all_of(std::span(instruction.arguments).first(arity(instruction.op)),
                                 [&](int argument) { return invariant_[argument]; });
    }
    if (instruction.index >= first_from_chain) return instruction.index < first_kept;
    Walk const& walk = tile_.walks[instruction.index + 1];
    return walk.feed == Feed::repeated || walk.idle_passes != 0;
  }

  /// Multiplying by a power of two is exact, and the compiler knows it.
  [[nodiscard]] bool divides_by_invariant(Program const& program, Instruction const& instruction) const {
    if (instruction.op != Op::divide || instruction.type != Type::float32) return false;
    Instruction const& divisor = program.instructions[instruction.arguments[1]];
    return !invariant_[instruction.arguments[0]] && invariant_[instruction.arguments[1]] &&
           (divisor.op != Op::constant || divisor.constant.unit[0] << 9 != 0);
  }

  std::string source_of(Program const& program, Instruction const& instruction) {
    if (instruction.op == Op::constant) return value_source(instruction.constant);
    if (arity(instruction.op) == 0) {
      return fmt::format("from_memory<Type::{}>({}[{}])", name_of(instruction.type),
                         instruction.op == Op::input ? "inputs" : "scalars", instruction.index);
    }
    std::string arguments =
        fmt::format("v{}", fmt::join(std::span(instruction.arguments).first(arity(instruction.op)), ", v"));
    if (instruction.op == Op::view) return arguments;
    if (divides_by_invariant(program, instruction)) {
      has_two_forms_ = true;
      return fmt::format("divide_by_invariant<form>({}, is_sure)", arguments);
    }
    // FP4 has no infinity, so its cast clips anyway.
    if (std::optional<int> const unclipped = clipped_to_range(program, instruction);
        unclipped && instruction.type == Type::float4_e2m1fn)
      arguments = fmt::format("v{}", *unclipped);
    Type const type = program.argument_type(instruction);
    return instruction.op == Op::cast ? conversion_source(type, instruction.type, arguments)
                                      : operation_source(instruction.op, type, arguments);
  }

  /// Gives the value that the store's packing takes.
  int leave_cast_to_packing(Program const& program, int value, int store) {
    Instruction const& cast = program.instructions[value];
    bool const goes_in_pairs =
        is_half(cast.type) || cast.type == Type::float8_e4m3fn || cast.type == Type::float8_e5m2;
    if (cast.op != Op::cast || !goes_in_pairs || program.argument_type(cast) != Type::float32) return value;
    std::optional<int> const unclipped = clipped_to_range(program, cast);
    packings_[store] =
        fmt::format("pack_narrowed<Type::{}, {}>(words, count)", name_of(cast.type), unclipped.has_value());
    return unclipped.value_or(cast.arguments[0]);
  }

  void add_choice(char const* signature, auto const& items, auto const& source) {
    text_ += fmt::format("  TRANSOM_INLINE Value {} const {{\n", signature);
    for (std::size_t which = 0; which < items.size(); ++which)
      text_ += fmt::format("    if constexpr (which == {}) return {};\n", which, source(items[which]));
    text_ += "    return {};\n  }\n";
  }

  KernelProgram const& body_;
  Tile const& tile_;
  std::string text_;
  std::vector<std::string> packings_;
  std::vector<bool> invariant_;  ///< For the present routine's instructions so far.
  bool has_two_forms_ = false;
};

}  // namespace

std::string program_source(KernelProgram const& body, Tile const& tile) {
  return ProgramWriter(body, tile).text();
}

}  // namespace transom::gpu
