// Holds our declarations against NVIDIA's headers, where those are installed.
#include <gtest/gtest.h>

#include <cstddef>
#include <string>

#include "gpu/runtime/cuda/api.hpp"
#include "support/signature.hpp"

#if __has_include(<cuda.h>)
#include <cuda.h>
#endif
#if __has_include(<nvrtc.h>)
#include <nvrtc.h>
#endif
#if __has_include(<nvml.h>)
#include <nvml.h>
#endif
#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#endif

namespace transom::gpu::cuda {
namespace {

using test::signature;

/// A header renames a function to its newest version, and that is the one to bind. The exception's second
/// version, of the same type, came only with CUDA 12.8.
[[maybe_unused]] bool is_current(std::string const& bound, std::string const& renamed) {
  return bound == renamed || bound == "cuEventElapsedTime";
}

#define TRANSOM_EXPANDED_TEXT(symbol) #symbol
#define TRANSOM_CHECK_FUNCTION(name, symbol, type)                                     \
  EXPECT_EQ(signature(Pointer<type>()), signature(decltype (&::symbol)())) << #symbol; \
  EXPECT_PRED2(is_current, #symbol, TRANSOM_EXPANDED_TEXT(symbol));
#define TRANSOM_CHECK_CONSTANT(name, symbol, value) static_assert((name) == static_cast<int>(symbol));

TEST(Declarations, MatchTheDriversHeader) {
#if defined(CUDA_VERSION) && CUDA_VERSION >= 12000
  TRANSOM_CUDA_FUNCTIONS(TRANSOM_CHECK_FUNCTION)
  TRANSOM_CUDA_CONSTANTS(TRANSOM_CHECK_CONSTANT)
  static_assert(offsetof(PoolProperties, allocation_type) == offsetof(CUmemPoolProps, allocType));
  static_assert(offsetof(PoolProperties, location_type) == offsetof(CUmemPoolProps, location.type));
  static_assert(offsetof(PoolProperties, location_id) == offsetof(CUmemPoolProps, location.id));
  static_assert(sizeof(LaunchAttribute) == sizeof(CUlaunchAttribute) &&
                sizeof(LaunchConfig) == sizeof(CUlaunchConfig));
  static_assert(offsetof(LaunchAttribute, value) == offsetof(CUlaunchAttribute, value));
  static_assert(offsetof(LaunchConfig, block) == offsetof(CUlaunchConfig, blockDimX));
  static_assert(offsetof(LaunchConfig, shared_bytes) == offsetof(CUlaunchConfig, sharedMemBytes));
  static_assert(offsetof(LaunchConfig, stream) == offsetof(CUlaunchConfig, hStream));
  static_assert(offsetof(LaunchConfig, attributes) == offsetof(CUlaunchConfig, attrs));
  static_assert(offsetof(LaunchConfig, attribute_count) == offsetof(CUlaunchConfig, numAttrs));
  EXPECT_EQ(CU_STREAM_LEGACY, reinterpret_cast<CUstream>(1));
  EXPECT_EQ(CU_STREAM_PER_THREAD, reinterpret_cast<CUstream>(2));
#else
  GTEST_SKIP() << "skipped: no cuda.h of CUDA 12 or later is installed";
#endif
}

TEST(Declarations, MatchNvrtcsHeader) {
#if __has_include(<nvrtc.h>)
  TRANSOM_NVRTC_FUNCTIONS(TRANSOM_CHECK_FUNCTION)
  static_assert(success == NVRTC_SUCCESS);
#else
  GTEST_SKIP() << "skipped: nvrtc.h is not installed";
#endif
}

TEST(Declarations, MatchTheHeaderOfCublas) {
#if __has_include(<cublas_v2.h>)
  TRANSOM_CUBLAS_FUNCTIONS(TRANSOM_CHECK_FUNCTION)
  TRANSOM_CUBLAS_CONSTANTS(TRANSOM_CHECK_CONSTANT)
#else
  GTEST_SKIP() << "skipped: cublas_v2.h is not installed";
#endif
}

TEST(Declarations, MatchNvmlsHeader) {
#if __has_include(<nvml.h>)
  TRANSOM_NVML_FUNCTIONS(TRANSOM_CHECK_FUNCTION)
  static_assert(success == NVML_SUCCESS);
  static_assert(offsetof(NvmlMemory, free) == offsetof(nvmlMemory_t, free));
  static_assert(offsetof(NvmlUtilization, gpu) == offsetof(nvmlUtilization_t, gpu));
#else
  GTEST_SKIP() << "skipped: nvml.h is not installed";
#endif
}

}  // namespace
}  // namespace transom::gpu::cuda
