#include "support/in_place_check.hpp"

#include <algorithm>
#include <cmath>

#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "gpu/inplace/plan.hpp"
#include "math/arithmetic.hpp"
#include "reference/backend.hpp"

namespace transom::test {

testing::AssertionResult permutes_in_place(InPlaceProblem const& problem, InPlaceBackend const& backend) {
  auto const& [element_bytes, shape, axes, scratch_bytes, offset] = problem;
  DType const dtype = DType::opaque(element_bytes);
  std::int64_t const bytes = ConstView(&problem, dtype, shape).size() * element_bytes;
  std::vector<std::byte> host(offset + bytes);
  fill_random(host, bytes);
  std::vector<std::byte> expected = host;
  ConstView const permuted = ConstView(&host[offset], dtype, shape).transposed(axes);
  reference::copy(View(&expected[offset], dtype, permuted.shape()), permuted);

  device::Buffer const array(host.size(), backend.device);
  device::upload(array.data(), host.data(), host.size(), backend.device);
  expr::InPlaceTuning tuning = backend.tuning(bytes);
  tuning.scratch_bytes = scratch_bytes;
  tuning.step_bytes = bytes / 1000;
  expr::InPlacePlan const plan = plan_in_place(array.data() + offset, element_bytes, shape, axes, tuning);
  device::Buffer const scratch(plan.scratch_bytes, backend.device);
  expr::for_each_step(plan, array.data() + offset, scratch.data(), backend.copy, backend.transpose_squares);
  device::download(host.data(), array.data(), host.size(), backend.device);
  if (host == expected) return testing::AssertionSuccess();
  return testing::AssertionFailure() << to_string(shape) << " by " << to_string(axes) << ", elements of "
                                     << element_bytes << ", scratch " << scratch_bytes << ", offset "
                                     << offset;
}

std::vector<InPlaceProblem> every_matrix(std::int64_t side) {
  Random random(side);
  std::vector<InPlaceProblem> problems;
  for (std::int64_t rows = 1; rows <= side; ++rows) {
    for (std::int64_t columns = 1; columns <= side; ++columns) {
      std::int64_t const size = one_of(random, {1, 2, 4, 8, 12});
      problems.push_back({size, {rows, columns}, {1, 0}, rows * columns * size / 6});
    }
  }
  return problems;
}

std::vector<InPlaceProblem> squares_of_every_alignment() {
  Random random(12);
  std::vector<InPlaceProblem> problems;
  for (kernels::SquareTile const& transpose_squares : gpu::square_tiles) {
    int const size = transpose_squares.element_bytes;
    int const tile = transpose_squares.side;
    int const in_sector = 32 / size;
    for (int rest = 0; rest <= in_sector; ++rest) {
      for (std::int64_t const side : {one_of(random, {1, 2}) * tile - rest, std::int64_t{2} * tile + rest}) {
        std::int64_t const offset = between(random, 0, in_sector - 1) * size;
        problems.push_back({size, {side <= tile ? 3 : 1, side, side}, {0, 2, 1}, 0, offset});
      }
    }
  }
  return problems;
}

InPlaceProblem random_in_place(Random& random, std::int64_t bytes) {
  std::int64_t const size = one_of(random, {1, 1, 2, 3, 4, 4, 8, 16, 24, 100, 272, 1500});
  std::int64_t const elements = std::max<std::int64_t>(between(random, bytes / 8, bytes) / size, 4);
  InPlaceProblem problem{size, {}, {0, 2, 1}, 0, one_of(random, {0, 0, 0, size, 1, 4, 8})};
  std::int64_t const count = one_of(random, {1, 1, 2, 3});
  auto const root = static_cast<std::int64_t>(std::sqrt(elements / count));
  if (one_in(random, 4)) {
    problem.shape = random_shape(random, elements);
    problem.axes = random_order(random, problem.shape.size());
  } else if (one_in(random, 3)) {
    std::int64_t const side = math::round_up(root, one_of(random, {1, 4, 16}));
    problem.shape = {count, side, side};
  } else {
    std::int64_t const side = between(random, 1, one_in(random, 2) ? root : std::min<std::int64_t>(root, 9));
    problem.shape = {count, side, std::max<std::int64_t>(elements / count / side, 1)};
    if (one_in(random, 2)) std::swap(problem.shape[1], problem.shape[2]);
  }
  problem.scratch_bytes = elements * size / one_of(random, {2, 5, 12, 50});
  return problem;
}

}  // namespace transom::test
