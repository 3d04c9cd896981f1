#include "expr/ir/program.hpp"

namespace transom::expr {

Program subprogram(Program const& program, std::span<int> values) {
  std::vector<Instruction> const& all = program.instructions;
  std::vector<bool> is_needed(all.size());
  for (int const value : values) is_needed[value] = true;
  for (std::size_t at = all.size(); at-- > 0;) {
    for (int place = 0; is_needed[at] && place < math::arity(all[at].op); ++place)
      is_needed[all[at].arguments[place]] = true;
  }
  Program part;
  std::vector<int> numbers(all.size());
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (!is_needed[at]) continue;
    numbers[at] = static_cast<int>(part.instructions.size());
    Instruction& instruction = part.instructions.emplace_back(all[at]);
    for (int& argument : std::span(instruction.arguments).first(math::arity(instruction.op)))
      argument = numbers[argument];
  }
  for (int& value : values) value = numbers[value];
  return part;
}

}  // namespace transom::expr
