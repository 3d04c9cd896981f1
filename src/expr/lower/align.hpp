// Renames the axes of steps, so that two can share a loop nest. No step changes what it computes.
#pragma once

#include "expr/lower/steps.hpp"

namespace transom::expr {

template <class StepType, class Visit>
void for_each_array(StepType& step, Visit const& visit) {
  for (auto& input : step.inputs) visit(input);
  for (auto& result : step.results) visit(result.target);
  for (auto& total : step.inner) visit(total.target);
}

/// Makes the axes those of a loop nest that follows one of the step's arrays: innermost first, forwards, and
/// merged. Those along which that array repeats come last.
void follow(Step& step, Strided const& lead);

/// Splits axes until two steps of one size have the same shape, if that can be done.
[[nodiscard]] bool align(Step& a, Step& b);

/// Adds a last axis, along which every array repeats.
void repeat(Step& step, std::int64_t times);

}  // namespace transom::expr
