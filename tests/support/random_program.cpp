#include "support/random_program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/dtypes.hpp"
#include "exec/evaluate.hpp"
#include "expr/ir/interpreter.hpp"
#include "reference/backend.hpp"

namespace transom::test {
namespace {

using Array = ProgramProblem::Array;

DType random_dtype(Random& random) {
  constexpr std::array dtypes{boolean, int8,    uint8,   uint8, int16,   float16,   float16,
                              int32,   float32, float32, int64, float64, complex64, complex128};
  return dtypes[random() % dtypes.size()];
}

/// Mostly in the common order of the axes, and dense.
Placement place_array(Random& random, Dims const& shape, DType dtype, Dims order) {
  if (one_in(random, 2)) order = random_order(random, shape.size());
  return aligned_placement(random, shape, dtype, order, one_in(random, 3));
}

Placement dense_placement(DType dtype, Dims const& shape) {
  std::byte const unread{};
  ConstView const view(&unread, dtype, shape);
  return {view.byte_strides(), 0, view.size() * static_cast<std::int64_t>(dtype.size())};
}

Expression::Result result_of(ProgramProblem const& problem) {
  std::byte unread{};
  std::vector<std::byte*> const buffers(problem.arrays.size(), &unread);
  return Expression(problem.text).result(problem.operands(buffers));
}

/// Integers take any bits. The rest are 0 to 3, whose sums no float rounds.
void fill_elements(std::vector<std::byte>& buffer, DType dtype, std::uint64_t seed) {
  fill_random(buffer, seed);
  if (dtype.kind() == DType::Kind::signed_integer || dtype.kind() == DType::Kind::unsigned_integer) return;
  expr::Operation const convert = expr::find_conversion(Type::uint8, *to_type(dtype));
  for (std::size_t at = 0; at < buffer.size(); at += dtype.size()) {
    expr::Value const value = convert({{std::to_integer<unsigned>(buffer[at]) % 4}}, {}, {});
    std::memcpy(&buffer[at], value.unit, dtype.size());
  }
}

std::string reduced(Random& random, std::string const& terms, std::size_t rank) {
  std::string axes;
  for (std::size_t axis = 0; axis < rank; ++axis) axes += one_in(random, 2) ? fmt::format("{},", axis) : "";
  char const* const reduction = one_in(random, 4) ? (one_in(random, 2) ? "min" : "max") : "sum";
  return fmt::format("{}({}, axis={}, keepdims=True)", reduction, terms,
                     axes.empty() ? "None" : "(" + axes + ")");
}

}  // namespace

std::vector<std::vector<std::byte>> ProgramProblem::filled_buffers() const {
  std::vector<std::vector<std::byte>> buffers;
  for (Array const& array : arrays) {
    if (array.buffer == buffers.size())
      fill_elements(buffers.emplace_back(array.placement.bytes), array.dtype, array.buffer);
  }
  return buffers;
}

View ProgramProblem::out(std::span<std::byte* const> buffers, Device device) const {
  Array const& array = arrays[0];
  return {buffers[0] + array.placement.first, array.dtype, array.shape, array.placement.strides, device};
}

std::vector<Operand> ProgramProblem::operands(std::span<std::byte* const> buffers, Device device) const {
  std::vector<Operand> all{{"k", 3}};
  for (Array const& array : arrays) {
    all.emplace_back(array.name, ConstView(buffers[array.buffer] + array.placement.first, array.dtype,
                                           array.shape, array.placement.strides, device));
  }
  return all;
}

std::vector<std::byte> ProgramProblem::expected() const {
  std::vector<std::vector<std::byte>> buffers = filled_buffers();
  std::vector<std::byte*> addresses(buffers.size());
  std::ranges::transform(buffers, addresses.begin(), [](auto& buffer) { return buffer.data(); });
  reference::Backend backend;
  exec::evaluate_with(backend, out(addresses), Expression(text), operands(addresses));
  return std::move(buffers[0]);
}

std::string to_string(ProgramProblem const& problem) {
  std::string text = problem.text;
  for (Array const& array : problem.arrays) {
    text += fmt::format("\n  {}: {} of shape {}, strides {} at {} of buffer {}", array.name,
                        to_string(array.dtype), to_string(array.shape), to_string(array.placement.strides),
                        array.placement.first, array.buffer);
  }
  return text;
}

ProgramProblem dense_program(std::string const& text, std::vector<DenseOperand> const& operands) {
  ProgramProblem problem{text, {{"out", uint8, {}, {}, 0}}};
  for (auto const& [name, dtype, shape] : operands) {
    problem.arrays.push_back({name, dtype, shape, dense_placement(dtype, shape), problem.arrays.size()});
  }
  auto const [shape, dtype] = result_of(problem);
  problem.arrays[0] = {"out", dtype, shape, dense_placement(dtype, shape), 0};
  return problem;
}

ProgramProblem random_program(Random& random, std::int64_t elements, ProgramKind kind) {
  Dims shape = random_shape(random, elements);
  Dims const order = random_order(random, shape.size());
  Dims const pair = random_order(random, shape.size());
  bool const mirrored = shape.size() >= 2 && one_in(random, 5);
  if (mirrored) shape[pair[0]] = shape[pair[1]] = std::llround(std::sqrt(shape[pair[0]] * shape[pair[1]]));

  ProgramProblem problem{"", {{"out", uint8, {}, {}, 0}}};
  DType const common = random_dtype(random);
  bool const mixed = one_in(random, 3);
  std::vector<std::string> terms;
  for (std::int64_t count = one_of(random, {1, 1, 2, 2, 2, 3, 3, 5}); count > 0; --count) {
    Array array{
        fmt::format("x{}", terms.size()), mixed ? random_dtype(random) : common, shape, {}, terms.size() + 1};
    bool const broadcast = !terms.empty() && one_in(random, 4);
    for (std::int64_t& extent : array.shape) extent = broadcast && one_in(random, 2) ? 1 : extent;
    array.placement = place_array(random, array.shape, array.dtype, order);
    problem.arrays.push_back(array);
    // Large integers would make a sum of floats inexact.
    bool const integer = array.dtype.kind() == DType::Kind::signed_integer ||
                         array.dtype.kind() == DType::Kind::unsigned_integer;
    terms.push_back(mixed && integer ? "(" + array.name + " & 3)" : array.name);
  }
  if (mirrored) {
    Array& image = problem.arrays.emplace_back(Array(problem.arrays[1]));
    image.name = "image";
    std::swap(image.placement.strides[pair[0]], image.placement.strides[pair[1]]);
    terms.emplace_back(mixed ? "(image != 0)" : "image * k");
  }
  problem.text = fmt::format("{}", fmt::join(terms, " + "));
  if (one_in(random, 8)) problem.text += " != 2";
  if (kind == ProgramKind::reduction) {
    problem.text = reduced(random, problem.text, shape.size());
  } else if (terms.size() == 1) {
    problem.text = "k * (" + problem.text + ")";
  }

  Expression::Result const result = result_of(problem);
  problem.arrays[0] = {"out", result.dtype, result.shape,
                       place_array(random, result.shape, result.dtype, order), 0};
  if (kind == ProgramKind::map && one_in(random, 6)) problem.text = "out + (" + problem.text + ")";
  return problem;
}

testing::AssertionResult same_output(ProgramProblem const& problem, std::span<std::byte const> actual,
                                     std::span<std::byte const> expected) {
  if (std::memcmp(actual.data(), expected.data(), expected.size()) == 0) return testing::AssertionSuccess();
  auto const wrong = std::ranges::mismatch(expected, actual).in1 - expected.begin();
  return testing::AssertionFailure() << "output byte " << wrong << " is wrong for " << to_string(problem);
}

}  // namespace transom::test
