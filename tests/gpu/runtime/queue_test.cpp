// Starting the driver, choosing a context and loading kernels, against the mock driver.
#include "gpu/runtime/queue.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <thread>
#include <vector>

#include "exec/device/choice.hpp"
#include "exec/device/inventory.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "gpu/runtime/cuda/cuda.hpp"
#include "gpu/runtime/fixtures.hpp"
#include "transom/copy.hpp"

namespace transom::test {
namespace {

using gpu::Queue;
using gpu::cuda::start_driver;

constexpr Device first_gpu = Device::cuda(0);
constexpr Device second_gpu = Device::cuda(1);

using Starting = WithMockDriver;

TEST_F(Starting, SaysWhyItCannot) {
  auto const refused = [](char const* words, char const* library = "libcuda.so.1") {
    return fails_with(ErrorCode::device_unavailable, words, [&] { start_driver(library); });
  };
  EXPECT_TRUE(refused("no NVIDIA driver is installed", "libtransom-no-such-driver.so.1"));
  EXPECT_TRUE(refused("has no function cuDriverGetVersion", "libc.so.6"));
  mock->init_result = gpu::cuda::error_no_device;
  EXPECT_TRUE(refused("finds no GPU"));
  mock->init_result = gpu::cuda::error_stub_library;
  EXPECT_TRUE(refused("stub"));
  mock->init_result = gpu::cuda::error_not_initialized;
  EXPECT_TRUE(refused("forked"));
  mock->init_result = 999;
  EXPECT_TRUE(refused("the mock refuses (MOCK_ERROR)"));
  mock->version = 11080;
  EXPECT_TRUE(refused("only CUDA 11.8"));
}

TEST_F(Starting, AnAbsentDeviceIsAnError) {
  auto const refused = [](Device device, char const* words) {
    return fails_with(ErrorCode::device_unavailable, words, [&] { Queue(device, nullptr); });
  };
  EXPECT_TRUE(refused(Device::cuda(3), "cuda:3 is not available: the driver finds 3 GPUs"));
  EXPECT_TRUE(refused(Device::cuda(-1), "cuda:-1"));
  EXPECT_TRUE(refused(Device::hip(0), "hip:0 is not available"));
}

TEST_F(Starting, AFailureIsTheReasonInEveryLaterAnswer) {
  expect_in_new_process([&] {
    mock->init_result = gpu::cuda::error_no_device;
    return fails_with(ErrorCode::device_unavailable, "finds no GPU", [] { device::choose("gpu"); }) &&
           fails_with(ErrorCode::device_unavailable, "finds no GPU", [] { device::Buffer(1, first_gpu); }) &&
           device::back_end(Device::Kind::cuda).why_absent.find("finds no GPU") != std::string::npos &&
           !device::find_gpu() && mock->inits == 1;
  });
}

TEST_F(Starting, CpuWorkStartsNoDriver) {
  expect_in_new_process([&] {
    std::array values{0, 1, 2, 3};
    View const a = view(values.data(), {2, 2}, device::choose("auto"));
    copy(a, a.transposed());
    device::Stream(a.device()).synchronize();
    return values[1] == 2 && device::back_end(Device::Kind::cpu).devices.size() == 1 && mock->inits == 0;
  });
}

TEST_F(Starting, AForkedChildIsRefusedAndCanStillCleanUp) {
  device::Buffer buffer(16, first_gpu);
  pid_t const child = ::fork();
  if (child == 0) {
    buffer = {};
    ::_exit(fails_with(ErrorCode::device_unavailable, "forked", [] { Queue(first_gpu, nullptr); }) ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(::waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_NO_THROW(Queue(first_gpu, nullptr));
}

TEST_F(Starting, TheRuntimeOutlivesStaticObjects) {
  expect_in_new_process([] {
    static device::Buffer destroyed_at_exit;
    destroyed_at_exit = device::Buffer(16, first_gpu);
    return destroyed_at_exit.data() != nullptr;
  });
}

class Contexts : public WithMockDriverAndNvrtc {
 protected:
  /// The context in which a kernel ran. The mock refuses a kernel or a stream of any other.
  void* launch(Device device, void* stream = nullptr) {
    void* const before = current();
    {
      Queue const queue(device, stream);
      queue.launch(queue.kernel(tiny_kernel()), {.blocks = 1, .threads = 32}, &stream);
    }
    EXPECT_EQ(current(), before);
    EXPECT_EQ(mock->launch_stream, stream);
    return mock->launch_context;
  }

  [[nodiscard]] void* current() const {
    void* context = nullptr;
    api.context_current(&context);
    return context;
  }

  [[nodiscard]] void* primary(Device device) const {
    void* context = nullptr;
    api.primary_context_retain(&context, device.index());
    return context;
  }

  void pop() const {
    void* context = nullptr;
    api.context_pop(&context);
  }
};

TEST_F(Contexts, WithNoneCurrentThePrimaryIsUsed) {
  for (std::uintptr_t const stream : {0, 1, 2}) {
    for (Device const device : {first_gpu, second_gpu}) {
      void* const used = launch(device, std::bit_cast<void*>(stream));
      EXPECT_EQ(used, primary(device));
    }
  }
}

TEST_F(Contexts, TheCurrentOneIsUsedIfItIsOnTheDevice) {
  void* const own = mock->create_context(0);
  api.context_push(own);
  EXPECT_EQ(launch(first_gpu), own);
  EXPECT_EQ(launch(second_gpu), primary(second_gpu));
  pop();
}

TEST_F(Contexts, TheStreamsOwnComesFirst) {
  void* const own = mock->create_context(0);
  api.context_push(own);
  device::Stream const stream(first_gpu);
  pop();
  api.context_push(primary(first_gpu));
  EXPECT_EQ(launch(first_gpu, stream.handle()), own);
  pop();

  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument,
                         "the stream belongs to cuda:0, but the arrays are on cuda:1",
                         [&] { Queue(second_gpu, stream.handle()); }));
  EXPECT_EQ(current(), nullptr);
  mock->destroy_context(own);
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, "destroyed", [&] { Queue(first_gpu, stream.handle()); }));
}

TEST_F(Contexts, AReusedHandleIsANewContext) {
  std::vector<void*> handles;
  std::vector<std::uint64_t> ids;
  for (int life = 0; life < 2; ++life) {
    handles.push_back(mock->create_context(0));
    api.context_push(handles.back());
    EXPECT_EQ(launch(first_gpu), handles.back());
    ids.push_back(Queue(first_gpu, nullptr).context_id());
    mock->destroy_context(handles.back());
    EXPECT_EQ(launch(first_gpu), primary(first_gpu)) << "a dead context is current";
    pop();
  }
  EXPECT_EQ(handles[0], handles[1]);
  EXPECT_NE(ids[0], ids[1]);
}

TEST_F(Contexts, AResetPrimaryIsRevivedAndItsKernelsReloaded) {
  void* const context = launch(first_gpu);
  mock->loads = 0;
  mock->destroy_context(context);
  EXPECT_EQ(launch(first_gpu), context);
  EXPECT_EQ(launch(first_gpu), context);
  EXPECT_EQ(mock->loads, 1);
}

using Kernels = WithMockDriverAndNvrtc;

TEST_F(Kernels, ManyThreadsLoadEachOnce) {
  {
    std::vector<std::jthread> threads(8);
    for (int index = 0; index < 8; ++index) {
      threads[index] = std::jthread([index] {
        device::Stream const stream(first_gpu);
        for (int round = 0; round < 50; ++round) {
          Queue const queue(first_gpu, stream.handle());
          queue.launch(queue.kernel(tiny_kernel(100 + (index + round) % 2)), {.blocks = 1, .threads = 32},
                       &round);
        }
      });
    }
  }
  EXPECT_EQ(mock->loads, 2);
  EXPECT_EQ(mock->launches, 400);
}

TEST_F(Kernels, TheDriversRefusalsAreErrors) {
  Queue const queue(first_gpu, nullptr);
  mock->reject_next_load = true;
  EXPECT_TRUE(fails_with(ErrorCode::device_failure, "loading a kernel failed",
                         [&] { return queue.kernel(tiny_kernel(200)); }));
  EXPECT_TRUE(fails_with(ErrorCode::device_failure, "launching a kernel failed", [&] {
    queue.launch(queue.kernel(tiny_kernel(200)), {.blocks = 1, .threads = 2048}, &queue);
  }));
}

TEST_F(Kernels, AFirstCopyWithScratchNeitherWaitsNorSpoilsACapture) {
  expect_in_new_process([&] {
    device::Stream const stream(first_gpu);
    device::Buffer const buffer(sizeof(float) * 91 * 91, first_gpu);
    View const a(buffer.data(), float32, {91, 91}, first_gpu);
    mock->waits = 0;
    mock->capturing = true;
    copy(a, a.transposed(), {.stream = stream.handle()});
    return mock->launches > 0 && mock->scratch_allocations == 1 && mock->bytes_in_use == buffer.size() &&
           mock->waits == 0 && !mock->capture_spoiled;
  });
}

TEST_F(Kernels, ACopyWorksAfterItsThreadsPlansAreDestroyed) {
  static constexpr auto transpose = [] {
    device::Buffer const in(sizeof(float) * 35, first_gpu);
    device::Buffer const out(in.size(), first_gpu);
    copy(View(out.data(), float32, {7, 5}, first_gpu),
         ConstView(in.data(), float32, {5, 7}, first_gpu).transposed());
  };
  struct CopiesLast {
    ~CopiesLast() { transpose(); }
  };
  std::thread([] {
    thread_local CopiesLast const made_first_so_destroyed_last;
    transpose();
  }).join();
  EXPECT_EQ(mock->launches, 2);
}

TEST_F(Kernels, AnEmptyCopyLaunchesNothing) {
  View const empty(nullptr, float32, {1, 0, 32, 32}, first_gpu);
  copy(empty, empty.transposed({0, 1, 3, 2}));
  EXPECT_EQ(mock->launches + mock->loads, 0);
}

using Pointers = WithMockDriver;

TEST_F(Pointers, ThoseThatTheGpuCannotReachAreRefused) {
  device::Buffer const here(64, first_gpu);
  device::Buffer const elsewhere(64, second_gpu);
  int const on_host = 0;
  EXPECT_NO_THROW(Queue(Device::cuda(2), nullptr).check_pointer(&on_host, "the input")) << "this one has HMM";

  Queue const queue(first_gpu, nullptr);
  EXPECT_NO_THROW(queue.check_pointer(here.data() + 63, "the input"));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "host memory",
                         [&] { queue.check_pointer(&on_host, "the input"); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "another GPU",
                         [&] { queue.check_pointer(elsewhere.data(), "the input"); }));
  mock->capturing = true;
  EXPECT_NO_THROW(queue.check_pointer(&on_host, "the input")) << "it may be the graph's own memory";
}

}  // namespace
}  // namespace transom::test
