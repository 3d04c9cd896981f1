// ROCm's real runtime and compiler, where they are installed. Neither needs a GPU.
#include <filesystem>

#include "gpu/runtime/hip/hip.hpp"
#include "support/runtime_checks.hpp"
#include "support/temporary_folder.hpp"

namespace transom::test {
namespace {

class InstalledRocm : public testing::Test {
 protected:
  void SetUp() override {
    try {
      runtime = gpu::hip::locate_installed_runtime();
    } catch (Error const& error) {
      GTEST_SKIP() << "skipped: " << error.what();
    }
  }

  std::filesystem::path runtime;
};

TEST_F(InstalledRocm, HasEveryFunctionAndAnswersThatThereIsNoGpu) {
  if (std::filesystem::exists("/dev/kfd")) GTEST_SKIP() << "skipped: this machine may have an AMD GPU";
  EXPECT_TRUE(fails_with(ErrorCode::device_unavailable, "HIP finds no AMD GPU (hipError",
                         [&] { return gpu::hip::start_driver(runtime); }));
}

TEST_F(InstalledRocm, ATargetThatItDoesNotKnowIsAnErrorAndNoAbort) {
  std::unique_ptr const compiler = gpu::hip::find_hiprtc(runtime);
  for (char const* const target : {"gfx9999", "gfx", "", "gfx90a:xnack"}) {
    EXPECT_TRUE(fails_with(ErrorCode::device_unavailable, "install a later ROCm. This one knows gfx",
                           [&] { return compiler->compile(tiny_kernel(), target); }));
  }
}

TEST_F(InstalledRocm, AFaultInTheSourceIsReportedWithTheLog) {
  EXPECT_TRUE(fails_with(ErrorCode::device_failure, "no_such_type", [&] {
    return gpu::hip::find_hiprtc(runtime)->compile("no_such_type x;", "gfx90a");
  }));
}

TEST(RocmSearch, AWrongVariableIsNamed) {
  TemporaryFolder const empty;
  ScopedVariable const runtime("TRANSOM_HIP", empty.path().c_str());
  EXPECT_TRUE(fails_with(ErrorCode::device_unavailable, "$TRANSOM_HIP is",
                         [] { return gpu::hip::locate_runtime(); }));
  ScopedVariable const none("TRANSOM_ROCBLAS", "none");
  EXPECT_EQ(gpu::hip::locate_rocblas("/usr/lib/libamdhip64.so", "gfx90a"), "");
}

}  // namespace
}  // namespace transom::test
