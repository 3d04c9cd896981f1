// The table of architectures and the count of resident blocks, against the driver's own answers.
#include <fmt/core.h>

#include <cstddef>
#include <set>
#include <string>

#include "arch/architectures.hpp"
#include "gpu/device/caller_api.hpp"
#include "gpu/device/harness.hpp"
#include "gpu/runtime/queue.hpp"
#include "transom/hardware.hpp"

namespace transom::test {
namespace {

class DriverOccupancy : public CudaTest {
 protected:
  /// Straight from the table, where the queue's limits are partly the device's.
  static hardware::Architecture tabled(gpu::Queue const& queue) {
    return arch::nearest_cuda_architecture(queue.limits().version);
  }
};

/// A kernel that is never run. All its values are live at once, so each takes a register.
std::string kernel_holding(int values, int static_shared_words) {
  return fmt::format(R"(extern "C" __global__ void transom_kernel(unsigned volatile* data) {{
  unsigned held[{0}];
#pragma unroll
  for (int at = 0; at < {0}; ++at) held[at] = data[threadIdx.x + at];
#if {1}
  __shared__ unsigned volatile words[{1}];
  words[threadIdx.x] = held[0];
  __syncthreads();
  held[0] = words[threadIdx.y];
#endif
#pragma unroll
  for (int at = 0; at < {0}; ++at) data[threadIdx.x + at] = held[{0} - 1 - at];
}}
)",
                     values, static_shared_words);
}

TEST_F(DriverOccupancy, TheTableHasTheDevicesLimits) {
  gpu::Queue const queue(the_gpu, nullptr);
  hardware::Architecture const table = tabled(queue);
  gpu::cuda::CallerApi const api = gpu::cuda::load_caller_api();
  int handle = 0;
  ASSERT_EQ(api.device_get(&handle, the_gpu.index()), 0);
  auto const attribute = [&](int number) {  // A CUdevice_attribute.
    int value = -1;
    EXPECT_EQ(api.device_attribute(&value, number, handle), 0);
    return value;
  };
  EXPECT_EQ(table.max_threads_per_block, attribute(1));
  EXPECT_EQ(table.max_block.x, attribute(2));
  EXPECT_EQ(table.max_block.y, attribute(3));
  EXPECT_EQ(table.max_block.z, attribute(4));
  EXPECT_EQ(table.max_grid.x, attribute(5));
  EXPECT_EQ(table.max_grid.y, attribute(6));
  EXPECT_EQ(table.max_grid.z, attribute(7));
  EXPECT_EQ(table.shared_bytes_per_block, attribute(8));
  EXPECT_EQ(table.warp_size, attribute(10));
  EXPECT_EQ(table.max_registers_per_block, attribute(12));
  EXPECT_EQ(table.max_threads_per_multiprocessor, attribute(39));
  EXPECT_EQ(table.shared_bytes_per_multiprocessor, attribute(81));
  EXPECT_EQ(table.registers_per_multiprocessor, attribute(82));
  EXPECT_EQ(table.max_shared_bytes_per_block, attribute(97));
  EXPECT_EQ(table.max_blocks_per_multiprocessor, attribute(106));
  EXPECT_EQ(table.reserved_shared_bytes, attribute(111));
}

TEST_F(DriverOccupancy, BlocksPerMultiprocessorEqualTheDrivers) {
  constexpr int static_shared_bytes = 1;  // CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
  constexpr int register_count = 4;       // CU_FUNC_ATTRIBUTE_NUM_REGS
  gpu::Queue const queue(the_gpu, nullptr);
  hardware::Architecture const table = tabled(queue);
  gpu::cuda::CallerApi const api = gpu::cuda::load_caller_api();
  std::set<int> register_counts;
  for (int const values : {1, 30, 45, 70, 125, 200}) {
    void* const function = queue.kernel(kernel_holding(values, values % 2 == 0 ? 1024 : 0))->module.function;
    int registers = 0;
    int fixed_bytes = 0;
    ASSERT_EQ(api.function_attribute(&registers, register_count, function), 0);
    ASSERT_EQ(api.function_attribute(&fixed_bytes, static_shared_bytes, function), 0);
    register_counts.insert(registers);
    int const most_bytes = table.max_shared_bytes_per_block - fixed_bytes;
    ASSERT_EQ(api.function_set_attribute(function, gpu::cuda::max_dynamic_shared_bytes, most_bytes), 0);

    int wrong = 0;
    for (int const bytes : {0, 1, 6272, 6273, 16384, 20000, 32768, most_bytes / 2, most_bytes}) {
      for (int threads = 16; threads <= table.max_threads_per_block && wrong < 5; threads += 16) {
        int theirs = 0;
        int const status = api.resident_blocks(&theirs, function, threads, bytes);
        int const ours = hardware::occupancy(table, {threads, registers, fixed_bytes + bytes}).blocks_per_sm;
        if (ours == (status == 0 ? theirs : 0)) continue;
        ++wrong;
        ADD_FAILURE() << fmt::format(
            "{} threads, {} registers, {} + {} bytes: {} blocks against {}, with status {}", threads,
            registers, fixed_bytes, bytes, ours, theirs, status);
      }
    }
  }
  EXPECT_GE(register_counts.size(), 5U);
}

}  // namespace
}  // namespace transom::test
