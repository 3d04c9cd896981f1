// What a process keeps of the kernels that it has compiled.
#include <fmt/core.h>
#include <malloc.h>

#include <thread>
#include <vector>

#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "gpu/runtime/fixtures.hpp"
#include "gpu/runtime/queue.hpp"
#include "transom/expression.hpp"

namespace transom::test {
namespace {

class Eviction : public WithMockToolkit {
 protected:
  static constexpr Device the_gpu = Device::cuda(0);
  static constexpr int permanent = gpu::LoadedKernels::permanent_count;
  static constexpr int idle = gpu::LoadedKernels::idle_count;

  /// Launches so many kernels, each once.
  static void launch_kernels(int first, int count, void* stream = nullptr) {
    gpu::Queue const queue(the_gpu, stream);
    for (int number = first; number < first + count; ++number)
      queue.launch(queue.kernel(tiny_kernel(number)), {.blocks = 1, .threads = 32}, &number);
  }
};

TEST_F(Eviction, ALoopOverConstantsStaysBounded) {
  test_in_new_process([&] {
    device::Buffer const buffer(64, the_gpu);
    View const a(buffer.data(), float32, {16}, the_gpu);
    auto const heap_after = [&](int first, int last) {
      for (int k = first; k < last; ++k) evaluate(a, Expression(fmt::format("A * {}", k)), {{"A", a}});
      return static_cast<std::int64_t>(::mallinfo2().uordblks);
    };
    mock->waits = 0;
    std::int64_t const early = heap_after(2, 1500);
    // The mock itself keeps some bytes of each. A kernel's source alone has over 1,000.
    EXPECT_LT(heap_after(1500, 2500) - early, 1000 * 300);
    EXPECT_EQ(mock->loads, 2498);
    EXPECT_LE(mock->modules, 1024);
    EXPECT_LE(mock->events, 1);
    EXPECT_EQ(mock->waits, 0);
  });
}

TEST_F(Eviction, TheFirstKernelsCostNoEventsAndTheLatestStayLoaded) {
  test_in_new_process([&] {
    launch_kernels(0, permanent);
    EXPECT_EQ(mock->events, 0);
    launch_kernels(permanent, 3 * idle);
    EXPECT_EQ(mock->modules, permanent + idle + 1);
    mock->loads = 0;
    launch_kernels(0, permanent);
    for (int round = 0; round < 5; ++round) launch_kernels(permanent + 2 * idle, idle);
    EXPECT_EQ(mock->loads, 0);
    EXPECT_LE(mock->events, 16);
    launch_kernels(permanent, 1);
    EXPECT_EQ(mock->loads, 1);
  });
}

TEST_F(Eviction, SparesWhatIsQueuedHeldOrCaptured) {
  test_in_new_process([&] {
    launch_kernels(0, permanent + 2 * idle);
    device::Stream const slow(the_gpu);
    mock->stalled_stream = slow.handle();
    launch_kernels(1000, 10, slow.handle());
    mock->capturing = true;
    launch_kernels(1000, 1, slow.handle());
    launch_kernels(1010, 1, slow.handle());
    mock->capturing = false;
    gpu::Queue const queue(the_gpu, nullptr);
    gpu::Kernel const held = queue.kernel(tiny_kernel(1011));

    launch_kernels(2000, 2 * idle);
    EXPECT_EQ(mock->modules, permanent + idle + 1 + 12);
    mock->stalled_stream = nullptr;
    launch_kernels(3000, 2 * idle);
    EXPECT_EQ(mock->modules, permanent + idle + 1 + 3);
    EXPECT_NO_THROW(queue.launch(held, {.blocks = 1, .threads = 32}, &held));
    EXPECT_EQ(mock->unsafe_unloads, 0);
    EXPECT_FALSE(mock->capture_spoiled);
  });
}

TEST_F(Eviction, ThreadsEvictAmongEachOthersLaunches) {
  test_in_new_process([&] {
    std::vector<std::jthread> threads(4);
    for (int index = 0; index < 4; ++index)
      threads[index] = std::jthread([=] { EXPECT_NO_THROW(launch_kernels(50 * index, 600)); });
    threads.clear();
    launch_kernels(1000, 1);
    EXPECT_EQ(mock->launches, 2401);
    EXPECT_EQ(mock->modules, permanent + idle + 1);
  });
}

TEST_F(Eviction, AContextThatHasBeenReplacedIsForgotten) {
  test_in_new_process([&] {
    std::weak_ptr<gpu::LoadedKernel> const kernel = gpu::Queue(the_gpu, nullptr).kernel(tiny_kernel());
    launch_kernels(0, 1);
    EXPECT_FALSE(kernel.expired());
    mock->destroy_context(mock->launch_context);
    launch_kernels(0, 1);
    EXPECT_TRUE(kernel.expired());
  });
}

}  // namespace
}  // namespace transom::test
