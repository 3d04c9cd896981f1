// A copy among its caller's streams, graphs, contexts, threads and processes, on a real driver.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <latch>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "exec/device/choice.hpp"
#include "exec/device/inventory.hpp"
#include "exec/device/stream.hpp"
#include "gpu/device/caller_api.hpp"
#include "gpu/device/harness.hpp"
#include "gpu/runtime/queue.hpp"
#include "gpu/runtime/runtime.hpp"
#include "os/shared_library.hpp"
#include "support/runtime_checks.hpp"
#include "transom/copy.hpp"

namespace transom::test {
namespace {

namespace fs = std::filesystem;

gpu::CallerApi const& caller() {
  static gpu::CallerApi const api = gpu::load_caller_api(the_gpu);
  return api;
}

gpu::cuda::CallerApi const& cuda() {
  static gpu::cuda::CallerApi const api = gpu::cuda::load_caller_api();
  return api;
}

// Checks that throw, since GoogleTest's own print nothing in a new process.
void require(bool holds, std::string const& what = "a check failed",
             std::source_location where = std::source_location::current()) {
  if (!holds) throw std::runtime_error("line " + std::to_string(where.line()) + ": " + what);
}
void require(testing::AssertionResult const& result,
             std::source_location where = std::source_location::current()) {
  require(static_cast<bool>(result), result.message(), where);
}
void call(gpu::Result result, std::source_location where = std::source_location::current()) {
  require(result == 0, "the driver's error " + std::to_string(result), where);
}

/// Runs `test` in this program started afresh, where its calls are the very first, and then exits normally.
template <class Test>
void in_new_process(Test const& test) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto const run = [&] {
    try {
      test();
      return 0;
    } catch (std::exception const& error) {
      std::cerr << error.what() << '\n';
      return 1;
    }
  };
  EXPECT_EXIT(std::exit(run()), testing::ExitedWithCode(0), "");
}

CopyProblem square() { return reversal(4, {1031, 1031}); }

void* current_context() { return gpu::Runtime::of(the_gpu).driver().current_context(); }

/// Holds a stream still until it is opened. It gives up in the end, so that a wrong wait fails and does not
/// hang.
class Gate {
 public:
  explicit Gate(void* stream) : stream_(stream) { call(caller().add_callback(stream, hold, this, 0)); }
  ~Gate() {
    open_.set_value();
    EXPECT_NO_THROW(device::synchronize(the_gpu, stream_));
  }
  Gate(Gate const&) = delete;
  Gate& operator=(Gate const&) = delete;

  [[nodiscard]] bool is_holding() const { return holding_; }

 private:
  static void hold(void* /*stream*/, gpu::Result /*status*/, void* self) {
    auto& gate = *static_cast<Gate*>(self);
    gate.opened_.wait_for(std::chrono::seconds(10));
    gate.holding_ = false;
  }

  void* stream_;
  std::promise<void> open_;
  std::future<void> opened_ = open_.get_future();
  std::atomic<bool> holding_ = true;
};

using GpuStreams = GpuTest;

TEST_F(GpuStreams, ACallFollowsItsProducerAndWaitsForNothing) {
  gpu::Queue const context(the_gpu, nullptr);
  device::Stream const producer(the_gpu);
  device::Stream const consumer(the_gpu);
  void* const produced = context.driver().create_event(gpu::Timing::off);
  for (Buffers const buffers : {Buffers::separate, Buffers::shared}) {
    Trial trial(square(), buffers, consumer.handle());
    trial.copy();  // The driver itself may wait while it loads a kernel.
    trial.refill(2);
    device::Buffer const& input = trial.input();
    device::Buffer const source(input.size(), the_gpu);
    device::copy_bytes(source.data(), input.data(), input.size(), the_gpu, producer.handle());
    device::fill_bytes(input.data(), std::byte{0}, input.size(), the_gpu, producer.handle());
    producer.synchronize();
    {
      Gate const gate(producer.handle());
      device::copy_bytes(input.data(), source.data(), input.size(), the_gpu, producer.handle());
      context.driver().record(produced, producer.handle());
      context.driver().wait_in_stream(produced, consumer.handle());
      trial.copy();
      EXPECT_TRUE(gate.is_holding());
    }
    EXPECT_TRUE(trial.is_correct());
  }
  context.driver().destroy_event(produced);
}

TEST_F(GpuStreams, TheDefaultStreamsWorkAndLeaveNoContextCurrent) {
  for (std::uintptr_t const stream : {0, 1, 2}) {
    if (stream == 1 && the_gpu.kind() == Device::Kind::hip) continue;  // hipStreamLegacy came with ROCm 6.2.
    EXPECT_TRUE(gpu_copies(square(), Buffers::separate, std::bit_cast<void*>(stream))) << stream;
    EXPECT_TRUE(gpu_copies(square(), Buffers::shared, std::bit_cast<void*>(stream))) << stream;
    EXPECT_EQ(current_context(), nullptr);
  }
}

TEST_F(GpuStreams, ManyThreadsWantTheSameNewKernelsAtOnce) {
  constexpr int count = 16;
  std::latch start(count);
  std::vector<std::jthread> threads(count);
  for (int index = 0; index < count; ++index) {
    threads[index] = std::jthread([&start, index] {
      start.arrive_and_wait();
      device::Stream const stream(the_gpu);
      for (int round = 0; round < 8; ++round) {
        Buffers const buffers = (index + round) % 2 == 0 ? Buffers::separate : Buffers::shared;
        EXPECT_TRUE(gpu_copies(reversal(6, {401 + round, 3, 299}), buffers, stream.handle()));
      }
    });
  }
}

constexpr int global_capture = 0;  // The strictest mode.

void capture_and_replay(Buffers buffers) {
  device::Stream const stream(the_gpu);
  Trial trial(square(), buffers, stream.handle());
  gpu::Queue const context(the_gpu, nullptr);
  void* graph = nullptr;
  call(caller().begin_capture(stream.handle(), global_capture));
  trial.copy();
  call(caller().end_capture(stream.handle(), &graph));
  require(trial.is_untouched());

  void* executable = nullptr;
  call(caller().instantiate(&executable, graph, 0));
  for (std::uint64_t const seed : {2, 3}) {
    trial.refill(seed);
    call(caller().launch_graph(executable, stream.handle()));
    require(trial.is_correct());
  }
}

using GpuGraphs = GpuTest;

TEST_F(GpuGraphs, TheVeryFirstCallIsCaptured) {
  in_new_process([] {
    use_cache("capture");
    capture_and_replay(Buffers::separate);
  });
}

TEST_F(GpuGraphs, TheVeryFirstCallIsCapturedWithItsScratch) {
  in_new_process([] {
    use_cache("capture with scratch");
    capture_and_replay(Buffers::shared);
  });
}

TEST_F(GpuGraphs, AFirstCallSparesAnotherThreadsCapture) {
  in_new_process([] {
    device::Stream const captured(the_gpu);
    device::Stream const other(the_gpu);
    Trial const trial(square(), Buffers::shared, other.handle());
    gpu::Queue const context(the_gpu, nullptr);
    void* graph = nullptr;
    call(caller().begin_capture(captured.handle(), global_capture));
    std::async(std::launch::async, [&] { trial.copy(); }).get();
    call(caller().end_capture(captured.handle(), &graph));
    require(trial.is_correct());
  });
}

using CudaContexts = CudaTest;

TEST_F(CudaContexts, TheCallersOwnContextIsUsedAndKept) {
  in_new_process([] {
    // The second context often gets the first one's handle, but none of its kernels.
    for (int life = 0; life < 2; ++life) {
      void* own = nullptr;
      call(cuda().context_create(&own, 0, the_gpu.index()));
      require(gpu_copies(square(), Buffers::shared));
      require(current_context() == own);
      {
        device::Stream const stream(the_gpu);
        Trial const trial(square(), Buffers::separate, stream.handle());
        call(cuda().context_pop(&own));
        trial.copy();
        require(current_context() == nullptr);
        call(cuda().context_push(own));
        require(trial.is_correct());
      }
      call(cuda().context_destroy(own));
    }
    require(gpu_copies(square()));
  });
}

/// As the CUDA runtime leaves things.
TEST_F(CudaContexts, ThePrimaryContextCanBeResetWhileItIsCurrent) {
  in_new_process([] {
    require(gpu_copies(square(), Buffers::shared));
    void* primary = nullptr;
    call(cuda().primary_context_retain(&primary, the_gpu.index()));
    call(cuda().context_push(primary));
    call(cuda().reset_device(the_gpu.index()));
    require(gpu_copies(square(), Buffers::shared));
  });
}

void reset_the_gpu() {
  if (the_gpu.kind() == Device::Kind::cuda) return call(cuda().reset_device(the_gpu.index()));
  gpu::Pointer<gpu::Result()> reset = nullptr;
  os::SharedLibrary(gpu::hip::locate_runtime()).bind(reset, "hipDeviceReset");
  call(reset());
}

using GpuContexts = GpuTest;

TEST_F(GpuContexts, CallsWorkAfterADeviceReset) {
  in_new_process([] {
    for (int life = 0; life < 3; ++life) {
      require(gpu_copies(square(), Buffers::shared));
      reset_the_gpu();
    }
  });
}

TEST_F(GpuContexts, ACallInAForkedChildIsAClearError) {
  Trial const trial(square());
  pid_t const child = ::fork();
  if (child == 0) ::_exit(fails_with(ErrorCode::device_unavailable, "forked", [&] { trial.copy(); }) ? 0 : 1);
  int status = -1;
  ASSERT_EQ(::waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  trial.copy();
  EXPECT_TRUE(trial.is_correct());
}

/// Lends one buffer, if that is large enough.
struct Lender : Allocator {
  explicit Lender(std::size_t bytes) : buffer(bytes, the_gpu) {}

  void* allocate(std::size_t bytes, Device, void* stream) override {
    last_stream = stream;
    return bytes <= buffer.size() ? buffer.data() : nullptr;
  }
  void deallocate(void* memory, std::size_t, Device, void*) noexcept override { returned.push_back(memory); }

  device::Buffer buffer;
  void* last_stream = nullptr;
  std::vector<void*> returned;
};

using GpuMemory = GpuTest;

TEST_F(GpuMemory, ScratchComesFromTheCallersAllocator) {
  device::Stream const stream(the_gpu);
  Trial const trial(square(), Buffers::shared, stream.handle());
  Lender too_small(16);
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "allocator", [&] { trial.copy(&too_small); }));
  EXPECT_TRUE(trial.is_untouched());

  Lender enough(square().in.bytes);
  trial.copy(&enough);
  EXPECT_TRUE(trial.is_correct());
  EXPECT_EQ(enough.last_stream, stream.handle());
  EXPECT_EQ(enough.returned, std::vector<void*>{enough.buffer.data()});
}

TEST_F(GpuMemory, AFullGpuIsAClearErrorAndLosesNothing) {
  std::size_t const unused = gpu::Queue(the_gpu, nullptr).driver().free_memory_bytes();
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "free of", [&] { device::Buffer(unused * 64, the_gpu); }));
  {
    // More than half of what is free, so there is no room to save it.
    constexpr std::size_t columns = 1 << 20;
    std::size_t const rows = unused / 5 * 3 / columns;
    device::Buffer const buffer(rows * columns, the_gpu);
    std::string const before = "these bytes must stay";
    std::string after(before.size(), ' ');
    device::upload(buffer.data(), before.data(), before.size(), the_gpu);
    EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "scratch", [&] {
      copy(View(buffer.data(), uint8, {columns, rows}, the_gpu),
           View(buffer.data(), uint8, {rows, columns}, the_gpu).transposed());
    }));
    device::download(after.data(), buffer.data(), after.size(), the_gpu);
    EXPECT_EQ(after, before);
  }
  EXPECT_TRUE(gpu_copies(square(), Buffers::shared));
}

TEST_F(GpuMemory, PinnedAndManagedMemoryCanBeOperands) {
  gpu::Queue const queue(the_gpu, nullptr);
  void* const pinned = queue.driver().allocate_pinned(6 * sizeof(int));
  void* managed = nullptr;
  call(caller().allocate_managed(&managed, 6 * sizeof(int), 1));
  auto* const in = static_cast<int*>(pinned);
  auto* const out = static_cast<int*>(managed);
  for (int index = 0; index < 6; ++index) in[index] = index;
  queue.check_pointer(in, "the input");
  queue.check_pointer(out, "the output");
  copy(view(out, {3, 2}, the_gpu), view(in, {2, 3}, the_gpu).transposed());
  device::synchronize(the_gpu);
  EXPECT_EQ(std::vector(out, out + 6), (std::vector{0, 3, 1, 4, 2, 5}));
  queue.driver().free_pinned(pinned);
  queue.driver().free(managed);
}

TEST_F(GpuMemory, OrdinaryHostMemoryIsRefusedUnlessTheGpuReachesIt) {
  gpu::Queue const queue(the_gpu, nullptr);
  std::vector<int> const host(6);
  EXPECT_EQ(!fails_with(ErrorCode::invalid_argument, "host memory",
                        [&] { queue.check_pointer(host.data(), "the input"); }),
            queue.driver().properties(the_gpu.index()).reaches_all_host_memory);
}

bool compiler_is_loaded() {
  return std::ranges::any_of(os::loaded_libraries(), [](fs::path const& file) {
    return file.filename().native().starts_with("libnvrtc");
  });
}

using GpuCache = GpuTest;

TEST_F(GpuCache, ACorruptEntryIsReplacedAndAHitLoadsNoCompiler) {
  bool const can_tell = the_gpu.kind() == Device::Kind::cuda;  // HIP's runtime may load its compiler itself.
  in_new_process([] {
    use_cache("corrupt");
    require(gpu_copies(square()));
  });
  in_new_process([&] {
    for (fs::directory_entry const& entry : fs::directory_iterator(use_cache("corrupt") / "kernels")) {
      auto const middle = static_cast<std::streamoff>(entry.file_size() / 2);
      std::fstream(entry.path(), std::ios::in | std::ios::out | std::ios::binary).seekp(middle) << "damage";
    }
    require(gpu_copies(square()));
    require(!can_tell || compiler_is_loaded());
  });
  in_new_process([&] {
    use_cache("corrupt");
    require(gpu_copies(square()));
    require(!can_tell || !compiler_is_loaded());
  });
}

/// Adds `number` to what its argument points at.
std::string adding_kernel(int number) {
  return "extern \"C\" __global__ void transom_kernel(int* sum) { *sum += " + std::to_string(number) + "; }";
}

TEST_F(GpuCache, EvictionSparesHeldKernelsGraphsAndAnotherThreadsCapture) {
  in_new_process([] {
    constexpr int count = gpu::LoadedKernels::permanent_count + gpu::LoadedKernels::idle_count + 20;
    constexpr int batch = gpu::LoadedKernels::idle_count + 20;
    auto const load = [](int first, int more) {
      in_parallel(more, [&](std::int64_t at) {
        static_cast<void>(gpu::Queue(the_gpu, nullptr).kernel(adding_kernel(first + static_cast<int>(at))));
      });
    };
    load(1000, count);
    device::Stream const stream(the_gpu);
    gpu::Queue const queue(the_gpu, stream.handle());
    device::Buffer const sum(sizeof(int), the_gpu);
    device::fill_bytes(sum.data(), std::byte{0}, sum.size(), the_gpu, stream.handle());
    std::byte* const argument = sum.data();
    std::weak_ptr const unused = queue.kernel(adding_kernel(100));
    gpu::Kernel held = queue.kernel(adding_kernel(1));
    std::weak_ptr const queued = held;

    void* graph = nullptr;
    void* executable = nullptr;
    call(caller().begin_capture(stream.handle(), global_capture));
    queue.launch(queue.kernel(adding_kernel(10)), {.blocks = 1, .threads = 1}, &argument);
    load(2000, batch);
    call(caller().end_capture(stream.handle(), &graph));
    require(unused.expired(), "nothing was evicted during the capture");
    call(caller().instantiate(&executable, graph, 0));

    queue.launch(std::exchange(held, nullptr), {.blocks = 1, .threads = 1}, &argument);
    stream.synchronize();
    load(3000, 2 * batch);
    require(queued.expired(), "a finished kernel was kept");
    call(caller().launch_graph(executable, stream.handle()));
    int result = 0;
    device::download(&result, sum.data(), sizeof result, the_gpu, stream.handle());
    stream.synchronize();
    require(result == 11, std::to_string(result));
    require(!testing::Test::HasFailure(), "a kernel did not load");
  });
}

using GpuDevices = GpuTest;

TEST_F(GpuDevices, TheGpuIsDescribedAndChosen) {
  device::BackEnd const found = device::back_end(the_gpu.kind());
  ASSERT_EQ(found.why_absent, "");
  device::DeviceInfo const& info = found.devices.at(0);
  EXPECT_NE(info.name, "");
  EXPECT_TRUE(info.architecture.starts_with("sm_") || info.architecture.starts_with("gfx"));
  EXPECT_GT(info.multiprocessors, 0);
  EXPECT_GT(info.free_memory_bytes.value_or(0), 0);
  EXPECT_EQ(info.limits.value().warp_size, info.architecture.starts_with("gfx9") ? 64 : 32);
  EXPECT_EQ(device::choose(found.name), the_gpu);
  EXPECT_EQ(device::choose("gpu").kind(), the_gpu.kind());
  std::string const absent = found.name + ":99";
  EXPECT_TRUE(fails_with(ErrorCode::device_unavailable, absent, [&] { device::choose(absent); }));
}

TEST_F(GpuDevices, ATimerWaitsForTheWorkItTimes) {
  device::Stream const stream(the_gpu);
  Trial const trial(square(), Buffers::separate, stream.handle());
  device::Timer timer(the_gpu, stream.handle());
  timer.start();
  trial.copy();
  EXPECT_GT(timer.stop(), 0);
  EXPECT_TRUE(trial.is_correct());
}

}  // namespace
}  // namespace transom::test
