// The expression is evaluated "into" the result, on a back end that compares where it would write. So there
// is no second array, however large the first.
#include "reference/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <stdexcept>

#include "core/dtypes.hpp"
#include "cpu/matmul/matmul.hpp"
#include "cpu/threads/thread_pool.hpp"
#include "exec/evaluate.hpp"
#include "expr/parse/parser.hpp"
#include "math/value.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"
#include "reference/backend.hpp"
#include "reference/freivalds.hpp"
#include "transom/threads.hpp"

namespace transom::reference {
namespace {

std::string describe_value(Type type, Value value) {
  if (type == Type::int64) return fmt::to_string(math::unpack<Type::int64>(value));
  if (type == Type::uint64) return fmt::to_string(math::unpack<Type::uint64>(value));
  std::complex<double> const number = to_number(type, value);
  if (math::is_complex(type)) return fmt::format("{}{:+}j", number.real(), number.imag());
  return fmt::to_string(number.real());
}

/// Beyond this many terms in all, a matmul would keep the plain loop for more than a tenth of a second.
constexpr double most_plain_terms = 1 << 22;

/// Searches, since strides can be in any order and of either sign. It is done once, and only on a failure.
Dims index_of(ConstView const& view, std::ptrdiff_t offset) {
  Dims index = view.shape();
  std::ranges::fill(index, 0);
  if (offset == 0) return index;
  std::size_t const longest = std::ranges::max_element(view.shape()) - view.shape().begin();
  std::int64_t const step = view.byte_strides()[longest];
  while (offset % step != 0 || offset / step < 0 || offset / step >= view.shape()[longest]) {
    for (std::size_t axis = view.rank(); axis-- > 0;) {
      if (axis == longest) continue;
      offset -= view.byte_strides()[axis];
      if (++index[axis] < view.shape()[axis]) break;
      offset += index[axis] * view.byte_strides()[axis];
      index[axis] = 0;
    }
  }
  index[longest] = offset / step;
  return index;
}

/// Opaque elements are compared as bytes, along one more axis.
ConstView as_numbers(ConstView const& view) {
  if (to_type(view.dtype())) return view;
  Dims shape = view.shape();
  Dims strides = view.byte_strides();
  shape.push_back(static_cast<std::int64_t>(view.dtype().size()));
  strides.push_back(1);
  return {view.data(), uint8, shape, strides};
}

std::string describe_difference(Type type, Value actual, Estimate const& expected) {
  std::string text = fmt::format("is {}, but should be {}", describe_value(type, actual),
                                 describe_value(type, expected.value));
  if (expected.error_bound > either_zero) text += fmt::format(" to within {:.2g}", expected.error_bound);
  return text;
}

struct Temporary {
  std::byte const* data;
  std::size_t bytes;
  std::vector<double> error_bounds = {};  ///< One for each element; empty while they are all 0.
  Type error_bound_type = {};             ///< Of the elements, once there are error bounds.

  [[nodiscard]] double& error_bound_at(std::byte const* place, Type type) {
    if (error_bounds.empty()) {
      error_bounds.resize(bytes / math::size_of(type) + 1);
      error_bound_type = type;
    }
    return error_bounds[(place - data) / math::size_of(error_bound_type)];
  }

  /// Those of a stack that lies in it.
  [[nodiscard]] expr::Matrices error_bounds_of(expr::Matrices stack) {
    auto const scale = [size = math::size_of(stack.type)](std::int64_t& stride) {
      stride = stride / size * std::int64_t{sizeof(double)};
    };
    scale(stack.row_stride);
    scale(stack.column_stride);
    for (std::int64_t& stride : stack.batch_strides) scale(stride);
    stack.data = reinterpret_cast<std::byte*>(&error_bound_at(stack.data, stack.type));
    stack.type = Type::float64;
    return stack;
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
    temporaries_[data] = {data, bytes};
    return data;
  }

  /// A copy to the result, or of error bounds, is the identity program, once its merged elements are taken
  /// apart again.
  void copy(LoopNest const& nest) override {
    Temporary const* const source = inexact_temporary_at(nest.input().data);
    bool const is_result = temporary_at(nest.output().data) == nullptr;
    if (!is_result && source == nullptr) return Backend::copy(nest);
    Type type = is_result ? *to_type(result_.dtype()) : source->error_bound_type;
    if (nest.output().element_size % math::size_of(type) != 0) type = Type::uint8;
    std::int64_t const size = math::size_of(type);
    LoopNest elements{{nest.output().element_size / size}, {}};
    for (std::int64_t const extent : nest.extents) elements.extents.push_back(extent);
    for (LoopNest::Operand const& operand : nest.operands) {
      elements.operands.push_back({operand.data, size, {size}});
      for (std::int64_t const stride : operand.strides) elements.operands.back().strides.push_back(stride);
    }
    expr::Program const identity{{{.op = Op::input, .type = type}}};
    map({identity, {}, elements});
  }

  void recycle(std::byte const* scratch) override { temporary_at(scratch)->error_bounds.clear(); }

  void map(expr::Map const& step) override {
    in_slabs(step.nest, [&](Backend& backend, LoopNest const& slab) {
      backend.Backend::map({step.program, step.scalars, slab});
    });
  }

  void multiply(expr::Matmul const& matmul) override {
    double const elements = static_cast<double>(matmul.batch_size() * matmul.m * matmul.n);
    if (elements * static_cast<double>(matmul.k) <= most_plain_terms ||
        is_reinterpreted(matmul.a.data, matmul.a.type) || is_reinterpreted(matmul.b.data, matmul.b.type)) {
      return Backend::multiply(matmul);
    }
    auto const error_bounds_of = [&](expr::Matrices const& stack) {
      Temporary* const temporary = inexact_temporary_at(stack.data);
      return temporary != nullptr ? std::optional(temporary->error_bounds_of(stack)) : std::nullopt;
    };
    OperandErrorBounds const error_bounds{error_bounds_of(matmul.a), error_bounds_of(matmul.b)};
    if (Temporary* const temporary = temporary_at(matmul.out.data)) {
      multiply_into(*temporary, matmul, error_bounds);
    } else {
      compare_matmul(matmul, error_bounds);
    }
  }

 private:
  /// Only the CPU's kernels are fast enough to make the whole of it, and they are not trusted.
  static void multiply_into(Temporary& temporary, expr::Matmul const& matmul,
                            OperandErrorBounds const& error_bounds) {
    Options const options;
    device::ScratchBlocks scratch(Device::cpu(), options);
    cpu::multiply(matmul, std::ref(scratch));
    if (Findings const found = check_matmul(matmul); found.wrong > 0) {
      fail(ErrorCode::device_failure,
           "verify: the CPU's product inside the expression has an element that {}",
           describe_difference(matmul.out.type, found.actual, found.expected));
    }
    if (math::is_integer(matmul.out.type) && !error_bounds.a && !error_bounds.b) return;
    find_error_bounds(matmul, error_bounds, temporary.error_bounds_of(matmul.out));
  }

  void compare_matmul(expr::Matmul const& matmul, OperandErrorBounds const& error_bounds) {
    Findings const found = check_matmul(matmul, error_bounds);
    compared_ += matmul.batch_size() * matmul.m * matmul.n;
    verdict_ = {
        .wrong = found.wrong, .undecided = found.undecided, .example = {}, .counted_all = found.wrong == 0};
    if (found.wrong > 0) give_example(found.place, matmul.out.type, found.actual, found.expected);
  }

  void give_example(std::byte const* place, Type type, Value actual, Estimate const& expected) {
    Dims const index = index_of(result_, place - static_cast<std::byte const*>(result_.data()));
    verdict_.example =
        fmt::format("element {} {}", to_string(index), describe_difference(type, actual, expected));
  }

  void reduction(expr::Reduction const& step, Order order) override {
    in_slabs(step.nest, [&](Verifier& verifier, LoopNest const& slab) {
      verifier.Backend::reduction({step.program, step.scalars, slab, step.reduction, step.output_type},
                                  order);
    });
  }

  /// Shares the step that gives the result among threads, each with a range of the outermost kept axis. They
  /// only read the temporaries.
  template <class Step>
  void in_slabs(LoopNest const& nest, Step const& step) {
    constexpr std::int64_t least_elements = 1 << 16;
    std::size_t axis = nest.rank();
    while (axis > 0 && nest.output().strides[axis - 1] == 0) --axis;
    if (temporary_at(nest.output().data) != nullptr || axis-- == 0) return step(*this, nest);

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

  Temporary* inexact_temporary_at(std::byte const* place) {
    Temporary* const temporary = temporary_at(place);
    return temporary != nullptr && !temporary->error_bounds.empty() ? temporary : nullptr;
  }

  /// Whether bits that are in doubt are read as another type, of which nothing is then known.
  bool is_reinterpreted(std::byte const* place, Type type) {
    Temporary const* const temporary = inexact_temporary_at(place);
    return temporary != nullptr && temporary->error_bound_type != type;
  }

  void load(Places places, Type type, std::span<Estimate> elements) override {
    Backend::load(places, type, elements);
    Temporary* const temporary = inexact_temporary_at(places[0]);
    if (temporary == nullptr) return;
    for (std::size_t at = 0; at < places.size(); ++at)
      elements[at].error_bound =
          temporary->error_bound_type != type ? unbounded : temporary->error_bound_at(places[at], type);
  }

  void store(Places places, Type type, std::span<Estimate const> elements) override {
    Temporary* const temporary = temporary_at(places[0]);
    if (temporary == nullptr) return compare(places, type, elements);
    Backend::store(places, type, elements);
    for (std::size_t at = 0; at < places.size(); ++at) {
      if (elements[at].error_bound > 0) {
        temporary->error_bound_at(places[at], type) = elements[at].error_bound;
      }
    }
  }

  void compare(Places places, Type type, std::span<Estimate const> expected) {
    actual_.resize(places.size());
    Backend::load(places, type, actual_);
    compared_ += std::ssize(places);
    for (std::size_t at = 0; at < places.size(); ++at) {
      verdict_.undecided += expected[at].error_bound >= (type == Type::boolean ? 1 : unbounded);
      if (admits(expected[at], type, actual_[at].value) || verdict_.wrong++ > 0) continue;
      give_example(places[at], type, actual_[at].value, expected[at]);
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
               Options const& options, std::size_t which) {
  os::IeeeMode const ieee;
  Temporaries temporaries;
  Verifier verifier(as_numbers(result), temporaries);
  View const never_written(const_cast<void*>(result.data()), result.dtype(), result.shape(),
                           result.byte_strides());
  exec::Evaluation const& all = *exec::Evaluation::of(expression);
  expr::Syntax one = all.syntax();
  if (all.graph(operands, options.dtype).is_tuple) graft(one, fmt::format("x[{}]", which), {one.result});
  exec::Evaluation("evaluate", std::move(one)).run_on(verifier, never_written, operands, options);
  return verifier.verdict();
}

}  // namespace transom::reference
