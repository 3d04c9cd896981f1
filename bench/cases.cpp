#include "bench/cases.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "os/fail.hpp"
#include "transom/copy.hpp"

namespace transom::bench {
namespace {

/// Views refuse null data, even those that are only asked for their shape.
constexpr std::byte no_data{};

/// As if each operand had been allocated by itself.
constexpr std::size_t operand_alignment = 4096;
/// Far beyond any memory, and low enough that the sizes of all the operands can be added.
constexpr std::size_t max_array_bytes = std::size_t{1} << 56;

void check_size(ExpressionCase::Array const& array) {
  if (array.bytes() == 0) fail(ErrorCode::invalid_argument, "an empty array cannot be timed");
  if (array.bytes() > max_array_bytes) {
    fail(ErrorCode::invalid_argument, "an array of shape {} is too large", to_string(array.shape));
  }
}

std::string text_of(MatmulCase::Factor const& factor, DType dtype) {
  return fmt::format("{}{}{}", factor.stored.name, factor.transposed ? ".mT" : "",
                     factor.stored.dtype == dtype ? "" : fmt::format(".astype({})", to_string(dtype)));
}

}  // namespace

std::size_t Case::bytes() const { return static_cast<std::size_t>(in_view(&no_data).size()) * dtype.size(); }

ConstView Case::in_view(void const* data, Device device) const {
  return ConstView(data, dtype, shape, device).transposed(axes);
}

View Case::out_view(void* data, Device device) const {
  return {data, dtype, in_view(&no_data).shape(), device};
}

void Case::run(void* out, void const* in, Device device, Options const& options) const {
  copy(out_view(out, device), in_view(in, device), options);
}

std::size_t ExpressionCase::Array::bytes() const {
  return static_cast<std::size_t>(ConstView(&no_data, dtype, shape).size()) * dtype.size();
}

ExpressionCase::ExpressionCase(std::string suite_name, std::string case_name, std::string_view text,
                               std::vector<Array> arrays)
    : suite(std::move(suite_name)),
      name(std::move(case_name)),
      expression(text),
      operands(std::move(arrays)),
      result{"", boolean, {}} {
  std::vector<Operand> shapes;
  std::size_t end = 0;
  for (Array& operand : operands) {
    // It would count as traffic, and flatter the score.
    if (std::ranges::count(expression.names(), operand.name) == 0) {
      fail(ErrorCode::invalid_argument, "the expression does not use the operand '{}'", operand.name);
    }
    if (std::ranges::count(operands, operand.name, &Array::name) > 1) {
      fail(ErrorCode::invalid_argument, "two operands are named '{}'", operand.name);
    }
    check_size(operand);
    operand.offset = (end + operand_alignment - 1) / operand_alignment * operand_alignment;
    end = operand.offset + operand.bytes();
    shapes.emplace_back(operand.name, ConstView(&no_data, operand.dtype, operand.shape));
  }
  Expression::Result const made = expression.result(shapes);
  result = {"", made.dtype, made.shape};
  check_size(result);
}

std::size_t ExpressionCase::bytes() const {
  std::size_t traffic = result.bytes();
  for (Array const& operand : operands) traffic += operand.bytes();
  return traffic / 2;
}

std::size_t ExpressionCase::buffer_bytes() const {
  std::size_t needed = result.bytes();
  for (Array const& operand : operands) needed = std::max(needed, operand.offset + operand.bytes());
  return needed;
}

std::vector<Operand> ExpressionCase::in_views(void const* data, Device device) const {
  std::vector<Operand> views;
  views.reserve(operands.size());
  for (Array const& operand : operands) {
    void const* const start = static_cast<std::byte const*>(data) + operand.offset;
    views.emplace_back(operand.name, ConstView(start, operand.dtype, operand.shape, device));
  }
  return views;
}

View ExpressionCase::out_view(void* data, Device device) const {
  return {data, result.dtype, result.shape, device};
}

void ExpressionCase::run(void* out, void const* in, Device device, Options const& options) const {
  evaluate(out_view(out, device), expression, in_views(in, device), options);
}

MatmulCase::MatmulCase(std::string suite_name, std::string case_name, Factor const& a, Factor const& b,
                       DType dtype)
    : ExpressionCase(std::move(suite_name), std::move(case_name),
                     text_of(a, dtype) + " @ " + text_of(b, dtype), {a.stored, b.stored}),
      transposed{a.transposed, b.transposed} {}

ConstView MatmulCase::factor(int which, void const* data, Device device) const {
  Array const& stored = operands[which];
  Dims axes = stored.shape;
  std::iota(axes.begin(), axes.end(), 0);
  if (transposed[which]) std::swap(axes[axes.size() - 2], axes[axes.size() - 1]);
  void const* const start = static_cast<std::byte const*>(data) + stored.offset;
  return ConstView(start, stored.dtype, stored.shape, device).transposed(axes);
}

double MatmulCase::operations() const {
  ConstView const a = factor(0, &no_data);
  std::size_t const elements = result.bytes() / result.dtype.size();
  return 2 * static_cast<double>(elements) * static_cast<double>(a.shape()[a.rank() - 1]);
}

}  // namespace transom::bench
