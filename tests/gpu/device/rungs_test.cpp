#include <gtest/gtest.h>

#include "exec/device/inventory.hpp"
#include "gpu/device/harness.hpp"
#include "support/rung_check.hpp"

namespace transom::test {
namespace {

using ladders::Sizes;
using ladders::Task;

class GpuRungs : public GpuTest {
 protected:
  static ladders::Venue venue() { return {the_gpu, device::describe(the_gpu).limits.value()}; }
};

TEST_F(GpuRungs, AreRightForAnyShapeAndDType) {
  struct Job {
    Task task;
    ladders::Rung const* rung;
    DType dtype;
  };
  std::vector<Job> jobs;
  for (ladders::Ladder const& ladder : ladders::ladders()) {
    for (ladders::Rung const& rung : ladder.rungs) {
      for (DType const dtype : kernel_dtypes(ladder.task)) {
        if (rung.kernel) jobs.push_back({ladder.task, &rung, dtype});
      }
    }
  }
  in_parallel(std::ssize(jobs), [&, place = venue()](std::int64_t index) {
    auto const [task, rung, dtype] = jobs[index];
    std::mt19937_64 random(index);
    for (int round = 0; round < 3; ++round)
      expect_right(*rung, task, dtype, random_sizes(task, task == Task::matmul ? 200 : 1500, random), place);
  });
}

TEST_F(GpuRungs, TakeMoreRowsThanAGridHasInY) {
  for (Task const task : {Task::transpose, Task::fused, Task::matmul}) {
    for (ladders::Rung const& rung : ladder_of(task).rungs) {
      if (rung.kernel)
        expect_right(rung, task, int32, {65536 * 64 + 3, 2, task == Task::matmul ? 2 : 1}, venue());
    }
  }
}

TEST_F(GpuRungs, TheFusedOnesAreRightUnderAnyLaunchWithEnoughThreads) {
  std::vector<Sizes> shapes{{2, 2}, {2, 8192}, {8192, 2}, {8192, 8192}, {8191, 1025}};
  std::mt19937_64 seeds(3);
  while (shapes.size() < 12) shapes.push_back(random_sizes(Task::fused, 4096, seeds));
  std::vector<char const*> const names{"per-row-column", "per-column-row", "per-element"};
  in_parallel(std::ssize(shapes) * std::ssize(names), [&, place = venue()](std::int64_t index) {
    ladders::Rung const& rung = *ladder_of(Task::fused).find(names[index % names.size()]);
    Sizes const sizes = shapes[index / names.size()];
    std::mt19937_64 random(index);
    expect_right(rung, Task::fused, int64, sizes, place);
    expect_right(rung, Task::fused, int64, sizes, place, random_fused_launch(rung, sizes, random));
  });
}

}  // namespace
}  // namespace transom::test
