#include "expr/ir/scalars.hpp"

namespace transom::expr {

int ScalarProgram::add_number(NumberRule rule) {
  number_rules_.push_back(std::move(rule));
  return static_cast<int>(operands_ + number_rules_.size()) - 1;
}

int ScalarProgram::add_value(ValueRule rule) {
  value_rules_.push_back(std::move(rule));
  return static_cast<int>(value_rules_.size()) - 1;
}

bool ScalarProgram::run(std::span<Number> numbers, std::span<math::Value> values) const {
  for (std::size_t at = 0; at < number_rules_.size(); ++at) {
    std::optional<Number> const number = number_rules_[at](numbers);
    if (!number) return false;
    std::construct_at(&numbers[operands_ + at], *number);
  }
  for (std::size_t at = 0; at < value_rules_.size(); ++at) {
    std::optional<math::Value> const value = value_rules_[at](numbers, values);
    if (!value) return false;
    values[at] = *value;
  }
  return true;
}

}  // namespace transom::expr
