// Two steps become one if they read the same elements of an array, and can do so in the same order.
#include <algorithm>
#include <functional>

#include "core/loop_nest.hpp"
#include "core/permutation.hpp"
#include "expr/lower/steps.hpp"

namespace transom::expr {
namespace {

/// Steps that belong together are near each other.
constexpr std::ptrdiff_t reach = 64;

template <class StepType, class Visit>
void for_each_array(StepType& step, Visit const& visit) {
  for (auto& input : step.inputs) visit(input);
  for (auto& result : step.results) visit(result.target);
}

void insert_at(Dims& dims, std::size_t axis, std::int64_t value) {
  dims.push_back(value);
  std::rotate(dims.begin() + axis, dims.end() - 1, dims.end());
}

/// Makes the axes those of a loop nest that follows one input: innermost first, forwards, and merged.
void follow(Step& step, std::size_t lead) {
  Dims const given = step.inputs[lead].strides;
  Dims const order = axes_by_stride({.data = nullptr, .element_size = 0, .strides = given});
  for_each_array(step, [&](Strided& array) {
    for (std::size_t axis = 0; axis < given.size(); ++axis) {
      if (given[axis] >= 0) continue;
      array.offset += (array.shape[axis] - 1) * array.strides[axis];
      array.strides[axis] *= -1;
    }
    array.shape = permuted(array.shape, order);
    array.strides = permuted(array.strides, order);
  });
  for (std::size_t outer = order.size(); outer-- > 1;) {
    bool continues = true;
    for_each_array(step, [&](Strided const& array) {
      continues &= array.strides[outer] == array.strides[outer - 1] * array.shape[outer - 1];
    });
    if (!continues) continue;
    for_each_array(step, [&](Strided& array) {
      array.shape[outer - 1] *= array.shape[outer];
      for (Dims* const dims : {&array.shape, &array.strides}) {
        std::rotate(dims->begin() + outer, dims->begin() + outer + 1, dims->end());
        *dims = Dims(dims->begin(), dims->end() - 1);
      }
    });
  }
}

/// Splits axes until both have the same shape, if that can be done.
bool align(Step& a, Step& b) {
  for (std::size_t axis = 0; axis < a.shape().size(); ++axis) {
    std::int64_t const shorter = std::min(a.shape()[axis], b.shape()[axis]);
    Step& longer = a.shape()[axis] > shorter ? a : b;
    if (longer.shape()[axis] == shorter) continue;
    if (longer.shape()[axis] % shorter != 0) return false;
    for_each_array(longer, [&](Strided& array) {
      insert_at(array.shape, axis + 1, array.shape[axis] / shorter);
      insert_at(array.strides, axis + 1, array.strides[axis] * shorter);
      array.shape[axis] = shorter;
    });
  }
  return true;
}

void append(Step& step, Step const& more) {
  std::vector<int> values;
  for (Instruction instruction : more.program.instructions) {
    for (int& argument : std::span(instruction.arguments).first(math::arity(instruction.op)))
      argument = values[argument];
    values.push_back(instruction.op == Op::input ? step.load(more.inputs[instruction.index])
                                                 : step.compute(instruction));
  }
  for (Step::Result const& result : more.results)
    step.results.push_back({values[result.value], result.target, result.reduction});
  std::ranges::stable_partition(step.results,
                                [](Step::Result const& result) { return result.reduction.has_value(); });
}

bool is_within_limits(Step const& step) {
  auto const in_elements = [](Strided const& array) {
    Dims strides = array.strides;
    for (std::int64_t& stride : strides) stride /= static_cast<std::int64_t>(array.dtype.size());
    return strides;
  };
  int reductions = 0;
  for (Step::Result const& result : step.results) {
    if (!result.reduction) continue;
    if (in_elements(result.target) != in_elements(step.results[0].target)) return false;
    ++reductions;
  }
  return reductions <= max_step_reductions &&
         std::ssize(step.inputs) + std::ssize(step.results) - reductions <= max_step_inputs &&
         std::ranges::count(step.program.instructions, Op::scalar, &Instruction::op) <= max_step_scalars;
}

bool can_fuse(Step const& step) {
  bool can =
      step.kind == Step::Kind::program && !step.shape().empty() && std::ranges::count(step.shape(), 1) == 0;
  for_each_array(step,
                 [&](Strided const& array) { can = can && to_type(array.dtype) && array.is_aligned(); });
  return can;
}

/// The lowest byte of an input that a step reads all along its axes.
std::optional<std::int64_t> start_of_walk(Strided const& input) {
  if (std::ranges::count(input.strides, 0) != 0) return std::nullopt;
  return input.offset +
         byte_range(input.shape, {.data = nullptr, .element_size = 0, .strides = input.strides}).begin;
}

std::optional<Step> fused(Step const& first, Step const& second) {
  if (size_of(first.shape()) != size_of(second.shape()) || !can_fuse(first) || !can_fuse(second))
    return std::nullopt;
  for (std::size_t i = 0; i < first.inputs.size(); ++i) {
    std::optional<std::int64_t> const start = start_of_walk(first.inputs[i]);
    for (std::size_t j = 0; start && j < second.inputs.size(); ++j) {
      if (first.inputs[i].temporary != second.inputs[j].temporary || start != start_of_walk(second.inputs[j]))
        continue;
      Step a = first;
      Step b = second;
      follow(a, i);
      follow(b, j);
      if (!align(a, b) || a.inputs[i] != b.inputs[j]) continue;
      append(a, b);
      if (is_within_limits(a)) return a;
    }
  }
  return std::nullopt;
}

/// Pieces write apart, so two that write one temporary can come in any order, but for a fill.
bool must_precede(Step const& earlier, Step const& later) {
  return std::ranges::any_of(earlier.results, [&](Step::Result const& result) {
    int const written = result.target.temporary;
    auto const writes_it = [&](Step::Result const& other) { return other.target.temporary == written; };
    return written != Strided::given &&
           (std::ranges::count(later.inputs, written, &Strided::temporary) != 0 ||
            (earlier.inputs.empty() && std::ranges::any_of(later.results, writes_it)));
  });
}

}  // namespace

void fuse(std::vector<Step>& steps) {
  std::vector<Step> done;
  for (Step& step : steps) {
    done.push_back(std::move(step));
    // The newest moves up to a partner, or else takes that down to itself and looks on.
    for (std::ptrdiff_t back = 2; back <= std::min(reach, std::ssize(done)); ++back) {
      auto const partner = done.end() - back;
      Step& newest = done.back();
      std::span const between(partner + 1, done.end() - 1);
      if (must_precede(*partner, newest)) continue;
      std::optional<Step> both = fused(*partner, newest);
      if (!both) continue;
      if (std::ranges::none_of(between, [&](Step const& other) { return must_precede(*partner, other); })) {
        newest = std::move(*both);
        done.erase(partner);
        back = 1;
      } else if (std::ranges::none_of(between,
                                      [&](Step const& other) { return must_precede(other, newest); })) {
        *partner = std::move(*both);
        done.pop_back();
        break;
      }
    }
  }
  steps = std::move(done);
}

}  // namespace transom::expr
