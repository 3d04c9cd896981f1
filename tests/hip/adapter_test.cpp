// What the adapter does only on ROCm, and so not over CUDA, on a mock of it.
#include <elf.h>

#include <cstring>
#include <filesystem>

#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "gpu/runtime/hip/hip.hpp"
#include "hip/fixture.hpp"
#include "support/runtime_checks.hpp"
#include "support/temporary_folder.hpp"
#include "transom/copy.hpp"

namespace transom::test {
namespace {

namespace fs = std::filesystem;

TEST_F(HipAdapter, EachReleaseGivesTheTargetAndTheWidthOfAWave) {
  for (auto const& [version, text] :
       {std::pair{50'221'153, "5.2"}, {60'342'134, "6.3"}, {70'051'831, "7.0"}}) {
    mock->version = version;
    std::unique_ptr const driver = start();
    EXPECT_EQ(driver->version(), text);
    arch::GpuLimits const first = driver->properties(0).limits;
    EXPECT_EQ(first.target, "gfx90a");
    EXPECT_EQ(first.warp_size, 64);
    EXPECT_EQ(first.shared_bytes_per_block, 64 << 10);
    EXPECT_EQ(driver->properties(1).limits.warp_size, 32);
    EXPECT_EQ(driver->properties(1).name, "AMD gfx1030");
    EXPECT_EQ(driver->classify(&first, 0), gpu::PointerKind::unknown);
    EXPECT_EQ(driver->classify(driver->allocate(1), 0), gpu::PointerKind::reachable);
    EXPECT_EQ(mock->last_error, 0);
  }
}

TEST_F(HipAdapter, AnOldReleaseIsRefusedByName) {
  mock->version = 50'120'531;
  EXPECT_TRUE(fails_with(ErrorCode::device_unavailable, "ROCm 5.1; install 5.2", [&] { return start(); }));
}

TEST_F(HipAdapter, ScratchComesFromAPoolOnlyWhereThatIsSound) {
  struct Case {
    int version;
    bool has_pools;
    int device;
    bool takes_pool;
  };
  for (Case const given : {Case{50'221'153, false, 0, false}, Case{60'342'134, true, 1, true},
                           Case{70'253'211, true, 0, true}, Case{70'253'211, true, 1, false}}) {
    test_in_new_process([&] {
      mock->version = given.version;
      mock->has_pools = given.has_pools;
      ScopedVariable const runtime("TRANSOM_HIP", file.c_str());
      EXPECT_NE(device::Scratch(100, Device::hip(given.device), {}).data(), nullptr);
      EXPECT_EQ(mock->pools, given.takes_pool ? 1 : 0);
      EXPECT_EQ(mock->waits, given.takes_pool ? 0 : 1);
      EXPECT_EQ(mock->allocations, 1U) << "the byte that shows a reset";
    });
  }
}

TEST_F(HipAdapter, AnotherGpusMemoryIsRefusedUnlessTheyCanBePeers) {
  std::unique_ptr const driver = start();
  void* const on_the_first = driver->allocate(1);
  EXPECT_EQ(driver->classify(on_the_first, 1), gpu::PointerKind::on_another_gpu);
  mock->are_peers = true;
  EXPECT_EQ(driver->classify(on_the_first, 1), gpu::PointerKind::reachable);
}

TEST_F(HipAdapter, AFullGpuLeavesNoErrorForTheCallerToFind) {
  EXPECT_EQ(start()->allocate(std::size_t{1} << 40), nullptr);
  EXPECT_EQ(mock->last_error, 0);
}

TEST_F(HipAdapter, ALaunchOfTooManyThreadsIsRefused) {
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "fewer than 2^32",
                         [&] { start()->launch({}, {1 << 24, 256}, nullptr, nullptr); }));
}

TEST_F(HipAdapter, AResetEndsAContext) {
  std::unique_ptr const driver = start();
  void* const first = driver->retain_primary_context(0);
  std::optional const id = driver->context_id(first);
  EXPECT_EQ(driver->retain_primary_context(0), first);
  reset_device();
  void* const second = driver->retain_primary_context(0);
  EXPECT_EQ(driver->context_id(first), std::nullopt);
  EXPECT_NE(driver->context_id(second).value(), id.value());
}

TEST_F(HipAdapter, ACopyLaunchesCodeForItsOwnGpu) {
  std::string compiler;
  try {
    // The mock is loaded by now, and would be taken.
    compiler = gpu::hip::find_hiprtc(gpu::hip::locate_installed_runtime())->path();
  } catch (Error const& error) {
    GTEST_SKIP() << "skipped: " << error.what();
  }
  expect_in_new_process([&] {
    TemporaryFolder const rocm;
    fs::create_symlink(file, rocm.path() / "libamdhip64.so");
    fs::create_symlink(compiler, rocm.path() / "libhiprtc.so");
    ScopedVariable const runtime("TRANSOM_HIP", rocm.path().c_str());
    ScopedVariable const cache("TRANSOM_CACHE_DIR", rocm.path().c_str());
    auto const launches = [&](int index, unsigned machine) {
      Device const device = Device::hip(index);
      device::Stream const stream(device);
      device::Buffer const in(4 << 20, device);
      device::Buffer const out(4 << 20, device);
      copy(View(out.data(), float32, {1024, 1024}, device),
           View(in.data(), float32, {1024, 1024}, device).transposed(), {.stream = stream.handle()});
      Elf64_Ehdr header{};
      std::memcpy(&header, mock->image.data(), mock->image.size());
      return header.e_machine == EM_AMDGPU && (header.e_flags & 0xFF) == machine &&
             mock->launch_device == index && mock->threads % 64 == 0 && mock->current_device == 0;
    };
    constexpr unsigned gfx90a = 0x3F;
    constexpr unsigned gfx1030 = 0x36;
    if (!launches(0, gfx90a) || !launches(1, gfx1030) || !launches(0, gfx90a) || mock->loads != 2)
      return false;
    reset_device();
    return launches(0, gfx90a) && mock->loads == 3 && mock->last_error == 0;
  });
}

}  // namespace
}  // namespace transom::test
