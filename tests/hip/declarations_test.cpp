// Holds our declarations against AMD's headers, where those are installed.
#include <gtest/gtest.h>

#include <cstddef>
#include <cstring>
#include <type_traits>

#include "gpu/runtime/hip/api.hpp"
#include "gpu/runtime/hip/hip.hpp"
#include "support/signature.hpp"

#if defined(__HIP_PLATFORM_AMD__)
#define __HIP_DISABLE_CPP_FUNCTIONS__  // NOLINT: they overload the functions that are checked.
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
// A template overloads this one whatever is defined.
using PoolAllocation = hipError_t(void**, std::size_t, hipMemPool_t, hipStream_t);
std::remove_pointer_t<decltype(static_cast<PoolAllocation*>(hipMallocFromPoolAsync))> plain_pool_allocation;
#define hipMallocFromPoolAsync plain_pool_allocation  // NOLINT(readability-identifier-naming)
#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#elif __has_include(<amd_comgr.h>)
#include <amd_comgr.h>
#endif
#if __has_include(<rocblas/rocblas.h>)
#include <rocblas/rocblas.h>
#endif
#endif

namespace transom::gpu::hip {
namespace {

#define TRANSOM_CHECK_FUNCTION(name, symbol, type) \
  EXPECT_EQ(test::signature(Pointer<type>()), test::signature(decltype (&::symbol)())) << #symbol;
#define TRANSOM_CHECK_CONSTANT(name, symbol, value) static_assert((name) == static_cast<int>(symbol));

TEST(HipDeclarations, MatchTheRuntimesHeader) {
#if defined(__HIP_PLATFORM_AMD__)
  TRANSOM_HIP_FUNCTIONS(TRANSOM_CHECK_FUNCTION)
  TRANSOM_HIP_CONSTANTS(TRANSOM_CHECK_CONSTANT)
  static_assert(offsetof(PoolProperties, allocation_type) == offsetof(hipMemPoolProps, allocType));
  static_assert(offsetof(PoolProperties, location_type) == offsetof(hipMemPoolProps, location.type));
  static_assert(offsetof(PoolProperties, location_id) == offsetof(hipMemPoolProps, location.id));
  static_assert(offsetof(PointerAttributes, device_pointer) ==
                offsetof(hipPointerAttribute_t, devicePointer));
  EXPECT_EQ(hipStreamPerThread, reinterpret_cast<hipStream_t>(2));

  [[maybe_unused]] hipError_t (*const read_properties)(hipDeviceProp_t*, int) = hipGetDeviceProperties;
  hipDeviceProp_t properties{};
  std::strcpy(properties.name, "AMD Radeon (gfx1234)");
  std::strcpy(properties.gcnArchName, "gfx90a:sramecc+:xnack-");
  EXPECT_EQ(target_in({reinterpret_cast<char const*>(&properties), sizeof(properties)}), "gfx90a");
#else
  GTEST_SKIP() << "skipped: hip_runtime_api.h is not installed";
#endif
}

TEST(HipDeclarations, MatchHiprtcsHeader) {
#if defined(__HIP_PLATFORM_AMD__)
  TRANSOM_HIPRTC_FUNCTIONS(TRANSOM_CHECK_FUNCTION)
  static_assert(success == HIPRTC_SUCCESS);
#else
  GTEST_SKIP() << "skipped: hiprtc.h is not installed";
#endif
}

TEST(HipDeclarations, MatchTheCodeObjectManagersHeader) {
#if defined(AMD_COMGR_INTERFACE_VERSION_MAJOR)
  TRANSOM_COMGR_FUNCTIONS(TRANSOM_CHECK_FUNCTION)
#else
  GTEST_SKIP() << "skipped: amd_comgr.h is not installed";
#endif
}

TEST(HipDeclarations, MatchTheHeaderOfRocblas) {
#if defined(ROCBLAS_VERSION_MAJOR)
  TRANSOM_ROCBLAS_FUNCTIONS(TRANSOM_CHECK_FUNCTION)
  TRANSOM_ROCBLAS_CONSTANTS(TRANSOM_CHECK_CONSTANT)
#else
  GTEST_SKIP() << "skipped: rocblas.h is not installed";
#endif
}

}  // namespace
}  // namespace transom::gpu::hip
