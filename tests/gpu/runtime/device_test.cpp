// The device layer, on the CPU and on the mock driver's GPUs.
#include <bit>
#include <utility>
#include <vector>

#include "exec/device/choice.hpp"
#include "exec/device/inventory.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "gpu/runtime/fixtures.hpp"

// Left to themselves, the sanitizers abort on an allocation that cannot succeed.
// NOLINTBEGIN(readability-identifier-naming,clang-diagnostic-reserved-identifier)
extern "C" TRANSOM_API char const* __asan_default_options() { return "allocator_may_return_null=1"; }
extern "C" TRANSOM_API char const* __tsan_default_options() { return "allocator_may_return_null=1"; }
// NOLINTEND(readability-identifier-naming,clang-diagnostic-reserved-identifier)

namespace transom::test {
namespace {

using namespace transom::device;

using Memory = WithMockDriver;

TEST_F(Memory, BytesMakeARoundTripOnEveryDevice) {
  for (Device const device : {Device::cpu(), Device::cuda(1)}) {
    Stream const stream(device);
    Buffer const first(6, device);
    Buffer const second(6, device);
    std::string text = "abcdef";
    upload(first.data(), text.data(), 6, device, stream.handle());
    fill_bytes(first.data() + 2, std::byte{'-'}, 2, device, stream.handle());
    copy_bytes(second.data(), first.data(), 6, device, stream.handle());
    download(text.data(), second.data(), 6, device, stream.handle());
    EXPECT_EQ(text, "ab--ef");
  }
  EXPECT_EQ(mock->bytes_in_use, 0U);
}

TEST_F(Memory, ABufferHasOneOwner) {
  Buffer first(100, Device::cuda(0));
  std::byte* const data = first.data();
  Buffer second(7, Device::cuda(0));
  second = std::move(first);
  EXPECT_EQ(second.data(), data);
  EXPECT_EQ(mock->bytes_in_use, 100U);
  EXPECT_EQ(Buffer(0, Device::cuda(0)).data(), nullptr);
}

TEST_F(Memory, HostBuffersAreAligned) {
  EXPECT_EQ(std::bit_cast<std::uintptr_t>(Buffer(1).data()) % 64, 0U);
  EXPECT_EQ(std::bit_cast<std::uintptr_t>(Buffer(5 << 20).data()) % 4096, 0U);
}

TEST_F(Memory, AFullDeviceIsAnErrorThatNamesTheSizes) {
  Buffer const most(48 << 20, Device::cuda(0));
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "20.0 MiB on cuda:0, which has 16.0 MiB free of 64.0 MiB",
                         [] { Buffer(20 << 20, Device::cuda(0)); }));
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "20.0 MiB of scratch on cuda:0",
                         [] { Scratch(20 << 20, Device::cuda(0), {}); }));
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "4.0 EiB on cpu", [] { Buffer(std::size_t{1} << 62); }));
}

struct OneBlock : Allocator {
  void* allocate(std::size_t bytes, Device, void*) override {
    return bytes <= block.size() ? block.data() : nullptr;
  }
  void deallocate(void*, std::size_t bytes, Device, void*) noexcept override { returned.push_back(bytes); }

  std::vector<std::byte> block = std::vector<std::byte>(64);
  std::vector<std::size_t> returned;
};

TEST_F(Memory, ScratchPrefersTheCallersAllocator) {
  for (Device const device : {Device::cpu(), Device::cuda(0)}) {
    OneBlock allocator;
    EXPECT_EQ(Scratch(40, device, {.allocator = &allocator}).data(), allocator.block.data());
    EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "refused 65 bytes",
                           [&] { Scratch(65, device, {.allocator = &allocator}); }));
    EXPECT_EQ(allocator.returned, std::vector<std::size_t>{40});
  }
  EXPECT_EQ(mock->scratch_allocations, 0);
}

TEST_F(Memory, WithoutPoolsScratchIsFreedAfterItsStreamAndCannotBeCaptured) {
  std::size_t const before = mock->bytes_in_use;
  {
    Scratch const scratch(100, Device::cuda(2), {});
    EXPECT_EQ(mock->bytes_in_use, before + 100);
    mock->waits = 0;
  }
  EXPECT_EQ(mock->waits, 2) << "for the stream, and in freeing";
  EXPECT_EQ(mock->bytes_in_use, before);
  mock->capturing = true;
  EXPECT_TRUE(fails_with(ErrorCode::device_unavailable, "needs an allocator",
                         [] { Scratch(1, Device::cuda(2), {}); }));
  EXPECT_FALSE(mock->capture_spoiled);
}

using Timers = WithMockDriver;

TEST_F(Timers, OnAGpuWaitAndGiveSeconds) {
  Timer timer(Device::cuda(0));
  timer.start();
  EXPECT_EQ(mock->waits, 0);
  EXPECT_EQ(timer.stop(), 0.25);
  EXPECT_EQ(mock->waits, 1);
}

using Inventory = WithMockDriverAndNvrtc;

TEST_F(Inventory, ListsEveryBackEnd) {
  std::vector<BackEnd> const all = back_ends();
  ASSERT_EQ(all.size(), 3U);
  DeviceInfo const& cpu = all[0].devices.at(0);
  EXPECT_NE(cpu.name, "");
  EXPECT_GT(cpu.multiprocessors, 0);
  EXPECT_GT(cpu.memory_bytes, 0);

  BackEnd const& cuda = all[1];
  EXPECT_EQ(cuda.why_absent, "");
  EXPECT_EQ(cuda.driver, "13.0");
  ASSERT_EQ(cuda.devices.size(), 3U);
  EXPECT_EQ(cuda.devices[0].name, "Mock GPU 0");
  EXPECT_EQ(cuda.devices[0].architecture, "sm_90");
  EXPECT_EQ(cuda.devices[0].load, 0.9);
  EXPECT_EQ(cuda.devices[1].limits.value().shared_bytes_per_block, 48 << 10);
  EXPECT_EQ(cuda.devices[2].load, std::nullopt);
  EXPECT_EQ(cuda.devices[2].free_memory_bytes, mock_memory_bytes);

  EXPECT_NE(all[2].why_absent.find("libamdhip64"), std::string::npos);
}

TEST_F(Inventory, NamesChooseDevices) {
  EXPECT_EQ(choose("auto"), Device::cpu());
  EXPECT_EQ(choose("cpu"), Device::cpu());
  EXPECT_EQ(choose("cuda"), Device::cuda(0));
  EXPECT_EQ(choose("cuda:2"), Device::cuda(2));
  EXPECT_EQ(choose("gpu"), Device::cuda(1));
  for (char const* const absent : {"cuda:3", "hip", "hip:1"}) {
    EXPECT_TRUE(is_device_name(absent));
    EXPECT_TRUE(fails_with(ErrorCode::device_unavailable, absent, [&] { choose(absent); }));
  }
  for (char const* const bad :
       {"", "CUDA", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999", "gpu:0", "cpu:0"}) {
    EXPECT_FALSE(is_device_name(bad)) << bad;
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "is not a device", [&] { choose(bad); }));
  }
}

using Choice = WithMockDriver;

TEST_F(Choice, GpusWithoutACompilerAreListedButRefused) {
  expect_in_new_process([] {
    TemporaryFolder const empty;
    ScopedVariable const nowhere("TRANSOM_NVRTC", empty.path().c_str());
    BackEnd const cuda = back_end(Device::Kind::cuda);
    return cuda.devices.size() == 3 && cuda.why_absent.find("libnvrtc") != std::string::npos &&
           fails_with(ErrorCode::device_unavailable, "libnvrtc", [] { choose("gpu"); }) &&
           fails_with(ErrorCode::device_unavailable, "libnvrtc", [] { choose("cuda"); });
  });
}

TEST_F(Choice, AVariableNamesTheKindOfGpu) {
  ScopedVariable const amd("TRANSOM_GPU", "hip");
  EXPECT_TRUE(fails_with(ErrorCode::device_unavailable, "libamdhip64", [] { choose("gpu"); }));
  ScopedVariable const neither("TRANSOM_GPU", "rocm");
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "'rocm', not cuda or hip", [] { find_gpu(); }));
}

TEST_F(Choice, FreeMemoryDecidesBetweenSimilarLoads) {
  auto const gpu = [](int index, double load, std::int64_t free_bytes) {
    DeviceInfo info;
    info.device = Device::cuda(index);
    info.load = load;
    info.free_memory_bytes = free_bytes;
    return info;
  };
  EXPECT_EQ(least_busy(std::vector{gpu(0, 0.8, 900), gpu(1, 0.0, 10), gpu(2, 0.02, 500)}), Device::cuda(2));
  EXPECT_EQ(least_busy({}), std::nullopt);
}

}  // namespace
}  // namespace transom::test
