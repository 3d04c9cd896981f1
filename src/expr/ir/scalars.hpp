// The arithmetic on an expression's scalar operands. The host does it before each run, so that a new value
// needs no new plan.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "expr/parse/number.hpp"

namespace transom::expr {

/// It works on Python numbers first, and then on the typed values that steps take as their scalars. A rule
/// gives nothing if these operands would have been typed in another way, or refused.
class ScalarProgram {
 public:
  using Numbers = std::span<Number const>;
  using Values = std::span<math::Value const>;
  using NumberRule = std::function<std::optional<Number>(Numbers earlier)>;
  using ValueRule = std::function<std::optional<math::Value>(Numbers numbers, Values earlier)>;

  /// The first numbers are the operands, in the order of their names.
  explicit ScalarProgram(std::size_t operands = 0) : operands_(operands) {}

  /// Each returns the index of what the rule gives.
  int add_number(NumberRule rule);
  int add_value(ValueRule rule);

  [[nodiscard]] bool empty() const { return number_rules_.empty() && value_rules_.empty(); }

  [[nodiscard]] std::size_t number_count() const { return operands_ + number_rules_.size(); }
  [[nodiscard]] std::size_t value_count() const { return value_rules_.size(); }

  /// Fills in both, but for the operands' own numbers, which for an array can be any. False if a rule gives
  /// nothing.
  [[nodiscard]] bool run(std::span<Number> numbers, std::span<math::Value> values) const;

 private:
  std::size_t operands_;
  std::vector<NumberRule> number_rules_;
  std::vector<ValueRule> value_rules_;
};

}  // namespace transom::expr
