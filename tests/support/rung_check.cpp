#include "support/rung_check.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "bench/host_loops.hpp"
#include "core/dtypes.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "math/arithmetic.hpp"
#include "reference/verify.hpp"
#include "support/guarded_buffer.hpp"

namespace transom::test {

using ladders::Task;

void expect_right(ladders::Rung const& rung, Task task, DType dtype, ladders::Sizes sizes,
                  ladders::Venue const& venue, ladders::LaunchRequest const& launch) {
  auto const [m, n, k] = sizes;
  GuardedBuffer const out((task == Task::sum ? 1 : m * n) * dtype.size());
  GuardedBuffer const a(m * (task == Task::matmul ? k : n) * dtype.size());
  GuardedBuffer const b(n * (task == Task::matmul ? k : m) * dtype.size());
  std::ranges::fill(out.bytes(), std::byte{0xFF});
  bench::fill_with_operands(a.data(), a.bytes().size(), dtype, m);
  bench::fill_with_operands(b.data(), b.bytes().size(), dtype, ~n);

  Device const device = venue.memory_for(rung);
  std::vector<device::Buffer> buffers;
  auto const place = [&](GuardedBuffer const& host) {
    if (device == Device::cpu()) return host.data();
    device::upload(buffers.emplace_back(host.bytes().size(), device).data(), host.data(), host.bytes().size(),
                   device);
    return buffers.back().data();
  };
  ladders::Problem const placed{task, dtype, {place(out), place(a), place(b), sizes}};
  prepare(rung, placed, venue, launch)();
  if (device != Device::cpu()) device::download(out.data(), placed.arrays.out, out.bytes().size(), device);

  ladders::Problem const problem{task, dtype, {out.data(), a.data(), b.data(), sizes}};
  reference::Verdict const verdict =
      reference::verify(problem.out(), ladder_of(task).expression, problem.operands());
  EXPECT_EQ(verdict.wrong + verdict.undecided, 0)
      << ladder_of(task).name << "/" << rung.name << " in " << to_string(dtype) << " at " << m << " x " << n
      << " x " << k << ": " << verdict.example;
}

std::vector<DType> kernel_dtypes(Task task) {
  std::vector<DType> dtypes;
  for (int number = 0; number < math::type_count; ++number) {
    if (has_kernels(task, math::Type{number})) dtypes.push_back(to_dtype(math::Type{number}));
  }
  return dtypes;
}

ladders::Sizes random_sizes(Task task, std::int64_t longest, std::mt19937_64& random) {
  auto const side = [&] {
    return std::llround(std::pow(longest, std::sqrt(std::uniform_real_distribution()(random))));
  };
  if (task == Task::add || task == Task::sum) return {1, side() * side()};
  return {side(), side(), task == Task::matmul ? side() : 1};
}

ladders::LaunchRequest random_fused_launch(ladders::Rung const& rung, ladders::Sizes sizes,
                                           std::mt19937_64& random) {
  auto const up_to = [&](std::int64_t most) {
    return std::uniform_int_distribution<std::int64_t>(1, most)(random);
  };
  ladders::Cover const cover = rung.kernel->cover;
  std::int64_t const height = cover == ladders::Cover::flat_rows ? 1 : up_to(40);
  hardware::Dim3 const block{up_to(1024 / height), height};
  std::int64_t const threads = cover == ladders::Cover::flat_rows      ? sizes.m
                               : cover == ladders::Cover::flat_columns ? sizes.n
                                                                       : sizes.m * sizes.n;
  std::int64_t const least = math::divide_up(threads, block.x * block.y);
  std::int64_t const blocks = least + up_to(least + 1) - 1;
  std::int64_t const rows =
      cover == ladders::Cover::flat_elements ? up_to(std::min<std::int64_t>(blocks, 65535)) : 1;
  return {hardware::Dim3{math::divide_up(blocks, rows), rows}, block};
}

}  // namespace transom::test
