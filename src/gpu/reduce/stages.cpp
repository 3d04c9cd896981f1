#include "gpu/reduce/stages.hpp"

#include <algorithm>
#include <utility>

namespace transom::gpu {
namespace {

using namespace kernels;
using expr::Fusion;
using expr::Instruction;

/// Narrow numbers are also compared in 32 bits, which saves cutting each result down again. The accumulator
/// takes at least so many `terms`.
KernelProgram::Total total_of(Fusion const& step, Fusion::Result const& result, std::int64_t terms) {
  Type const type = step.program.instructions[result.value].type;
  bool const is_narrow = terms_in_32_bits(step, result) >= terms || (!is_inexact(type) && size_of(type) < 4);
  Type const accumulator = is_half(type) ? Type::float32 : is_narrow ? Type::int32 : type;
  return {result.reduction.value(), type, accumulator, result.output_type};
}

/// What an instruction's value depends on.
struct Dependence {
  int stages = 0;          ///< That must have ended.
  AxisSet constant_along;  ///< The axes along which it does not change.
  AxisSet reduced;         ///< By any of the totals.
  AxisSet reduced_by_all = ~AxisSet();

  [[nodiscard]] bool is_per_span() const {
    return reduced == reduced_by_all && (reduced & ~constant_along).none();
  }
};

class Division {
 public:
  explicit Division(Fusion const& step) : step_(step), for_words_(step.program), for_spans_(step.program) {}

  std::optional<Stages> run() && {
    for (Fusion::Result const& result : totals_of(step_))
      found_.body.totals.push_back(total_of(step_, result, 1));
    found_.exchange_of_total.resize(step_.inner.size());
    for (Instruction const& instruction : step_.program.instructions)
      dependences_.push_back(dependence_of(instruction));
    if (found_.exchanges.size() > max_exchanges || !place_results()) return std::nullopt;
    cut_off_broadcasts();
    if (found_.broadcasts.size() > max_broadcasts) return std::nullopt;

    unsigned by_words = 0;
    for (auto const& [number, results] : wanted_) {
      bool const is_for_spans = number >= span_routine(0);
      Routine const& routine =
          found_.body.routines[number] = {is_for_spans ? for_spans_ : for_words_, results};
      for (Instruction const& instruction : routine.program.instructions) {
        if (instruction.op == Op::input && instruction.index < first_from_chain)
          (is_for_spans ? found_.exchanges[number - span_routine(0)].operands : by_words) |=
              2U << instruction.index;
      }
    }
    found_.span_wide = found_.exchanged() & ~by_words;
    measure();
    found_.keeping = keeping();
    return std::move(found_);
  }

 private:
  Dependence dependence_of(Instruction const& instruction) {
    Dependence all{.constant_along = ~AxisSet(), .reduced = {}};
    for (int const argument : std::span(instruction.arguments).first(arity(instruction.op))) {
      Dependence const& one = dependences_[argument];
      all = {std::max(all.stages, one.stages), all.constant_along & one.constant_along,
             all.reduced | one.reduced, all.reduced_by_all & one.reduced_by_all};
    }
    if (instruction.op != Op::input) return all;
    if (instruction.index < expr::first_inner)
      return {.constant_along = repeating_axes(step_.nest.input(instruction.index).strides), .reduced = {}};

    int const which = instruction.index - expr::first_inner;
    AxisSet const reduced = repeating_axes(step_.inner[which].target.strides);
    int const stage = dependences_[step_.inner[which].value].stages;
    found_.count = std::max(found_.count, stage + 1);
    found_.exchange_of_total[which] = exchange_for(stage, reduced);
    for_spans_.instructions[dependences_.size()].index = first_from_chain + which;
    return {stage + 1, reduced, reduced, reduced};
  }

  void measure() {
    std::vector<int> values;
    for (auto const& [number, results] : wanted_) {
      if (number >= span_routine(0)) continue;
      for (auto const& [place, value] : results) values.push_back(value);
      found_.repeated_size += code_size(found_.body.routines.at(number).program);
    }
    found_.size = code_size(expr::subprogram(for_words_, values));
    found_.repeated_size -= found_.size;
  }

  [[nodiscard]] int routine_of(int stage) const {
    return stage == found_.count ? last_routine : stage_routine(stage);
  }

  /// A word keeps each value that one stage computes first, and that a later one uses directly.
  std::optional<Stages::Keeping> keeping() {
    std::vector<Instruction> const& all = for_words_.instructions;
    struct Uses {
      int first = max_exchanges + 1;
      int last = 0;
      void add(int stage) { *this = {std::min(first, stage), std::max(last, stage)}; }
    };
    std::vector<Uses> uses(all.size());
    for (int stage = 0; stage <= found_.count; ++stage) {
      for (auto const& [place, value] : wanted_.at(routine_of(stage))) uses[value].add(stage);
    }
    std::vector<int> kept;
    for (int at = static_cast<int>(all.size()) - 1; at >= 0; --at) {
      auto const [first, last] = uses[at];
      if (first > found_.count || arity(all[at].op) == 0) continue;
      // What many words share is computed once for them all anyway.
      bool const is_kept =
          last > first && at < std::ssize(dependences_) && dependences_[at].constant_along.none();
      if (is_kept) kept.push_back(at);
      for (int const argument : std::span(all[at].arguments).first(arity(all[at].op))) {
        uses[argument].add(first);
        uses[argument].add(is_kept ? first : last);
      }
    }
    if (kept.empty() || kept.size() > max_kept) return std::nullopt;

    Stages::Keeping found;
    expr::Program program = for_words_;
    for (int const value : kept) found.stages.push_back(uses[value].first);
    for (int stage = 0; stage <= found_.count; ++stage) {
      std::map<int, int> results = wanted_.at(routine_of(stage));
      expr::Program later = program;
      int registers = 0;
      for (int which = 0; which < std::ssize(kept); ++which) {
        Type const type = all[kept[which]].type;
        auto const [first, last] = uses[kept[which]];
        registers += first <= stage && stage < last ? divide_up(size_of(type), 4) : 0;
        if (first != stage) continue;
        results[max_totals + which] = kept[which];
        later.instructions[kept[which]] = {.op = Op::input, .type = type, .index = first_kept + which};
      }
      found.registers = std::max(found.registers, registers);
      found.routines[routine_of(stage)] = {std::exchange(program, later), results};
    }
    return found;
  }

  int exchange_for(int stage, AxisSet const& reduced) {
    std::vector<Stages::Exchange>& all = found_.exchanges;
    auto const at =
        std::ranges::find_if(
            all, [&](Stages::Exchange const& one) { return one.stage == stage && one.reduced == reduced; }) -
        all.begin();
    if (at == std::ssize(all)) all.push_back({stage, reduced});
    return static_cast<int>(at);
  }

  /// Of a value that is computed once for each span.
  int exchange_of(int value) {
    return exchange_for(dependences_[value].stages - 1, dependences_[value].reduced);
  }

  /// A term, in the type of its accumulator.
  int converted(int value, KernelProgram::Total const& total) {
    if (total.term == total.accumulator) return value;
    for_words_.instructions.push_back({.op = Op::cast, .type = total.accumulator, .arguments = {value}});
    return static_cast<int>(for_words_.instructions.size()) - 1;
  }

  /// Says which routine gives each term and each store.
  bool place_results() {
    std::vector<KernelProgram::Total>& totals = found_.body.totals;
    auto const outer = static_cast<int>(totals.size());
    wanted_[last_routine];
    for (int which = 0; which < outer; ++which)
      wanted_[last_routine][which] = converted(step_.results[which].value, totals[which]);
    for (int which = 0; Fusion::Result const& total : step_.inner) {
      std::int64_t terms = 1;
      for (std::size_t axis = 0; axis < step_.nest.rank(); ++axis)
        terms *= total.target.strides[axis] == 0 ? step_.nest.extents[axis] : 1;
      totals.push_back(total_of(step_, total, terms));
      wanted_[span_routine(found_.exchange_of_total[which])];
      wanted_[stage_routine(dependences_[total.value].stages)][outer + which++] =
          converted(total.value, totals.back());
    }
    for (Fusion::Result const& result : std::span(step_.results).subspan(outer)) {
      auto const which = static_cast<int>(found_.body.stores.size());
      found_.body.stores.push_back(result.output_type);
      AxisSet const repeating = repeating_axes(result.target.strides);
      if (repeating.none()) {
        wanted_[last_routine][outer + which] = result.value;
        continue;
      }
      if (!dependences_[result.value].is_per_span() || dependences_[result.value].reduced != repeating)
        return false;
      int const exchange = exchange_of(result.value);
      wanted_[span_routine(exchange)][max_broadcasts + which] = result.value;
      found_.exchanges[exchange].operands |= 1U << (step_.nest.operands.size() + which);
    }
    return true;
  }

  /// Where a word's routine needs what is the same for its whole span, it takes that as an argument.
  void cut_off_broadcasts() {
    std::vector<bool> is_needed(for_words_.instructions.size());
    for (auto const& [number, results] : wanted_) {
      for (auto const& [place, value] : results)
        is_needed[value] = is_needed[value] || number < span_routine(0);
    }
    for (int at = static_cast<int>(is_needed.size()) - 1; at >= 0; --at) {
      if (!is_needed[at]) continue;
      Instruction& instruction = for_words_.instructions[at];
      if (at < std::ssize(dependences_) && dependences_[at].is_per_span()) {
        auto const which = static_cast<int>(found_.broadcasts.size());
        found_.broadcasts.push_back({exchange_of(at), instruction.type});
        wanted_[span_routine(exchange_of(at))][which] = at;
        instruction = {.op = Op::input, .type = instruction.type, .index = first_from_chain + which};
      }
      for (int const argument : std::span(instruction.arguments).first(arity(instruction.op)))
        is_needed[argument] = true;
    }
  }

  Fusion const& step_;
  expr::Program for_words_;
  expr::Program for_spans_;
  std::vector<Dependence> dependences_;
  std::map<int, std::map<int, int>> wanted_;  ///< The results of each routine.
  Stages found_;
};

}  // namespace

AxisSet Stages::reduced() const {
  AxisSet axes;
  for (Exchange const& exchange : exchanges) axes |= exchange.reduced;
  return axes;
}

unsigned Stages::exchanged() const {
  unsigned operands = 0;
  for (Exchange const& exchange : exchanges) operands |= exchange.operands;
  return operands;
}

std::optional<Stages> stages_of(Fusion const& step) { return Division(step).run(); }

std::int64_t terms_in_32_bits(Fusion const& step, Fusion::Result const& result) {
  Instruction const& last = step.program.instructions[result.value];
  if (result.reduction != Reduce::sum || last.op != Op::cast || is_inexact(last.type)) return 0;
  Type const term = step.program.argument_type(last);
  return !is_inexact(term) && size_of(term) <= 2 ? std::int64_t{1} << (31 - 8 * size_of(term)) : 0;
}

std::span<Fusion::Result const> totals_of(Fusion const& step) {
  return {step.results.begin(),
          std::ranges::find_if(step.results, [](auto const& result) { return !result.reduction; })};
}

}  // namespace transom::gpu
