#include "expr/ir/interpreter.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "core/dtypes.hpp"
#include "math/apply.hpp"
#include "os/fail.hpp"

namespace transom::expr {
namespace {

using math::type_count;

template <Op op, Type type>
struct Applying {
  static constexpr bool exists = math::is_defined(op, type);
  static Value run(Value a, [[maybe_unused]] Value b, [[maybe_unused]] Value c) {
    if constexpr (math::arity(op) == 1) {
      return math::apply<op, type>(a);
    } else if constexpr (math::arity(op) == 2) {
      return math::apply<op, type>(a, b);
    } else {
      return math::apply<op, type>(a, b, c);
    }
  }
};

template <Type from, Type to>
struct Converting {
  static constexpr bool exists = true;
  static Value run(Value a, Value, Value) { return math::convert<from, to>(a); }
};

template <class Entry>
constexpr Operation table_entry() {
  if constexpr (Entry::exists) {
    return &Entry::run;
  } else {
    return nullptr;
  }
}

/// A row for each `Row`, and a column for each type.
template <class Row, template <Row, Type> class Entry, int... cell>
constexpr std::array<Operation, sizeof...(cell)> make_table(std::integer_sequence<int, cell...>) {
  return {table_entry<Entry<Row{cell / type_count}, Type{cell % type_count}>>()...};
}

constexpr auto operation_table =
    make_table<Op, Applying>(std::make_integer_sequence<int, math::op_count * type_count>());
constexpr auto conversion_table =
    make_table<Type, Converting>(std::make_integer_sequence<int, type_count * type_count>());

}  // namespace

Operation find_operation(Op op, Type type) {
  Operation const found = operation_table.at(static_cast<int>(op) * type_count + static_cast<int>(type));
  if (found == nullptr) {
    fail(ErrorCode::invalid_argument, "{} is not defined on {}", name_of(op), name_of(type));
  }
  return found;
}

Operation find_conversion(Type from, Type to) {
  return conversion_table.at(static_cast<int>(from) * type_count + static_cast<int>(to));
}

Operation find_operation(Op op, Type type, Type result) {
  if (op == Op::view) return [](Value a, Value, Value) { return a; };
  return op == Op::cast ? find_conversion(type, result) : find_operation(op, type);
}

Operation find_operation(Program const& program, Instruction const& instruction) {
  if (math::arity(instruction.op) == 0) return nullptr;
  return find_operation(instruction.op, program.argument_type(instruction), instruction.type);
}

Value apply(Op op, Type type, std::span<Value const> arguments) {
  std::array<Value, 3> padded{};
  std::copy_n(arguments.begin(), math::arity(op), padded.begin());
  return find_operation(op, type)(padded[0], padded[1], padded[2]);
}

Value convert(Type from, Type to, Value value) { return find_conversion(from, to)(value, {}, {}); }

std::span<Value const> interpret(Program const& program, std::span<Value const> inputs,
                                 std::span<Value const> scalars) {
  // The emulator calls this for every element, and never yields inside it.
  thread_local std::vector<Value> results;
  results.resize(program.instructions.size());
  Value* const value = results.data();
  Value* next = value;
  for (Instruction const& instruction : program.instructions) {
    auto const& [op, type, argument, index, constant] = instruction;
    if (op == Op::constant) {
      *next = constant;
    } else if (math::arity(op) == 0) {
      *next = convert(type, type, op == Op::input ? inputs[index] : scalars[index]);
    } else {
      int const last = math::arity(op) - 1;
      *next = find_operation(program, instruction)(value[argument[0]], value[argument[std::min(1, last)]],
                                                   value[argument[last]]);
    }
    ++next;
  }
  return results;
}

Value identity_of(Reduce reduction, Type type) {
  auto const cast = [&](double real, double imag) {
    return convert(Type::complex128, type, math::pack(math::Complex<double>{real, imag}));
  };
  // An infinity saturates to the end of an integer's range.
  constexpr double infinity = std::numeric_limits<double>::infinity();
  switch (traits_of(reduction).identity) {
    case math::Identity::one:
      return cast(1, 0);
    case math::Identity::highest:
      return cast(infinity, infinity);
    case math::Identity::lowest:
      return type == Type::boolean ? Value{} : cast(-infinity, -infinity);
    case math::Identity::zero:
      break;
  }
  return {};
}

}  // namespace transom::expr
