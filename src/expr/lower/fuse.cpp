// Two steps become one if they read the same elements of an array, and can do so in the same order. If the
// second also reads a reduction of the first, just where that puts it, the reduction becomes an inner one. A
// small step that only works on such reductions, as on the scales of blocks, then joins too.
#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "core/loop_nest.hpp"
#include "expr/lower/align.hpp"
#include "expr/lower/vectors.hpp"

namespace transom::expr {
namespace {

/// Steps that belong together are near each other.
constexpr std::ptrdiff_t reach = 64;

int read_inner(Step& step, std::size_t which) {
  return step.compute({.op = Op::input,
                       .type = to_type(step.inner[which].target.dtype).value(),
                       .index = first_inner + static_cast<int>(which)});
}

/// Makes one of the step's reductions an inner one, which is then stored like any other value.
void bring_inside(Step& step, Step::Result& result) {
  step.inner.push_back(result);
  result = {read_inner(step, step.inner.size() - 1), result.target};
}

/// Loads an array, unless the step makes it.
int read(Step& step, Strided const& array) {
  if (array.temporary == Strided::given) return step.load(array);
  auto const result = std::ranges::find(step.results, array, &Step::Result::target);
  if (result != step.results.end() && result->reduction) bring_inside(step, *result);
  auto const total = std::ranges::find(step.inner, array, &Step::Result::target);
  return total == step.inner.end() ? step.load(array) : read_inner(step, total - step.inner.begin());
}

void append(Step& step, Step const& more) {
  std::vector<std::size_t> arrived;  // Where the inner reductions of `more` now are.
  std::vector<int> const values = step.replay(more.program, [&](Instruction const& input) {
    if (input.index < first_inner) return read(step, more.inputs[input.index]);
    arrived.push_back(step.inner.size());
    step.inner.push_back(more.inner[input.index - first_inner]);
    return read_inner(step, arrived.back());
  });
  for (std::size_t const which : arrived) step.inner[which].value = values[step.inner[which].value];
  for (Step::Result const& result : more.results)
    step.results.push_back({values[result.value], result.target, result.reduction});
  // A span that is held anyway needs no partial results.
  for (Step::Result& result : step.results) {
    auto const is_alike = [&](Step::Result const& total) {
      return repeating_axes(total.target.strides) == repeating_axes(result.target.strides);
    };
    if (result.reduction && std::ranges::any_of(step.inner, is_alike)) bring_inside(step, result);
  }
  std::ranges::stable_partition(step.results,
                                [](Step::Result const& result) { return result.reduction.has_value(); });
}

bool can_fuse(Step const& step) {
  bool can = step.kind == Step::Kind::program && std::ranges::count(step.shape(), 1) == 0;
  for_each_array(step,
                 [&](Strided const& array) { can = can && to_type(array.dtype) && array.is_aligned(); });
  return can;
}

/// The lowest byte of an input that a step reads all along its axes.
std::optional<std::int64_t> start_of_walk(Strided const& input) {
  if (input.shape.empty() || repeating_axes(input.strides).any()) return std::nullopt;
  return input.offset +
         byte_range(input.shape, {.data = nullptr, .element_size = 0, .strides = input.strides}).begin;
}

bool reads(Step const& step, int temporary) {
  return temporary != Strided::given && std::ranges::count(step.inputs, temporary, &Strided::temporary) != 0;
}

/// Pieces write apart, so two that write one temporary can come in any order, but for a fill.
bool must_follow_fill(Step const& earlier, Step const& later) {
  return earlier.inputs.empty() && std::ranges::any_of(earlier.results, [&](Step::Result const& result) {
           return result.target.temporary != Strided::given &&
                  std::ranges::any_of(later.results, [&](Step::Result const& other) {
                    return other.target.temporary == result.target.temporary;
                  });
         });
}

bool feeds(Step const& earlier, Step const& later) {
  return std::ranges::any_of(
      earlier.results, [&](Step::Result const& result) { return reads(later, result.target.temporary); });
}

bool must_precede(Step const& earlier, Step const& later) {
  return feeds(earlier, later) || must_follow_fill(earlier, later);
}

class Fuser {
 public:
  Fuser(Steps& plan, std::function<bool(Step const&)> const& holds_spans)
      : plan_(plan), holds_spans_(holds_spans) {
    for (Step const& step : plan.steps) {
      count_reads(step, 1);
      for (Step::Result const& result : step.results) {
        if (result.reduction) totals_.insert(result.target.temporary);
      }
      for (Step::Result const& total : step.inner) totals_.insert(total.target.temporary);
      totals_.erase(Strided::given);
    }
  }

  /// The newest step moves up to a partner, or else takes that down to itself and looks on.
  void add(Step step) {
    done.push_back(std::move(step));
    for (std::ptrdiff_t back = 2; back <= std::min(reach, std::ssize(done)); ++back) {
      auto const partner = done.end() - back;
      Step& newest = done.back();
      std::span const between(partner + 1, done.end() - 1);
      std::optional<Step> both = fused(*partner, newest);
      if (!both) continue;
      bool const sinks =
          std::ranges::none_of(between, [&](Step const& other) { return must_precede(*partner, other); });
      if (!sinks &&
          std::ranges::any_of(between, [&](Step const& other) { return must_precede(other, newest); }))
        continue;
      count_reads(*partner, -1);
      count_reads(newest, -1);
      count_reads(*both, 1);
      if (!sinks) {
        *partner = std::move(*both);
        done.pop_back();
        return;
      }
      newest = std::move(*both);
      done.erase(partner);
      back = 1;
    }
  }

  std::vector<Step> done;

 private:
  void count_reads(Step const& step, int change) {
    for (Strided const& input : step.inputs) reads_[input.temporary] += change;
  }

  std::optional<Step> fused(Step const& first, Step const& second) {
    if (!can_fuse(first) || !can_fuse(second)) return std::nullopt;
    std::int64_t const size = size_of(second.shape());
    if (size_of(first.shape()) == size) return with_like_step(first, second);
    for (int const count : {2, 4}) {
      std::optional<Step> const joined = size_of(first.shape()) == count * size && feeds(first, second)
                                             ? with_terms_joined(first, count)
                                             : std::nullopt;
      if (joined) return with_like_step(*joined, second);
    }
    return with_small_step(first, second);
  }

  std::optional<Step> with_like_step(Step const& first, Step const& second) {
    for (std::size_t i = 0; i < first.inputs.size(); ++i) {
      std::optional<std::int64_t> const start = start_of_walk(first.inputs[i]);
      for (std::size_t j = 0; start && j < second.inputs.size(); ++j) {
        if (first.inputs[i].temporary != second.inputs[j].temporary ||
            start != start_of_walk(second.inputs[j]))
          continue;
        Step a = first;
        Step b = second;
        follow(a, a.inputs[i]);
        follow(b, b.inputs[j]);
        if (align(a, b) && a.inputs[i] == b.inputs[j] && join(a, b, i)) return a;
      }
    }
    return std::nullopt;
  }

  /// The small one has an element for each result of an inner reduction, and is repeated over its span.
  std::optional<Step> with_small_step(Step const& large, Step const& small) {
    std::int64_t const span = size_of(large.shape()) / size_of(small.shape());
    if (!small.inner.empty() || small.results[0].reduction ||
        span * size_of(small.shape()) != size_of(large.shape()))
      return std::nullopt;
    auto const is_walked = [](Strided const& input) { return start_of_walk(input).has_value(); };
    auto const lead = std::ranges::find_if(large.inputs, is_walked);
    for (std::size_t i = 0; i < large.inner.size() && lead != large.inputs.end(); ++i) {
      for (std::size_t j = 0; j < small.inputs.size(); ++j) {
        if (small.inputs[j].temporary == Strided::given ||
            small.inputs[j].temporary != large.inner[i].target.temporary)
          continue;
        Step a = large;
        Step b = small;
        follow(a, a.inner[i].target);
        follow(b, b.inputs[j]);
        repeat(b, span);
        if (align(a, b) && a.inner[i].target == b.inputs[j] && join(a, b, lead - large.inputs.begin()))
          return a;
      }
    }
    return std::nullopt;
  }

  /// Adds an aligned step to `step`, which then follows that input. False if they cannot run as one.
  bool join(Step& step, Step const& more, std::size_t lead) {
    append(step, more);
    if (feeds(step, step)) return false;
    std::erase_if(step.results, [&](Step::Result const& result) {
      int const written = result.target.temporary;
      return reads(more, written) &&
             reads_[written] == std::ranges::count(more.inputs, written, &Strided::temporary);
    });
    follow(step, step.inputs[lead]);
    if (is_within_limits(step)) return step.inner.empty() || holds_spans_(step);
    auto const is_total = [&](Strided const& array) { return totals_.contains(array.temporary); };
    auto const stores_total = [&](Step::Result const& result) {
      return !result.reduction && is_total(result.target);
    };
    bool const may_fit = is_within_limits(step, std::ranges::count_if(step.inputs, is_total) +
                                                    std::ranges::count_if(step.results, stores_total));
    plan_.was_cut_for_totals |= may_fit;
    return may_fit && plan_.is_hopeful;
  }

  Steps& plan_;
  std::function<bool(Step const&)> const& holds_spans_;
  std::set<int> totals_;      ///< The temporaries that reductions write.
  std::map<int, int> reads_;  ///< Of each temporary, by all the steps that there are now.
};

}  // namespace

bool is_within_limits(Step const& step, std::ptrdiff_t spared) {
  auto const in_elements = [](Strided const& array) {
    Dims strides = array.strides;
    for (std::int64_t& stride : strides) stride /= static_cast<std::int64_t>(array.dtype.size());
    return strides;
  };
  int reductions = 0;
  for (Step::Result const& result : step.results) {
    if (!result.reduction) continue;
    if (step.is_fusion() && in_elements(result.target) != in_elements(step.results[0].target)) return false;
    ++reductions;
  }
  std::ptrdiff_t const stores = step.is_fusion() ? std::ssize(step.results) - reductions : 0;
  return reductions + std::ssize(step.inner) <= max_step_reductions &&
         std::ssize(step.inputs) - spared + stores <= max_step_inputs &&
         std::ranges::count(step.program.instructions, Op::scalar, &Instruction::op) <= max_step_scalars;
}

void fuse(Steps& plan, std::function<bool(Step const&)> const& holds_spans) {
  std::vector<Step>& steps = plan.steps;
  // A small step may have come before the one that made its reduction an inner one.
  for (bool again = true; again;) {
    Fuser fuser(plan, holds_spans);
    for (Step& step : steps) fuser.add(std::move(step));
    again = fuser.done.size() < steps.size() &&
            std::ranges::any_of(fuser.done, [](Step const& step) { return !step.inner.empty(); });
    steps = std::move(fuser.done);
  }
}

}  // namespace transom::expr
