// The expression is evaluated "into" the result, on a back end that compares where it would write. So there
// is no second array, however large the first.
#include "reference/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <stdexcept>

#include "cpu/thread_pool.hpp"
#include "expr/types.hpp"
#include "ops/evaluate.hpp"
#include "portable/scalar.hpp"
#include "reference/backend.hpp"
#include "transom/threads.hpp"

namespace transom::reference {
namespace {

std::string describe_value(Type type, Value value) {
  if (type == Type::int64) return fmt::to_string(portable::unpack<Type::int64>(value));
  if (type == Type::uint64) return fmt::to_string(portable::unpack<Type::uint64>(value));
  std::complex<double> const number = to_number(type, value);
  if (portable::is_complex(type)) return fmt::format("{}{:+}j", number.real(), number.imag());
  return fmt::to_string(number.real());
}

/// Searches, since strides can be in any order and of either sign. It is done once, and only on a failure.
Dims index_of(ConstView const& view, std::ptrdiff_t wanted_offset) {
  Dims index = view.shape();
  std::ranges::fill(index, 0);
  for (std::ptrdiff_t offset = 0; offset != wanted_offset;) {
    for (std::size_t axis = view.rank(); axis-- > 0;) {
      offset += view.byte_strides()[axis];
      if (++index[axis] < view.shape()[axis]) break;
      offset -= index[axis] * view.byte_strides()[axis];
      index[axis] = 0;
    }
  }
  return index;
}

struct Temporary {
  std::byte const* data;
  std::size_t bytes;
  std::vector<double> slacks;  ///< One for each element; empty while they are all 0.

  [[nodiscard]] double& slack_at(std::byte const* place, Type type) {
    if (slacks.empty()) slacks.resize(bytes / portable::size_of(type));
    return slacks[(place - data) / portable::size_of(type)];
  }
};
using Temporaries = std::map<std::byte const*, Temporary, std::greater<>>;

class Verifier final : public Backend {
 public:
  Verifier(ConstView const& result, Temporaries& temporaries) : result_(result), temporaries_(temporaries) {}

  [[nodiscard]] Verdict verdict() const {
    if (compared_ != result_.size()) {
      throw std::logic_error(fmt::format("verify: compared {} of {} elements", compared_, result_.size()));
    }
    return verdict_;
  }

  std::byte* scratch(std::size_t bytes) override {
    std::byte* const data = Backend::scratch(bytes);
    temporaries_[data] = {data, bytes, {}};
    return data;
  }

  /// A copy to the result is the identity program, once its merged elements are taken apart again.
  void copy(LoopNest const& nest) override {
    if (temporary_at(nest.output().data) != nullptr) return Backend::copy(nest);
    auto const size = static_cast<std::int64_t>(result_.dtype().size());
    LoopNest elements{{nest.output().element_size / size}, {}};
    for (std::int64_t const extent : nest.extents) elements.extents.push_back(extent);
    for (LoopNest::Operand const& operand : nest.operands) {
      elements.operands.push_back({operand.data, size, {size}});
      for (std::int64_t const stride : operand.strides) elements.operands.back().strides.push_back(stride);
    }
    expr::Program const identity{{{.op = Op::input, .type = *expr::to_type(result_.dtype())}}};
    map({identity, {}, elements});
  }

  void map(expr::Map const& step) override {
    in_slabs(step.nest, [&](Backend& backend, LoopNest const& slab) {
      backend.Backend::map({step.program, step.scalars, slab});
    });
  }

 private:
  void fold(expr::Reduction const& step, Order order) override {
    in_slabs(step.nest, [&](Verifier& verifier, LoopNest const& slab) {
      verifier.Backend::fold({step.program, step.scalars, slab, step.fold, step.output_type}, order);
    });
  }

  /// Shares the step that gives the result among threads, each with a range of the outermost kept axis. They
  /// only read the temporaries.
  template <class Step>
  void in_slabs(LoopNest const& nest, Step const& step) {
    constexpr std::int64_t least_elements = 1 << 16;
    std::size_t axis = nest.rank();
    while (axis > 0 && nest.output().strides[axis - 1] == 0) --axis;
    if (axis-- == 0 || temporary_at(nest.output().data) != nullptr) return step(*this, nest);

    std::int64_t const count =
        std::min<std::int64_t>({nest.extents[axis], num_threads(), nest.size() / least_elements + 1});
    std::deque<Verifier> verifiers;
    while (std::ssize(verifiers) < count) verifiers.emplace_back(result_, temporaries_);
    cpu::parallel_for(count, num_threads(), [&](std::int64_t part) {
      cpu::IndexRange const range = cpu::part_of(nest.extents[axis], part, count);
      LoopNest slab = nest;
      slab.extents[axis] = range.end - range.begin;
      for (LoopNest::Operand& operand : slab.operands) operand.data += range.begin * operand.strides[axis];
      step(verifiers[part], slab);
    });
    for (Verifier const& other : verifiers) {
      if (verdict_.wrong == 0) verdict_.example = other.verdict_.example;
      verdict_.wrong += other.verdict_.wrong;
      verdict_.undecided += other.verdict_.undecided;
      compared_ += other.compared_;
    }
  }

  Temporary* temporary_at(std::byte const* place) {
    auto const found = temporaries_.lower_bound(place);
    if (found == temporaries_.end()) return nullptr;
    Temporary& below = found->second;
    return std::less()(place, below.data + below.bytes) ? &below : nullptr;
  }

  void load(Places places, Type type, std::span<Estimate> elements) override {
    Backend::load(places, type, elements);
    Temporary* const temporary = temporary_at(places[0]);
    if (temporary == nullptr || temporary->slacks.empty()) return;
    for (std::size_t at = 0; at < places.size(); ++at)
      elements[at].slack = temporary->slack_at(places[at], type);
  }

  void store(Places places, Type type, std::span<Estimate const> elements) override {
    Temporary* const temporary = temporary_at(places[0]);
    if (temporary == nullptr) return compare(places, type, elements);
    Backend::store(places, type, elements);
    for (std::size_t at = 0; at < places.size(); ++at) {
      if (elements[at].slack > 0 || !temporary->slacks.empty()) {
        temporary->slack_at(places[at], type) = elements[at].slack;
      }
    }
  }

  void compare(Places places, Type type, std::span<Estimate const> expected) {
    actual_.resize(places.size());
    Backend::load(places, type, actual_);
    compared_ += std::ssize(places);
    for (std::size_t at = 0; at < places.size(); ++at) {
      verdict_.undecided += expected[at].slack >= (type == Type::boolean ? 1 : unbounded);
      if (admits(expected[at], type, actual_[at].value) || verdict_.wrong++ > 0) continue;
      Dims const index = index_of(result_, places[at] - static_cast<std::byte const*>(result_.data()));
      verdict_.example =
          fmt::format("element {} is {}, but should be {}", to_string(index),
                      describe_value(type, actual_[at].value), describe_value(type, expected[at].value));
      if (expected[at].slack > either_zero)
        verdict_.example += fmt::format(" to within {:.2g}", expected[at].slack);
    }
  }

  ConstView result_;
  Temporaries& temporaries_;
  std::vector<Estimate> actual_;
  std::int64_t compared_ = 0;
  Verdict verdict_;
};

}  // namespace

Verdict verify(ConstView const& result, Expression const& expression, Operands operands,
               Options const& options) {
  Temporaries temporaries;
  Verifier verifier(result, temporaries);
  View const never_written(const_cast<void*>(result.data()), result.dtype(), result.shape(),
                           result.byte_strides());
  ops::evaluate_with(verifier, never_written, expression, operands, options);
  return verifier.verdict();
}

}  // namespace transom::reference
