#include "core/overlap.hpp"
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace transom {
namespace {

/// Stands for `stride * x`, where x is any integer from 0 to `most`.
struct Term {
  std::int64_t stride;
  std::int64_t most;
};

/// Sorts by stride, and joins neighbours whose sums are together all the multiples of the smaller stride up
/// to some limit. That leaves the search no two ways to make the same sum from them.
std::vector<Term> simplified(std::vector<Term> terms) {
  std::ranges::sort(terms, {}, &Term::stride);
  std::vector<Term> joined;
  for (Term const term : terms) {
    if (term.stride == 0 || term.most == 0) continue;
    Term* const last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && term.stride % last->stride == 0 && term.stride / last->stride <= last->most + 1) {
      last->most += term.most * (term.stride / last->stride);
    } else {
      joined.push_back(term);
    }
  }
  return joined;
}

/// Looks for a sum of terms in [target - slack, target], choosing the multiple of the largest stride first.
/// The slack is the freedom to pick a byte within an element. As a term of stride 1 it would hide that the
/// other strides have a common divisor, which is what tells even columns from odd ones at once.
class SumSearch {
 public:
  SumSearch(std::vector<Term> terms, std::int64_t slack, std::int64_t& steps) : slack_(slack), steps_(steps) {
    Level level{.term = {}, .inner_reach = slack, .divisor = 0};
    for (Term const term : simplified(std::move(terms))) {
      level.term = term;
      level.divisor = std::gcd(level.divisor, term.stride);
      levels_.push_back(level);
      level.inner_reach += term.stride * term.most;
    }
  }

  Overlap find(std::int64_t target) { return target < 0 ? Overlap::none : find(target, levels_.size()); }

 private:
  struct Level {
    Term term;
    std::int64_t inner_reach;  ///< The largest sum of the smaller terms and the slack.
    std::int64_t divisor;      ///< Divides this stride and every smaller one.
  };

  Overlap find(std::int64_t target, std::size_t levels_left) {
    if (levels_left == 0) return target <= slack_ ? Overlap::some : Overlap::none;
    auto const [term, inner_reach, divisor] = levels_[levels_left - 1];
    if (target % divisor > slack_) return Overlap::none;
    for (std::int64_t x = std::min(term.most, target / term.stride); x >= 0; --x) {
      std::int64_t const rest = target - x * term.stride;
      if (rest > inner_reach) break;
      if (--steps_ < 0) return Overlap::undecided;
      if (Overlap const found = find(rest, levels_left - 1); found != Overlap::none) return found;
    }
    return Overlap::none;
  }

  std::vector<Level> levels_;
  std::int64_t slack_;
  std::int64_t& steps_;
};

}  // namespace

namespace {

Overlap search_overlap(Dims const& a_extents, LoopNest::Operand const& a, Dims const& b_extents,
                       LoopNest::Operand const& b, std::int64_t steps) {
  auto const address = [](LoopNest::Operand const& operand, std::int64_t offset) {
    return reinterpret_cast<std::uintptr_t>(operand.data) + static_cast<std::uintptr_t>(offset);
  };
  ByteRange const range_a = byte_range(a_extents, a);
  ByteRange const range_b = byte_range(b_extents, b);
  std::uintptr_t const a_begin = address(a, range_a.begin);
  std::uintptr_t const b_end = address(b, range_b.end);
  if (b_end <= a_begin || address(a, range_a.end) <= address(b, range_b.begin)) return Overlap::none;

  // Walk up from the first byte of `a` and down from the last byte of `b`. They meet if the two walks add up
  // to the distance between those bytes.
  std::vector<Term> terms;
  terms.reserve(a_extents.size() + b_extents.size());
  for (std::size_t axis = 0; axis < a_extents.size(); ++axis)
    terms.push_back({std::abs(a.strides[axis]), a_extents[axis] - 1});
  for (std::size_t axis = 0; axis < b_extents.size(); ++axis)
    terms.push_back({std::abs(b.strides[axis]), b_extents[axis] - 1});
  return SumSearch(std::move(terms), a.element_size + b.element_size - 2, steps)
      .find(static_cast<std::int64_t>(b_end - 1 - a_begin));
}

}  // namespace

Overlap overlap_between(Dims const& extents, LoopNest::Operand const& a, LoopNest::Operand const& b,
                        std::int64_t steps) {
  return search_overlap(extents, a, extents, b, steps);
}

Overlap overlap_between(ConstView const& a, ConstView const& b) {
  auto const operand = [](ConstView const& view) {
    return LoopNest::Operand{static_cast<std::byte*>(const_cast<void*>(view.data())),
                             static_cast<std::int64_t>(view.dtype().size()), view.byte_strides()};
  };
  return search_overlap(a.shape(), operand(a), b.shape(), operand(b), default_overlap_steps);
}

Overlap output_self_overlap(LoopNest const& nest, std::int64_t steps) {
  LoopNest::Operand const& out = nest.output();
  std::int64_t inner_bytes = out.element_size;
  for (std::size_t axis = 0; axis < nest.rank(); ++axis) {
    // Take two elements whose indices differ on this axis and on no outer one. They cannot meet if one step
    // here clears all of the inner axes, as it does in any array made by slicing and permuting.
    if (out.strides[axis] < inner_bytes) {
      // They are 1 to n - 1 steps apart here, and -(n - 1) to n - 1 on each inner axis. Shift those ranges to
      // start at 0.
      std::vector<Term> terms{{out.strides[axis], nest.extents[axis] - 2}};
      for (std::size_t inner = 0; inner < axis; ++inner) {
        terms.push_back({out.strides[inner], 2 * (nest.extents[inner] - 1)});
      }
      Overlap const found = SumSearch(std::move(terms), 2 * (out.element_size - 1), steps)
                                .find(inner_bytes - 1 - out.strides[axis]);
      if (found != Overlap::none) return found;
    }
    inner_bytes += out.strides[axis] * (nest.extents[axis] - 1);
  }
  return Overlap::none;
}

bool same_elements(LoopNest::Operand const& a, LoopNest::Operand const& b) {
  return a.data == b.data && a.element_size == b.element_size && a.strides == b.strides;
}

namespace {

std::optional<Mirror> mirror_between(Dims const& extents, LoopNest::Operand const& a,
                                     LoopNest::Operand const& b) {
  if (a.data != b.data || a.element_size != b.element_size) return std::nullopt;
  Dims differing;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (a.strides[axis] != b.strides[axis]) differing.push_back(static_cast<std::int64_t>(axis));
  }
  if (differing.size() != 2) return std::nullopt;
  auto const inner = static_cast<std::size_t>(differing[0]);
  auto const outer = static_cast<std::size_t>(differing[1]);
  bool const swapped = a.strides[inner] == b.strides[outer] && a.strides[outer] == b.strides[inner];
  // The outer product of a vector with itself has nothing to gain.
  bool const broadcast = a.strides[inner] == 0 || a.strides[outer] == 0;
  if (!swapped || broadcast || extents[inner] != extents[outer]) return std::nullopt;
  return Mirror{inner, outer};
}

}  // namespace

std::optional<Mirror> find_mirror(LoopNest const& nest) {
  for (std::size_t second = 2; second < nest.operands.size(); ++second) {
    for (std::size_t first = 1; first < second; ++first) {
      if (auto mirror = mirror_between(nest.extents, nest.operands[first], nest.operands[second]))
        return mirror;
    }
  }
  return std::nullopt;
}

}  // namespace transom
