// The little that Transom uses of NVIDIA's libraries, declared here so that building needs no toolkit.
// Each list gives our name, the exported symbol and its type, and a test holds every line against the
// vendor's headers. All of it is in both CUDA 12 and 13.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "gpu/runtime/declarations.hpp"

namespace transom::gpu::cuda {

using Address = std::uint64_t;  ///< CUdeviceptr.
using Uuid = std::array<unsigned char, 16>;

/// CUlaunchAttribute, with a value that is an int.
struct LaunchAttribute {
  int id = 0;
  alignas(8) std::array<int, 16> value{};
};

/// CUlaunchConfig.
struct LaunchConfig {
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  Handle stream = nullptr;
  LaunchAttribute const* attributes = nullptr;
  unsigned attribute_count = 0;
};

/// nvmlMemory_t.
struct NvmlMemory {
  std::uint64_t total = 0;
  std::uint64_t free = 0;
  std::uint64_t used = 0;
};

/// nvmlUtilization_t, in percent.
struct NvmlUtilization {
  unsigned gpu = 0;
  unsigned memory = 0;
};

// clang-format off
#define TRANSOM_CUDA_CONSTANTS(X)                                                                          \
  X(success,                         CUDA_SUCCESS,                                             0)          \
  X(error_out_of_memory,             CUDA_ERROR_OUT_OF_MEMORY,                                 2)          \
  X(error_not_initialized,           CUDA_ERROR_NOT_INITIALIZED,                               3)          \
  X(error_stub_library,              CUDA_ERROR_STUB_LIBRARY,                                  34)         \
  X(error_no_device,                 CUDA_ERROR_NO_DEVICE,                                     100)        \
  X(max_threads_per_block,           CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,                1)          \
  X(shared_bytes_per_block,          CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,          8)          \
  X(warp_size,                       CU_DEVICE_ATTRIBUTE_WARP_SIZE,                            10)         \
  X(multiprocessor_count,            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,                 16)         \
  X(max_threads_per_multiprocessor,  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,       39)         \
  X(capability_major,                CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,             75)         \
  X(capability_minor,                CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,             76)         \
  X(registers_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 82) \
  X(shared_bytes_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81)         \
  X(pageable_memory_access,          CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,               88)         \
  X(memory_pools_supported,          CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,               115)        \
  X(pointer_memory_type,             CU_POINTER_ATTRIBUTE_MEMORY_TYPE,                         2)          \
  X(pointer_device_pointer,          CU_POINTER_ATTRIBUTE_DEVICE_POINTER,                      3)          \
  X(pointer_device_ordinal,          CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,                      9)          \
  X(memory_type_device,              CU_MEMORYTYPE_DEVICE,                                     2)          \
  X(allocation_type_pinned,          CU_MEM_ALLOCATION_TYPE_PINNED,                            1)          \
  X(location_type_device,            CU_MEM_LOCATION_TYPE_DEVICE,                              1)          \
  X(pool_release_threshold,          CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,                        4)          \
  X(stream_non_blocking,             CU_STREAM_NON_BLOCKING,                                   1)          \
  X(event_untimed,                   CU_EVENT_DISABLE_TIMING,                                  2)          \
  X(capture_status_none,             CU_STREAM_CAPTURE_STATUS_NONE,                            0)          \
  X(max_dynamic_shared_bytes,        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,          8)          \
  X(launch_may_overlap,              CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,    6)          \
  X(capture_mode_relaxed,            CU_STREAM_CAPTURE_MODE_RELAXED,                           2)

#define TRANSOM_CUDA_FUNCTIONS(X)                                                                          \
  X(init,                   cuInit,                            Result(unsigned))                           \
  X(driver_version,         cuDriverGetVersion,                Result(int*))                               \
  X(error_name,             cuGetErrorName,                    Result(Result, char const**))               \
  X(error_string,           cuGetErrorString,                  Result(Result, char const**))               \
  X(device_count,           cuDeviceGetCount,                  Result(int*))                               \
  X(device_get,             cuDeviceGet,                       Result(int*, int))                          \
  X(device_name,            cuDeviceGetName,                   Result(char*, int, int))                    \
  X(device_uuid,            cuDeviceGetUuid_v2,                Result(Uuid*, int))                         \
  X(device_memory,          cuDeviceTotalMem_v2,               Result(std::size_t*, int))                  \
  X(device_attribute,       cuDeviceGetAttribute,              Result(int*, int, int))                     \
  X(primary_context_retain, cuDevicePrimaryCtxRetain,          Result(Handle*, int))                       \
  X(context_current,        cuCtxGetCurrent,                   Result(Handle*))                            \
  X(context_push,           cuCtxPushCurrent_v2,               Result(Handle))                             \
  X(context_pop,            cuCtxPopCurrent_v2,                Result(Handle*))                            \
  X(context_id,             cuCtxGetId,                        Result(Handle, unsigned long long*))        \
  X(context_device,         cuCtxGetDevice,                    Result(int*))                               \
  X(stream_context,         cuStreamGetCtx,                    Result(Handle, Handle*))                    \
  X(stream_create,          cuStreamCreate,                    Result(Handle*, unsigned))                  \
  X(stream_destroy,         cuStreamDestroy_v2,                Result(Handle))                             \
  X(context_synchronize,    cuCtxSynchronize,                  Result())                                   \
  X(stream_synchronize,     cuStreamSynchronize,               Result(Handle))                             \
  X(stream_is_capturing,    cuStreamIsCapturing,               Result(Handle, int*))                       \
  X(exchange_capture_mode,  cuThreadExchangeStreamCaptureMode, Result(int*))                               \
  X(event_create,           cuEventCreate,                     Result(Handle*, unsigned))                  \
  X(event_destroy,          cuEventDestroy_v2,                 Result(Handle))                             \
  X(event_record,           cuEventRecord,                     Result(Handle, Handle))                     \
  X(event_query,            cuEventQuery,                      Result(Handle))                             \
  X(event_synchronize,      cuEventSynchronize,                Result(Handle))                             \
  X(stream_wait_event,      cuStreamWaitEvent,                 Result(Handle, Handle, unsigned))           \
  X(event_elapsed_time,     cuEventElapsedTime,                Result(float*, Handle, Handle))             \
  X(module_load,            cuModuleLoadData,                  Result(Handle*, void const*))               \
  X(module_unload,          cuModuleUnload,                    Result(Handle))                             \
  X(module_function,        cuModuleGetFunction,               Result(Handle*, Handle, char const*))       \
  X(function_set_attribute, cuFuncSetAttribute,                Result(Handle, int, int))                   \
  X(launch_kernel,          cuLaunchKernelEx,                  Result(LaunchConfig const*, Handle, void**, \
                                                                      void**))                             \
  X(memory_info,            cuMemGetInfo_v2,                   Result(std::size_t*, std::size_t*))         \
  X(allocate,               cuMemAlloc_v2,                     Result(Address*, std::size_t))              \
  X(free,                   cuMemFree_v2,                      Result(Address))                            \
  X(allocate_pinned,        cuMemHostAlloc,                    Result(void**, std::size_t, unsigned))      \
  X(free_pinned,            cuMemFreeHost,                     Result(void*))                              \
  X(pool_create,            cuMemPoolCreate,                   Result(Handle*, PoolProperties const*))     \
  X(pool_set_attribute,     cuMemPoolSetAttribute,             Result(Handle, int, void*))                 \
  X(pool_allocate,          cuMemAllocFromPoolAsync,           Result(Address*, std::size_t, Handle,       \
                                                                      Handle))                             \
  X(pool_free,              cuMemFreeAsync,                    Result(Address, Handle))                    \
  X(copy,                   cuMemcpyAsync,                     Result(Address, Address, std::size_t,       \
                                                                      Handle))                             \
  X(fill,                   cuMemsetD8Async,                   Result(Address, unsigned char, std::size_t, \
                                                                      Handle))                             \
  X(pointer_attributes,     cuPointerGetAttributes,            Result(unsigned, int*, void**, Address))

#define TRANSOM_NVRTC_FUNCTIONS(X)                                                                         \
  X(version,         nvrtcVersion,              Result(int*, int*))                                        \
  X(error_string,    nvrtcGetErrorString,       char const*(Result))                                       \
  X(target_count,    nvrtcGetNumSupportedArchs, Result(int*))                                              \
  X(targets,         nvrtcGetSupportedArchs,    Result(int*))                                              \
  X(create_program,  nvrtcCreateProgram,        Result(Handle*, char const*, char const*, int,             \
                                                       char const* const*, char const* const*))            \
  X(destroy_program, nvrtcDestroyProgram,       Result(Handle*))                                           \
  X(compile_program, nvrtcCompileProgram,       Result(Handle, int, char const* const*))                   \
  X(log_size,        nvrtcGetProgramLogSize,    Result(Handle, std::size_t*))                              \
  X(log,             nvrtcGetProgramLog,        Result(Handle, char*))                                     \
  X(cubin_size,      nvrtcGetCUBINSize,         Result(Handle, std::size_t*))                              \
  X(cubin,           nvrtcGetCUBIN,             Result(Handle, char*))                                     \
  X(ptx_size,        nvrtcGetPTXSize,           Result(Handle, std::size_t*))                              \
  X(ptx,             nvrtcGetPTX,               Result(Handle, char*))

#define TRANSOM_NVML_FUNCTIONS(X)                                                                          \
  X(init,           nvmlInit_v2,                   Result())                                               \
  X(shut_down,      nvmlShutdown,                  Result())                                               \
  X(device_by_uuid, nvmlDeviceGetHandleByUUID,     Result(char const*, Handle*))                           \
  X(memory,         nvmlDeviceGetMemoryInfo,       Result(Handle, NvmlMemory*))                            \
  X(utilization,    nvmlDeviceGetUtilizationRates, Result(Handle, NvmlUtilization*))

#define TRANSOM_CUBLAS_CONSTANTS(X)                                                                        \
  X(blas_out_of_memory,      CUBLAS_STATUS_ALLOC_FAILED,                       3)                          \
  X(blas_wrong_gpu,          CUBLAS_STATUS_ARCH_MISMATCH,                      8)                          \
  X(blas_not_supported,      CUBLAS_STATUS_NOT_SUPPORTED,                      15)                         \
  X(blas_as_it_is,           CUBLAS_OP_N,                                      0)                          \
  X(blas_transposed,         CUBLAS_OP_T,                                      1)                          \
  X(blas_float32,            CUDA_R_32F,                                       0)                          \
  X(blas_float64,            CUDA_R_64F,                                       1)                          \
  X(blas_float16,            CUDA_R_16F,                                       2)                          \
  X(blas_complex64,          CUDA_C_32F,                                       4)                          \
  X(blas_complex128,         CUDA_C_64F,                                       5)                          \
  X(blas_bfloat16,           CUDA_R_16BF,                                      14)                         \
  X(blas_sums_in_float32,    CUBLAS_COMPUTE_32F,                               68)                         \
  X(blas_sums_in_float64,    CUBLAS_COMPUTE_64F,                               70)                         \
  X(blas_any_algorithm,      CUBLAS_GEMM_DEFAULT,                              -1)                         \
  X(blas_no_narrow_partials, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)

#define TRANSOM_CUBLAS_FUNCTIONS(X)                                                                        \
  X(create,        cublasCreate_v2,               Result(Handle*))                                         \
  X(error_string,  cublasGetStatusString,         char const*(Result))                                     \
  X(set_math_mode, cublasSetMathMode,             Result(Handle, int))                                     \
  X(set_stream,    cublasSetStream_v2,            Result(Handle, Handle))                                  \
  X(multiply,      cublasGemmStridedBatchedEx_64, Result(Handle, int, int, Long, Long, Long, void const*,  \
                                                         void const*, int, Long, Long,                     \
                                                         void const*, int, Long, Long, void const*,        \
                                                         void*, int, Long, Long, Long, int, int))
// clang-format on

TRANSOM_CUDA_CONSTANTS(TRANSOM_DECLARE_CONSTANT)
TRANSOM_CUBLAS_CONSTANTS(TRANSOM_DECLARE_CONSTANT)

// clang-format off
struct DriverApi { TRANSOM_CUDA_FUNCTIONS(TRANSOM_DECLARE_FUNCTION) };
struct NvrtcApi { static constexpr char const* name = "NVRTC"; TRANSOM_NVRTC_FUNCTIONS(TRANSOM_DECLARE_FUNCTION) };
struct CublasApi { TRANSOM_CUBLAS_FUNCTIONS(TRANSOM_DECLARE_FUNCTION) };
struct NvmlApi { TRANSOM_NVML_FUNCTIONS(TRANSOM_DECLARE_FUNCTION) };
// clang-format on

}  // namespace transom::gpu::cuda
