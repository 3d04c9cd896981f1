#include "support/random_copy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "reference/backend.hpp"
#include "support/guarded_buffer.hpp"

namespace transom::test {

bool one_in(Random& random, std::int64_t count) { return between(random, 1, count) == 1; }

std::int64_t one_of(Random& random, std::initializer_list<std::int64_t> values) {
  return values.begin()[between(random, 0, std::ssize(values) - 1)];
}

Dims random_order(Random& random, std::size_t rank) {
  Dims order;
  for (std::size_t axis = 0; axis < rank; ++axis) order.push_back(static_cast<std::int64_t>(axis));
  std::shuffle(order.begin(), order.end(), random);
  return order;
}

Dims random_shape(Random& random, std::int64_t elements) {
  std::int64_t const rank = one_in(random, 8) ? between(random, 0, 12) : between(random, 2, 5);
  std::int64_t const multiple = one_of(random, {1, 1, 4, 16});
  Dims shape;
  for (std::int64_t left = rank; left > 0; --left) {
    double const even_share = std::pow(static_cast<double>(elements), 1.0 / static_cast<double>(left));
    std::int64_t extent = between(random, 1, std::llround(even_share * (left == 1 ? 1 : 2)));
    if (left > 1 && one_in(random, 4)) extent = between(random, 1, 5);
    if (extent > multiple) extent -= extent % multiple;
    elements = std::max<std::int64_t>(1, elements / extent);
    shape.push_back(extent);
  }
  std::shuffle(shape.begin(), shape.end(), random);
  return shape;
}

Placement random_placement(Random& random, Dims const& shape, std::int64_t element_size, Layout layout) {
  bool const strided = layout != Layout::dense;
  Placement placement{.strides = shape, .first = 0, .bytes = element_size};
  std::int64_t stride = element_size;
  for (std::int64_t const axis : random_order(random, shape.size())) {
    if (layout == Layout::strided_or_broadcast && one_in(random, 10)) {
      placement.strides[axis] = 0;
      continue;
    }
    if (strided && one_in(random, 5)) stride += one_of(random, {1, element_size, 3 * element_size, 16});
    std::int64_t const reach = stride * (shape[axis] - 1);
    bool const reversed = strided && one_in(random, 6);
    placement.strides[axis] = reversed ? -stride : stride;
    placement.first += reversed ? reach : 0;
    placement.bytes += reach;
    bool const sliding = layout == Layout::strided_or_broadcast && one_in(random, 10);
    stride *= sliding ? 1 + shape[axis] / 3 : shape[axis];
  }
  std::int64_t const lead = strided ? one_of(random, {0, 1, element_size, 16, 82}) : 0;
  placement.first += lead;
  placement.bytes += lead;
  return placement;
}

View CopyProblem::out_view(void* buffer, Device device) const {
  return {static_cast<std::byte*>(buffer) + out.first, DType::opaque(element_size), shape, out.strides,
          device};
}

ConstView CopyProblem::in_view(void const* buffer, Device device) const {
  return {static_cast<std::byte const*>(buffer) + in.first, DType::opaque(element_size), shape, in.strides,
          device};
}

std::string to_string(CopyProblem const& problem) {
  return fmt::format("{}-byte elements of shape {}, from strides {} at {} to strides {} at {}",
                     problem.element_size, to_string(problem.shape), to_string(problem.in.strides),
                     problem.in.first, to_string(problem.out.strides), problem.out.first);
}

std::int64_t between(Random& random, std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(high - low + 1));
}

void fill_random(std::span<std::byte> bytes, std::uint64_t seed) {
  Random random(seed);
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t const bits = random();
    std::memcpy(&bytes[at], &bits, std::min(sizeof bits, bytes.size() - at));
  }
}

CopyProblem permutation(std::int64_t element_size, Dims const& shape, Dims const& axes) {
  std::byte const unread{};
  ConstView const in = ConstView(&unread, DType::opaque(element_size), shape).transposed(axes);
  ConstView const out(&unread, in.dtype(), in.shape());
  std::int64_t const bytes = in.size() * element_size;
  return {element_size, in.shape(), {out.byte_strides(), 0, bytes}, {in.byte_strides(), 0, bytes}};
}

Placement aligned_placement(Random& random, Dims const& shape, DType dtype, Dims const& order, bool strided) {
  auto const size = static_cast<std::int64_t>(dtype.size());
  std::int64_t const lead = strided ? size * one_of(random, {0, 1, 3, 16}) : 0;
  Placement placement{.strides = shape, .first = lead, .bytes = lead + size};
  std::int64_t stride = size;
  for (std::int64_t const axis : order) {
    if (strided && one_in(random, 5)) stride += size * one_of(random, {1, 3, 16});
    std::int64_t const reach = stride * (shape[axis] - 1);
    bool const reversed = strided && one_in(random, 8);
    placement.strides[axis] = reversed ? -stride : stride;
    placement.first += reversed ? reach : 0;
    placement.bytes += reach;
    stride *= shape[axis];
  }
  return placement;
}

CopyProblem random_copy(Random& random, std::int64_t max_bytes) {
  CopyProblem problem;
  problem.element_size = one_in(random, 5) ? one_of(random, {3, 5, 6, 12, 24, 32, 48, 100, 257})
                                           : one_of(random, {1, 1, 2, 2, 4, 4, 8, 16});
  problem.shape = random_shape(random, std::max<std::int64_t>(1, max_bytes / problem.element_size));
  bool const dense = one_in(random, 2);
  problem.out = random_placement(random, problem.shape, problem.element_size,
                                 dense || one_in(random, 2) ? Layout::dense : Layout::strided);
  problem.in = random_placement(random, problem.shape, problem.element_size,
                                dense ? Layout::dense : Layout::strided_or_broadcast);
  return problem;
}

testing::AssertionResult copies_correctly(CopyProblem const& problem, CopyFunction const& copy) {
  std::vector<std::byte> expected;
  for (auto const flush : {GuardedBuffer::Flush::with_end, GuardedBuffer::Flush::with_start}) {
    GuardedBuffer const in(problem.in.bytes, flush);
    GuardedBuffer const out(problem.out.bytes, flush);
    fill_random(in.bytes(), 1);
    fill_random(out.bytes(), 2);
    if (expected.empty()) {
      expected.assign(out.bytes().begin(), out.bytes().end());
      reference::copy(problem.out_view(expected.data()), problem.in_view(in.data()));
    }
    copy(problem.out_view(out.data()), problem.in_view(in.data()));
    if (expected.empty() || std::memcmp(expected.data(), out.data(), expected.size()) == 0) continue;
    auto const wrong = std::ranges::mismatch(expected, out.bytes()).in1 - expected.begin();
    return testing::AssertionFailure() << "output byte " << wrong << " is wrong for " << to_string(problem);
  }
  return testing::AssertionSuccess();
}

}  // namespace transom::test
