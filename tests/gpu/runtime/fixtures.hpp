// What the runtime's tests share. None of them needs a GPU, and none touches one that is there.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "gpu/runtime/cuda/api.hpp"
#include "gpu/runtime/cuda/nvrtc.hpp"
#include "gpu/runtime/mock_cuda.hpp"
#include "os/shared_library.hpp"
#include "support/temporary_folder.hpp"
#include "transom/error.hpp"

namespace transom::test {

template <class Action>
testing::AssertionResult fails_with(ErrorCode code, std::string const& words, Action const& action) {
  try {
    action();
    return testing::AssertionFailure() << "nothing was thrown";
  } catch (Error const& error) {
    if (error.code() == code && std::string(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "code " << static_cast<int>(error.code()) << ": " << error.what();
  }
}

/// Sets a variable, or with null unsets it, while it lives.
class ScopedVariable {
 public:
  ScopedVariable(char const* name, char const* value) : name_(name) {
    if (char const* const old = std::getenv(name)) old_ = old;
    set(value);
  }
  ~ScopedVariable() { set(old_ ? old_->c_str() : nullptr); }
  ScopedVariable(ScopedVariable const&) = delete;
  ScopedVariable& operator=(ScopedVariable const&) = delete;

 private:
  void set(char const* value) const { value != nullptr ? ::setenv(name_, value, 1) : ::unsetenv(name_); }

  char const* name_;
  std::optional<std::string> old_;
};

/// For what happens only once in a process: `holds()` must be true in this program started afresh.
template <class Predicate>
void expect_in_new_process(Predicate const& holds) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::exit(holds() ? 0 : 1), testing::ExitedWithCode(0), "");
}

/// A different kernel for each `number`.
inline std::string tiny_kernel(int number = 0) {
  return "extern \"C\" __global__ void transom_kernel(int* out) { *out = " + std::to_string(number) + "; }";
}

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
    std::filesystem::path const folder =
        std::filesystem::read_symlink("/proc/self/exe").parent_path() / "mocks";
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

  gpu::cuda::DriverApi api;
  MockCuda* mock;
};

/// For tests that load kernels: the driver is the mock, and the compiler is real.
class WithMockDriverAndNvrtc : public WithMockDriver {
 protected:
  void SetUp() override { skip_without_nvrtc(); }
};

}  // namespace transom::test
