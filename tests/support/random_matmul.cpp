#include "support/random_matmul.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/dtypes.hpp"
#include "exec/evaluate.hpp"
#include "expr/ir/interpreter.hpp"
#include "math/value.hpp"
#include "reference/backend.hpp"

namespace transom::test {
namespace {

bool holds_integers(DType dtype) { return math::is_integer(to_type(dtype).value()); }

std::vector<std::byte> matmul_values(Random& random, std::int64_t bytes, DType dtype, Values values) {
  auto const size = static_cast<std::int64_t>(dtype.size());
  auto const bits = static_cast<int>(8 * std::min<std::int64_t>(size, 8));
  auto const unused_bits = static_cast<int>(64 - std::min<std::int64_t>(8 * between(random, 1, size), bits));
  bool const with_sign = one_in(random, 2);
  std::uint64_t const top = std::uint64_t{1} << (63 - unused_bits);
  std::array const extremes{~std::uint64_t{0},
                            top,
                            top - 1,
                            -top,
                            2 * top - 1,
                            0x8080808080808080,
                            0x7F7F7F7F7F7F7F7F + std::uint64_t{0}};
  std::uint64_t const extreme = extremes[random() % extremes.size()];
  auto const next = [&]() -> std::uint64_t {
    switch (values) {
      case Values::any:
        return random();
      case Values::small_positive:
        return random() % 256;
      case Values::some_limbs:
        return with_sign ? static_cast<std::int64_t>(random()) >> unused_bits : random() >> unused_bits;
      case Values::extremes:
        return extreme;
      default:
        return between(random, -100, 100);
    }
  };
  std::vector<std::byte> buffer(bytes);
  expr::Operation const convert = expr::find_conversion(Type::uint64, to_type(dtype).value());
  bool const integers = holds_integers(dtype);
  for (std::int64_t at = 0; at + size <= bytes; at += size) {
    std::memcpy(&buffer[at],
                convert(math::pack<unsigned long long>(integers ? next() : random() % 3), {}, {}).unit, size);
  }
  if (values == Values::one_large && integers)
    buffer[(random() % (bytes / size) + 1) * size - 1] = std::byte{0x55};
  return buffer;
}

/// Mostly the batch is outermost, as that is what reaches a back end unchanged.
Placement place_matrices(Random& random, Dims const& shape, DType dtype, bool dense) {
  Dims order;
  for (std::size_t axis = shape.size(); axis-- > 0;) order.push_back(static_cast<std::int64_t>(axis));
  if (!dense && one_in(random, 2)) std::swap(order[0], order[1]);
  if (!dense && one_in(random, 6)) order = random_order(random, shape.size());
  return aligned_placement(random, shape, dtype, order, !dense && one_in(random, 3));
}

MatmulProblem::Array matmul_array(Random& random, Dims shape, std::array<std::int64_t, 2> sides, DType dtype,
                                  Values values, bool dense) {
  for (std::int64_t const side : sides) shape.push_back(side);
  Placement const placement = place_matrices(random, shape, dtype, dense);
  return {dtype, shape, placement, matmul_values(random, placement.bytes, dtype, values)};
}

}  // namespace

View MatmulProblem::view(int which, std::byte* buffer, Device device) const {
  Array const& array = arrays[which];
  return {buffer + array.placement.first, array.dtype, array.shape, array.placement.strides, device};
}

std::vector<std::byte> MatmulProblem::expected() const {
  std::vector result = arrays[0].bytes;
  auto const input = [&](int which) {
    return ConstView(view(which, const_cast<std::byte*>(arrays[which].bytes.data())));
  };
  reference::Backend backend;
  exec::evaluate_with(backend, view(0, result.data()), Expression("a @ b"),
                      {{"a", input(1)}, {"b", input(2)}}, {.dtype = arrays[0].dtype});
  return result;
}

testing::AssertionResult MatmulProblem::has_result(std::span<std::byte const> actual) const {
  std::vector const right = expected();
  auto const wrong = std::ranges::mismatch(right, actual).in1;
  if (wrong == right.end()) return testing::AssertionSuccess();
  testing::AssertionResult failure = testing::AssertionFailure()
                                     << "output byte " << wrong - right.begin() << " is wrong";
  for (Array const& array : arrays) {
    failure << fmt::format("\n  {} of shape {}, strides {}", to_string(array.dtype), to_string(array.shape),
                           to_string(array.placement.strides));
  }
  return failure;
}

MatmulProblem random_matmul(Random& random, MatmulShape const& shape, DType dtype) {
  std::array batches{shape.batch, shape.batch};
  for (std::size_t axis = 0; axis < shape.batch.size(); ++axis) {
    if (one_in(random, 3)) batches[random() % 2][axis] = 1;
  }
  auto const factor = [&](Dims const& batch, std::array<std::int64_t, 2> sides) {
    constexpr std::array narrower{int8, uint8, int16, uint16, int32, uint32};
    DType const other = narrower[random() % narrower.size()];
    bool const widened = holds_integers(dtype) && other.size() < dtype.size() && one_in(random, 2);
    return matmul_array(random, batch, sides, widened ? other : dtype, static_cast<Values>(random() % 6),
                        false);
  };
  return {{matmul_array(random, shape.batch, {shape.m, shape.n}, dtype, Values::any, false),
           factor(batches[0], {shape.m, shape.k}), factor(batches[1], {shape.k, shape.n})}};
}

MatmulProblem dense_matmul(Random& random, MatmulShape const& shape, DType inputs, DType dtype,
                           Values values) {
  return {{matmul_array(random, shape.batch, {shape.m, shape.n}, dtype, Values::any, true),
           matmul_array(random, shape.batch, {shape.m, shape.k}, inputs, values, true),
           matmul_array(random, shape.batch, {shape.k, shape.n}, inputs, values, true)}};
}

Dims random_batch(Random& random, int most_axes) {
  Dims batch;
  for (std::int64_t axes = one_in(random, 2) ? 0 : between(random, 1, most_axes); axes > 0; --axes)
    batch.push_back(between(random, 2, 3));
  return batch;
}

}  // namespace transom::test
