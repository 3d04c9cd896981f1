#include "reference/backend.hpp"
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <numeric>
#include "expr/ir/interpreter.hpp"
#include "math/value.hpp"
#include "reference/error_bound.hpp"

namespace transom::reference {
namespace {

void copy_axis(View const& out, ConstView const& in, std::size_t axes_left, std::byte* to,
               std::byte const* from) {
  if (axes_left == 0) {
    std::memcpy(to, from, out.dtype().size());
    return;
  }
  std::size_t const axis = out.rank() - axes_left;
  bool const repeats = in.rank() < axes_left || in.shape()[in.rank() - axes_left] == 1;
  std::int64_t const in_stride = repeats ? 0 : in.byte_strides()[in.rank() - axes_left];
  for (std::int64_t index = 0; index < out.shape()[axis]; ++index) {
    copy_axis(out, in, axes_left - 1, to + index * out.byte_strides()[axis], from + index * in_stride);
  }
}

}  // namespace

void copy(View const& out, ConstView const& in) {
  if (out.size() == 0 || out.dtype().size() == 0) return;
  copy_axis(out, in, out.rank(), static_cast<std::byte*>(out.data()),
            static_cast<std::byte const*>(in.data()));
}

namespace {

constexpr std::int64_t batch_size = 128;

/// The addresses of the next `places.size()` elements, counting from the `first` in the order of `axes`.
void locate(LoopNest const& nest, LoopNest::Operand const& operand, Dims const& axes, std::int64_t first,
            std::span<std::byte*> places) {
  std::int64_t const row_length = axes.empty() ? 1 : nest.extents[axes[0]];
  std::int64_t const stride = axes.empty() ? 0 : operand.strides[axes[0]];
  for (std::int64_t done = 0; done < std::ssize(places);) {
    std::byte* start = operand.data;
    std::int64_t rest = first + done;
    std::int64_t const count = std::min(row_length - rest % row_length, std::ssize(places) - done);
    for (std::int64_t const axis : axes) {
      start += rest % nest.extents[axis] * operand.strides[axis];
      rest /= nest.extents[axis];
    }
    for (std::int64_t step = 0; step < count; ++step) places[done++] = start + step * stride;
  }
}

Dims axes_in_order(LoopNest const& nest) {
  Dims axes = nest.extents;
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

template <std::size_t size>
void load_sized(std::span<std::byte* const> places, std::span<Estimate> elements) {
  for (std::size_t at = 0; at < places.size(); ++at) {
    elements[at] = {};
    std::memcpy(&elements[at].value, places[at], size);
  }
}

/// Back ends give their NaNs different bits.
bool is_nan(Type type, Value value) { return std::isnan(std::abs(to_number(type, value))); }

/// `earlier` has a batch for each instruction, one after the other.
void compute_batch(expr::Program const& program, expr::Instruction const& instruction,
                   std::span<Estimate const> earlier, std::span<Estimate> results) {
  Op const op = instruction.op;
  auto const argument = [&](int which) {
    return &earlier[instruction.arguments[std::min(which, math::arity(op) - 1)] * batch_size];
  };
  Estimate const* const a = argument(0);
  Estimate const* const b = argument(1);
  Estimate const* const c = argument(2);
  Type const type = program.argument_type(instruction);
  expr::Operation const operation = expr::find_operation(program, instruction);
  bool const adds_error_bound = is_approximate(op, type) || op == Op::minimum || op == Op::maximum;
  for (std::size_t at = 0; at < results.size(); ++at) {
    Estimate& result = results[at];
    result = {operation(a[at].value, b[at].value, c[at].value)};
    if (op == Op::view) {
      result.error_bound = a[at].error_bound > 0 || is_nan(type, a[at].value) ? unbounded : 0;
    } else if (op == Op::where) {
      result.error_bound =
          a[at].error_bound > 0 ? unbounded : (a[at].value.unit[0] != 0 ? b : c)[at].error_bound;
    } else if (adds_error_bound || a[at].error_bound + b[at].error_bound > 0) {
      result.error_bound = error_bound_of({op, type, instruction.type, a[at], b[at], result.value});
    }
  }
}

/// A term of a matmul may be fused with the sum, and then need not overflow where it does alone.
void doubt_overflows(expr::Instruction const& term, std::span<Estimate const> earlier,
                     std::span<Estimate> results) {
  if (!is_inexact(term.type)) return;
  auto const is_finite = [&](Estimate const& estimate) {
    std::complex<double> const number = to_number(term.type, estimate.value);
    return std::isfinite(number.real()) && std::isfinite(number.imag());
  };
  for (std::size_t at = 0; at < results.size(); ++at) {
    if (!is_finite(results[at]) && is_finite(earlier[term.arguments[0] * batch_size + at]) &&
        is_finite(earlier[term.arguments[1] * batch_size + at])) {
      results[at].error_bound = unbounded;
    }
  }
}

}  // namespace

std::byte* Backend::scratch(std::size_t bytes) { return scratch_.emplace_back(bytes).data(); }

void Backend::copy(LoopNest const& nest) {
  DType const element = DType::opaque(nest.output().element_size);
  reference::copy(View(nest.output().data, element, nest.extents, nest.output().strides),
                  ConstView(nest.input().data, element, nest.extents, nest.input().strides));
}

void Backend::map(expr::Map const& step) {
  run(step, axes_in_order(step.nest), Order::pairwise,
      [&](Places outputs, std::span<Estimate const> results) {
        store(outputs, step.program.type(), results);
      });
}

void Backend::reduce(expr::Reduction const& step) { reduction(step, Order::pairwise); }

void Backend::multiply(expr::Matmul const& matmul) {
  reduction(expr::MatmulAsSum(matmul).step(), Order::any);
}

void Backend::reduction(expr::Reduction const& step, Order order) {
  // With the reduced axes innermost, the terms of each result come one after the other.
  Dims axes = axes_in_order(step.nest);
  auto const is_reduced = [&](std::int64_t axis) { return step.nest.output().strides[axis] == 0; };
  std::int64_t terms = 1;
  for (std::int64_t const axis : axes) terms *= is_reduced(axis) ? step.nest.extents[axis] : 1;
  std::stable_partition(axes.begin(), axes.end(), is_reduced);

  Type const type = step.program.type();
  Accumulator total(step.reduction, type, order);
  std::int64_t missing = terms;
  run({step.program, step.scalars, step.nest}, axes, order,
      [&](Places outputs, std::span<Estimate const> results) {
        for (std::int64_t at = 0; at < std::ssize(results);) {
          std::int64_t const count = std::min(missing, std::ssize(results) - at);
          total.take(results.subspan(at, count));
          at += count;
          missing -= count;
          if (missing > 0) break;
          Estimate const cast = cast_estimate(type, step.output_type, total.result());
          store(outputs.subspan(at - 1, 1), step.output_type, {&cast, 1});
          total = Accumulator(step.reduction, type, order);
          missing = terms;
        }
      });
}

void Backend::load(Places places, Type type, std::span<Estimate> elements) {
  int const size = math::size_of(type);
  if (size == 1) load_sized<1>(places, elements);
  if (size == 2) load_sized<2>(places, elements);
  if (size == 4) load_sized<4>(places, elements);
  if (size == 8) load_sized<8>(places, elements);
  if (size == 16) load_sized<16>(places, elements);
  if (type != Type::boolean) return;
  for (Estimate& element : elements) element.value = math::pack(element.value.unit[0] != 0);
}

void Backend::store(Places places, Type type, std::span<Estimate const> elements) {
  for (std::size_t at = 0; at < places.size(); ++at) {
    std::memcpy(places[at], &elements[at].value, math::size_of(type));
  }
}

void Backend::run(expr::Map const& step, Dims const& axes, Order order, Consumer const& consume) {
  auto const& [program, scalars, nest] = step;
  std::vector<Estimate> batches(program.instructions.size() * batch_size);
  std::vector<std::byte*> places;
  for (std::int64_t first = 0, size = nest.size(); first < size; first += batch_size) {
    places.resize(std::min(batch_size, size - first));
    std::span<Estimate> results;
    for (std::size_t index = 0; index < program.instructions.size(); ++index) {
      expr::Instruction const& instruction = program.instructions[index];
      results = {&batches[index * batch_size], places.size()};
      if (instruction.op == Op::input) {
        locate(nest, nest.input(instruction.index), axes, first, places);
        load(places, instruction.type, results);
      } else if (math::arity(instruction.op) > 0) {
        compute_batch(program, instruction, batches, results);
      } else if (first == 0) {
        Value const value = instruction.op == Op::scalar ? scalars[instruction.index] : instruction.constant;
        std::ranges::fill(results, Estimate{value});
      }
    }
    if (order == Order::any) doubt_overflows(program.instructions.back(), batches, results);
    locate(nest, nest.output(), axes, first, places);
    consume(places, results);
  }
}

}  // namespace transom::reference
