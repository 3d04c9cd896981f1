// What the runtime's tests share. None of them needs a GPU, and none touches one that is there.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "gpu/runtime/cuda/api.hpp"
#include "gpu/runtime/cuda/cuda.hpp"
#include "gpu/runtime/mock_cuda.hpp"
#include "os/shared_library.hpp"
#include "support/runtime_checks.hpp"
#include "support/temporary_folder.hpp"
#include "transom/error.hpp"

namespace transom::test {

inline void skip_without_nvrtc() {
  try {
    static_cast<void>(gpu::cuda::find_nvrtc());
  } catch (Error const& error) {
    GTEST_SKIP() << "skipped: " << error.what();
  }
}

/// Loads the mocks by path. The runtime then gets them when it asks for the real libraries by name.
class WithMockDriver : public testing::Test {
 protected:
  WithMockDriver() {
    static TemporaryFolder const cache;
    ::setenv("TRANSOM_CACHE_DIR", cache.path().c_str(), 1);
    ::setenv("TRANSOM_HIP", cache.path().c_str(), 1);  // So that no AMD GPU is found either.
    ::unsetenv("TRANSOM_GPU");
    os::SharedLibrary const monitor(folder / "libnvidia-ml.so.1");
    os::SharedLibrary const library(folder / "libcuda.so.1");
    TRANSOM_CUDA_FUNCTIONS(TRANSOM_BIND_FUNCTION)
    MockCuda* (*find_mock)() = nullptr;
    library.bind(find_mock, "mock_cuda");
    mock = find_mock();
    mock->version = 13000;
    mock->init_result = mock->loads = mock->launches = mock->waits = mock->scratch_allocations = 0;
    mock->capturing = mock->capture_spoiled = false;
  }

  std::filesystem::path const folder =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "mocks";
  gpu::cuda::DriverApi api;
  MockCuda* mock;
};

/// For tests that load kernels: the driver is the mock, and the compiler is real.
class WithMockDriverAndNvrtc : public WithMockDriver {
 protected:
  void SetUp() override { skip_without_nvrtc(); }
};

/// NVRTC and cuBLAS are mocks too. A process keeps those that it finds first, so each test needs a new one.
class WithMockToolkit : public WithMockDriver {
 protected:
  ScopedVariable const compiler{"TRANSOM_NVRTC", (folder / "libtoolkit.so.1").c_str()};
  ScopedVariable const blas{"TRANSOM_CUBLAS", (folder / "libtoolkit.so.1").c_str()};
  ScopedVariable const no_disk{"TRANSOM_CACHE_DIR", "/dev/null"};
};

}  // namespace transom::test
