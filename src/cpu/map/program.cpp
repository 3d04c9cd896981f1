#include "cpu/map/program.hpp"
#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>
#include "expr/ir/interpreter.hpp"
#include "math/value.hpp"

namespace transom::cpu {
namespace {

using expr::Value;

/// Writes steps in which each value has a slot of its own, and then shares the registers out.
class LoopProgramBuilder {
 public:
  /// What an instruction comes to: a slot, or a value that is the same for all elements.
  struct Term {
    Type type;
    int slot = 0;
    std::optional<Value> uniform = std::nullopt;
    bool is_raw = false;  ///< A bool that can be any byte.
  };

  explicit LoopProgramBuilder(std::size_t instructions) { program_.steps.reserve(instructions); }

  Term input(int index, Type type) {
    program_.widest = std::max<std::int64_t>(program_.widest, size_of(type));
    return {type, index, std::nullopt, type == Type::boolean};
  }

  Term scalar(int index, Type type) {
    return {type, program_.scalars.emplace_back(LoopProgram::Scalar{type, index, new_slot(type)}).slot};
  }

  Term cast(Term a, Type to) {
    if (a.uniform) return {to, 0, expr::convert(a.type, to, *a.uniform)};
    if (a.type == to) return a;
    if (a.type == Type::boolean) a = {Type::uint8, slot_of(a)};
    if (to == Type::boolean && is_integer(a.type) && size_of(a.type) == 1)
      return {to, a.slot, std::nullopt, true};
    if (is_integer(a.type) && is_integer(to) && size_of(a.type) == size_of(to)) return {to, a.slot};
    if (to == Type::boolean && is_minifloat(a.type)) a = cast(a, Type::float32);
    if (to == Type::boolean) return operate(Op::not_equal, to, std::array{a, Term{a.type, 0, Value{}}});
    // Going by way of a float that holds every value still rounds only once.
    for (Type const way : {Type::float32, Type::float64}) {
      if (size_of(a.type) < size_of(way) && !cast_loop(a.type, to) && cast_loop(a.type, way) &&
          (cast_loop(way, to) || (is_half(a.type) && size_of(to) >= 8)))
        return cast(cast(a, way), to);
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
      return step({Op::bit_xor, type, type}, std::array{arguments[0], Term{type, 0, math::pack(true)}});
    }
    if (op == Op::abs && is_complex(type) && arithmetic_loop({Op::hypot, result, result})) {
      return step({Op::hypot, result, result}, std::array{step({Op::real, type, result}, arguments),
                                                          step({Op::imag, type, result}, arguments)});
    }
    // Few functions have loops of their own for 16-bit floats, which are computed as floats anyway.
    if (is_half(type) && op != Op::nextafter && !arithmetic_loop({op, type, result}) &&
        arithmetic_loop({op, Type::float32, Type::float32}) && cast_loop(type, Type::float32)) {
      std::vector<Term> widened;
      for (Term const& term : arguments) widened.push_back(cast(term, Type::float32));
      return cast(operate(op, Type::float32, widened), result);
    }
    bool const unchanged = ((op == Op::floor || op == Op::ceil || op == Op::trunc) && !is_inexact(type)) ||
                           ((op == Op::real || op == Op::conj) && !is_complex(type)) ||
                           (op == Op::abs && !is_inexact(type) && !is_signed(type));
    return unchanged ? arguments[0] : step({op, type, result}, arguments);
  }

  LoopProgram finish(Term const& result) {
    program_.result = slot_of(result);
    program_.result_size = size_of(result.type);
    share_registers();
    find_chains(program_);
    return std::move(program_);
  }

  Term view(Term const& a, Type as) { return a.uniform ? Term{as, 0, a.uniform} : Term{as, slot_of(a)}; }

 private:
  int new_slot(Type type) {
    program_.widest = std::max<std::int64_t>(program_.widest, size_of(type));
    return slots_++;
  }

  int slot_of(Term const& term) {
    if (term.is_raw) {
      Signature const test{Op::not_equal, Type::uint8, Type::boolean};
      int const zero = slot_of({Type::uint8, 0, Value{}});
      return program_.steps
          .emplace_back(
              LoopProgram::Step{test, fastest_loop(test), new_slot(term.type), {term.slot, zero, term.slot}})
          .to;
    }
    if (!term.uniform) return term.slot;
    int const size = size_of(term.type);
    for (auto const& [value, known_size, slot] : program_.constants) {
      if (known_size == size && std::ranges::equal(value.unit, term.uniform->unit)) return slot;
    }
    program_.constants.push_back({*term.uniform, size, new_slot(term.type)});
    return program_.constants.back().slot;
  }

  Term step(Signature signature, std::span<Term const> arguments) {
    std::array<int, 3> slots{};
    Op const op = signature.op;
    bool const is_logical =
        (op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor) && arithmetic_loop(signature);
    for (std::size_t index = 0; index < slots.size(); ++index) {
      bool const takes_any_byte = is_logical || (op == Op::where && index == 0);
      slots[index] = index >= arguments.size()                   ? slots[0]
                     : arguments[index].is_raw && takes_any_byte ? arguments[index].slot
                                                                 : slot_of(arguments[index]);
    }
    if (arguments.size() == 2 && is_integer(signature.argument) &&
        (arguments[1].uniform ||
         std::ranges::count(program_.scalars, slots[1], &LoopProgram::Scalar::slot) != 0))
      slots[2] = slots[1];  // See `says_one_number`.
    program_.steps.push_back({signature, fastest_loop(signature), new_slot(signature.result), slots});
    return {signature.result, program_.steps.back().to};
  }

  /// Going backwards, a value takes a register at its last use and gives it up at the step that makes it.
  void share_registers() {
    constexpr int unassigned = -1;
    std::vector<int> assigned(slots_, unassigned);
    std::vector<int> spare;
    auto const assign = [&](int& slot) {
      if (slot < LoopProgram::first_register) return;
      if (assigned[slot] == unassigned && spare.empty()) {
        assigned[slot] = LoopProgram::first_register + program_.registers++;
      } else if (assigned[slot] == unassigned) {
        assigned[slot] = spare.back();
        spare.pop_back();
      }
      slot = assigned[slot];
    };
    for (LoopProgram::Constant& constant : program_.constants) assign(constant.slot);
    for (LoopProgram::Scalar& given : program_.scalars) assign(given.slot);
    assign(program_.result);
    for (std::size_t at = program_.steps.size(); at-- > 0;) {
      LoopProgram::Step& step = program_.steps[at];
      assign(step.to);
      for (int& argument : step.arguments) assign(argument);
      spare.push_back(step.to);
    }
  }

  LoopProgram program_;
  int slots_ = LoopProgram::first_register;
};

}  // namespace

LoopProgram compile(std::span<expr::Instruction const> instructions) {
  using Term = LoopProgramBuilder::Term;
  LoopProgramBuilder builder(instructions.size());
  std::vector<Term> terms;
  terms.reserve(instructions.size());
  for (auto const& [op, type, argument, index, constant] : instructions) {
    if (op == Op::input) {
      terms.push_back(builder.input(index, type));
    } else if (op == Op::scalar) {
      terms.push_back(builder.scalar(index, type));
    } else if (op == Op::constant) {
      terms.push_back({type, 0, expr::convert(type, type, constant)});
    } else if (op == Op::view) {
      terms.push_back(builder.view(terms[argument[0]], type));
    } else if (op == Op::cast) {
      terms.push_back(builder.cast(terms[argument[0]], type));
    } else {
      std::array<Term, 3> arguments{};
      for (std::size_t at = 0; at < arguments.size(); ++at)
        arguments[at] = terms[argument[std::cmp_less(at, arity(op)) ? at : 0]];
      terms.push_back(builder.operate(op, type, std::span(arguments).first(arity(op))));
    }
  }
  return builder.finish(terms.back());
}

namespace {

using Action = Link::Action;
using Steps = std::span<LoopProgram::Step const>;

bool reads(LoopProgram::Step const& step, int slot) { return std::ranges::count(step.arguments, slot) > 0; }

/// Whether a step reads what is in `slot` now.
bool is_needed(int slot, Steps later) {
  auto const next =
      std::ranges::find_if(later, [&](auto const& step) { return reads(step, slot) || step.to == slot; });
  return next != later.end() && reads(*next, slot);
}

/// The link that does what `step` does, if the value so far is that of `slot`.
std::optional<Link> link_for(LoopProgram::Step const& step, int slot) {
  auto const [op, argument, result] = step.signature;
  if (argument != Type::float32 || !reads(step, slot)) return std::nullopt;
  if (op == Op::cast && chain_can_store(result)) return Link{Action::store, result, step.to};
  bool const on_left = step.arguments[0] == slot;
  int const other = step.arguments[on_left ? 1 : 0];
  auto const link = [&](Action action) { return Link{action, Type::float32, other}; };
  if (other == slot) return op == Op::multiply ? std::optional(link(Action::square)) : std::nullopt;
  if (op == Op::add) return link(Action::add);
  if (op == Op::multiply) return link(Action::multiply);
  if (op == Op::subtract) return link(on_left ? Action::subtract : Action::subtract_from);
  if (op == Op::divide) return link(on_left ? Action::divide : Action::divide_into);
  return std::nullopt;
}

/// The longest that begins with the first of `steps`, or none if it is too short to gain anything.
LoopProgram::Chain chain_from(Steps steps) {
  constexpr std::size_t fewest_steps = 3;
  Signature const first = steps[0].signature;
  if (steps.size() < fewest_steps || !chain_can_load(first.argument)) return {};
  int const source = steps[0].arguments[0];
  bool const widens = first.op == Op::cast && first.result == Type::float32;
  LoopProgram::Chain chain{.links = {{Action::load, first.argument, source}}, .steps = widens ? 1U : 0U};

  int slot = widens ? steps[0].to : source;
  for (; chain.steps < steps.size() && chain.links.back().action != Action::store; ++chain.steps) {
    LoopProgram::Step const& step = steps[chain.steps];
    std::optional<Link> const link = link_for(step, slot);
    if (!link || (chain.steps > 0 && is_needed(slot, steps.subspan(chain.steps + 1)))) break;
    chain.links.push_back(*link);
    slot = step.to;
  }
  // Wider results in the source's own register would overtake the loads.
  if (chain.steps < fewest_steps || (widens && slot == source)) return {};
  if (chain.links.back().action != Action::store) chain.links.push_back({Action::store, Type::float32, slot});
  return chain;
}

}  // namespace

void find_chains(LoopProgram& program) {
  program.run_chain = chain_loop();
  if (program.run_chain == nullptr) return;
  for (std::size_t at = 0; at < program.steps.size();
       at += std::max<std::size_t>(1, program.steps[at].chain.steps)) {
    program.steps[at].chain = chain_from(Steps(program.steps).subspan(at));
  }
}

}  // namespace transom::cpu
