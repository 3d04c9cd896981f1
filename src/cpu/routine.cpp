#include "cpu/routine.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "cpu/chains.hpp"
#include "expr/interpreter.hpp"
#include "portable/scalar.hpp"

namespace transom::cpu {
namespace {

using expr::Value;

/// Writes steps in which each value has a slot of its own, and then shares the registers out.
class RoutineBuilder {
 public:
  /// What an instruction comes to: a slot, or a value that is the same for all elements.
  struct Term {
    Type type;
    int slot = 0;
    std::optional<Value> uniform = std::nullopt;
  };

  explicit RoutineBuilder(std::size_t instructions) { routine_.steps.reserve(instructions); }

  Term input(int index, Type type) {
    routine_.widest = std::max<std::int64_t>(routine_.widest, size_of(type));
    return type == Type::boolean ? cast({Type::uint8, index}, type) : Term{type, index};
  }

  Term cast(Term a, Type to) {
    if (a.uniform) return {to, 0, expr::convert(a.type, to, *a.uniform)};
    if (a.type == to) return a;
    if (a.type == Type::boolean) a.type = Type::uint8;
    if (is_integer(a.type) && is_integer(to) && size_of(a.type) == size_of(to)) return {to, a.slot};
    if (to == Type::boolean) return operate(Op::not_equal, to, std::array{a, Term{a.type, 0, Value{}}});
    // A float32 holds every value of a narrower type, so going by way of it still rounds only once.
    if (size_of(a.type) < 4 && !cast_loop(a.type, to) && cast_loop(a.type, Type::float32) &&
        cast_loop(Type::float32, to)) {
      a = cast(a, Type::float32);
    }
    return step({Op::cast, a.type, to}, std::array{a});
  }

  Term operate(Op op, Type result, std::span<Term const> arguments) {
    Type const type = arguments.back().type;
    if (std::ranges::all_of(arguments, [](Term const& term) { return term.uniform.has_value(); })) {
      std::array<Value, 3> values{};
      std::ranges::transform(arguments, values.begin(), [](Term const& term) { return *term.uniform; });
      return {result, 0, expr::apply(op, type, values)};
    }
    if (op == Op::invert && type == Type::boolean) {
      return step({Op::bit_xor, type, type}, std::array{arguments[0], Term{type, 0, portable::pack(true)}});
    }
    bool const unchanged = ((op == Op::real || op == Op::conj) && !is_complex(type)) ||
                           (op == Op::abs && type <= Type::uint64 && !is_signed(type));
    return unchanged ? arguments[0] : step({op, type, result}, arguments);
  }

  Routine finish(Term const& result) {
    routine_.result = slot_of(result);
    routine_.result_size = size_of(result.type);
    share_registers();
    find_chains(routine_);
    return std::move(routine_);
  }

 private:
  int new_slot(Type type) {
    routine_.widest = std::max<std::int64_t>(routine_.widest, size_of(type));
    return slots_++;
  }

  int slot_of(Term const& term) {
    if (!term.uniform) return term.slot;
    int const size = size_of(term.type);
    for (auto const& [value, known_size, slot] : routine_.constants) {
      if (known_size == size && std::ranges::equal(value.unit, term.uniform->unit)) return slot;
    }
    routine_.constants.push_back({*term.uniform, size, new_slot(term.type)});
    return routine_.constants.back().slot;
  }

  Term step(Signature signature, std::span<Term const> arguments) {
    std::array<int, 3> slots{};
    slots.fill(slot_of(arguments[0]));
    for (std::size_t index = 1; index < arguments.size(); ++index) slots[index] = slot_of(arguments[index]);
    routine_.steps.push_back({signature, fastest_loop(signature), new_slot(signature.result), slots});
    return {signature.result, routine_.steps.back().to};
  }

  /// Going backwards, a value takes a register at its last use and gives it up at the step that makes it.
  void share_registers() {
    constexpr int unassigned = -1;
    std::vector<int> assigned(slots_, unassigned);
    std::vector<int> spare;
    auto const assign = [&](int& slot) {
      if (slot < Routine::first_register) return;
      if (assigned[slot] == unassigned && spare.empty()) {
        assigned[slot] = Routine::first_register + routine_.registers++;
      } else if (assigned[slot] == unassigned) {
        assigned[slot] = spare.back();
        spare.pop_back();
      }
      slot = assigned[slot];
    };
    for (Routine::Constant& constant : routine_.constants) assign(constant.slot);
    assign(routine_.result);
    for (std::size_t at = routine_.steps.size(); at-- > 0;) {
      Routine::Step& step = routine_.steps[at];
      assign(step.to);
      for (int& argument : step.arguments) assign(argument);
      spare.push_back(step.to);
    }
  }

  Routine routine_;
  int slots_ = Routine::first_register;
};

}  // namespace

Routine compile(std::span<expr::Instruction const> instructions, std::span<Value const> scalars) {
  using Term = RoutineBuilder::Term;
  RoutineBuilder builder(instructions.size());
  std::vector<Term> terms;
  terms.reserve(instructions.size());
  for (auto const& [op, type, argument, index, constant] : instructions) {
    if (op == Op::input) {
      terms.push_back(builder.input(index, type));
    } else if (op == Op::scalar || op == Op::constant) {
      terms.push_back({type, 0, expr::convert(type, type, op == Op::scalar ? scalars[index] : constant)});
    } else if (op == Op::cast) {
      terms.push_back(builder.cast(terms[argument[0]], type));
    } else {
      std::array<Term, 3> arguments{};
      for (int at = 0; at < arity(op); ++at) arguments[at] = terms[argument[at]];
      terms.push_back(builder.operate(op, type, std::span(arguments).first(arity(op))));
    }
  }
  return builder.finish(terms.back());
}

}  // namespace transom::cpu
