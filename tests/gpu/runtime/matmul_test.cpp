// Which matmuls go to the BLAS, and which kernel takes the others.
#include <fstream>

#include "exec/device/memory.hpp"
#include "gpu/runtime/fixtures.hpp"
#include "support/oldest_nvrtc.hpp"
#include "transom/matmul.hpp"

namespace transom::test {
namespace {

class Matmuls : public WithMockToolkit {
 protected:
  /// Of Transom's own kernels, for one matmul of squares.
  [[nodiscard]] int launches_for(DType dtype, std::int64_t side = 200) const {
    device::Buffer const in(side * side * dtype.size(), Device::cuda(0));
    device::Buffer const out(in.size(), in.device());
    View const a(in.data(), dtype, {side, side}, in.device());
    mock->launches = 0;
    matmul(View(out.data(), dtype, {side, side}, in.device()), a, a);
    return mock->launches;
  }
};

TEST_F(Matmuls, ABlasThatIsToldToLowerThePrecisionIsPassedOver) {
  struct Case {
    char const* variable;
    DType lowered;
    DType complex;
    DType other;
  };
  for (Case const& given : {Case{"NVIDIA_TF32_OVERRIDE", float32, complex64, float64},
                            Case{"CUBLAS_EMULATE_SINGLE_PRECISION", float32, complex64, float16},
                            Case{"CUBLAS_EMULATE_DOUBLE_PRECISION", float64, complex128, float32}}) {
    test_in_new_process([&] {
      ScopedVariable const off(given.variable, "0");
      EXPECT_EQ(launches_for(given.lowered), 0);
      {
        ScopedVariable const on(given.variable, "1");
        EXPECT_GT(launches_for(given.lowered), 0);
        EXPECT_EQ(launches_for(given.other), 0);
      }
      EXPECT_GT(launches_for(given.complex), 0) << "the library may have read it by now";
    });
  }
}

TEST_F(Matmuls, ATypeThatTheBlasLacksGoesToOurOwnKernel) {
  test_in_new_process([&] {
    EXPECT_EQ(launches_for(float16), 0);
    EXPECT_GT(launches_for(bfloat16), 0);
  });
}

TEST_F(Matmuls, WgmmaTakesNvrtc12Point4) {
  for (auto const& [version, cores] : {std::pair{"12.3", arch::TensorCores::warp},
                                       {"12.4", arch::TensorCores::warpgroup},
                                       {"12.10", arch::TensorCores::warpgroup},
                                       {"13.0", arch::TensorCores::warpgroup}}) {
    TemporaryFolder const toolkit;
    std::ofstream(toolkit.path() / "libnvrtc.so.12") << "it is not loaded";
    std::ofstream(toolkit.path() / (std::string("libnvrtc-builtins.so.") + version)) << "";
    ScopedVariable const chosen("TRANSOM_NVRTC", toolkit.path().c_str());
    EXPECT_EQ(gpu::cuda::find_nvrtc()->usable_part(arch::h100()).tensor_cores, cores) << version;
  }
  EXPECT_EQ(gpu::cuda::find_nvrtc()->usable_part(arch::h100()).tensor_cores, arch::TensorCores::warpgroup)
      << "with no such file, it is asked";
}

TEST_F(Matmuls, TheOldestNvrtcMultipliesSignedIntegersOnHopper) {
  skip_without_oldest_nvrtc();
  if (IsSkipped()) return;
  ScopedVariable const oldest("TRANSOM_NVRTC", oldest_nvrtc().c_str());
  test_in_new_process([&] {
    EXPECT_EQ(launches_for(int16, 2048), 3) << "two that split the limbs, and one on tensor cores";
    ScopedVariable const forced("TRANSOM_GPU_PRODUCT", "wgmma");
    EXPECT_TRUE(
        fails_with(ErrorCode::device_unavailable, "this compiler", [&] { return launches_for(int16); }));
  });
}

}  // namespace
}  // namespace transom::test
