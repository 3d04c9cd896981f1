// The little that Transom uses of ROCm, declared here so that building needs none of it. A test holds every
// line against HIP's own headers. All of it means the same from ROCm 5.2 to 7.
#pragma once

#include <cstddef>

#include "gpu/runtime/declarations.hpp"

namespace transom::gpu::hip {

/// hipPointerAttribute_t. The numbers of the kinds of memory changed in ROCm 6, so `type` is not read.
struct PointerAttributes {
  int type = 0;
  int device = 0;
  void* device_pointer = nullptr;
  void* host_pointer = nullptr;
  int is_managed = 0;
  unsigned flags = 0;
};

// clang-format off
#define TRANSOM_HIP_CONSTANTS(X)                                                                  \
  X(success,                        hipSuccess,                                     0)            \
  X(error_invalid_value,            hipErrorInvalidValue,                           1)            \
  X(error_out_of_memory,            hipErrorOutOfMemory,                            2)            \
  X(error_no_device,                hipErrorNoDevice,                               100)          \
  X(capability_major,               hipDeviceAttributeComputeCapabilityMajor,       23)           \
  X(max_threads_per_block,          hipDeviceAttributeMaxThreadsPerBlock,           56)           \
  X(capability_minor,               hipDeviceAttributeComputeCapabilityMinor,       61)           \
  X(multiprocessor_count,           hipDeviceAttributeMultiprocessorCount,          63)           \
  X(pageable_memory_access,         hipDeviceAttributePageableMemoryAccess,         65)           \
  X(shared_bytes_per_block,         hipDeviceAttributeMaxSharedMemoryPerBlock,      74)           \
  X(warp_size,                      hipDeviceAttributeWarpSize,                     87)           \
  X(memory_pools_supported,         hipDeviceAttributeMemoryPoolsSupported,         88)           \
  X(pointer_buffer_id,              HIP_POINTER_ATTRIBUTE_BUFFER_ID,                7)            \
  X(copy_by_address,                hipMemcpyDefault,                               4)            \
  X(allocation_type_pinned,         hipMemAllocationTypePinned,                     1)            \
  X(location_type_device,           hipMemLocationTypeDevice,                       1)            \
  X(pool_release_threshold,         hipMemPoolAttrReleaseThreshold,                 4)            \
  X(stream_non_blocking,            hipStreamNonBlocking,                           1)            \
  X(event_untimed,                  hipEventDisableTiming,                          2)            \
  X(capture_status_none,            hipStreamCaptureStatusNone,                     0)            \
  X(capture_mode_relaxed,           hipStreamCaptureModeRelaxed,                    2)

#define TRANSOM_HIP_FUNCTIONS(X)                                                                           \
  X(runtime_version,       hipRuntimeGetVersion,               Result(int*))                               \
  X(error_name,            hipGetErrorName,                    char const*(Result))                        \
  X(take_last_error,       hipGetLastError,                    Result())                                   \
  X(device_count,          hipGetDeviceCount,                  Result(int*))                               \
  X(device_name,           hipDeviceGetName,                   Result(char*, int, int))                    \
  X(device_memory,         hipDeviceTotalMem,                  Result(std::size_t*, int))                  \
  X(device_attribute,      hipDeviceGetAttribute,              Result(int*, int, int))                     \
  X(device_address,        hipDeviceGetPCIBusId,               Result(char*, int, int))                    \
  X(can_access_peer,       hipDeviceCanAccessPeer,             Result(int*, int, int))                     \
  X(current_device,        hipGetDevice,                       Result(int*))                               \
  X(set_device,            hipSetDevice,                       Result(int))                                \
  X(device_synchronize,    hipDeviceSynchronize,               Result())                                   \
  X(stream_device,         hipGetStreamDeviceId,               int(Handle))                                \
  X(stream_create,         hipStreamCreateWithFlags,           Result(Handle*, unsigned))                  \
  X(stream_destroy,        hipStreamDestroy,                   Result(Handle))                             \
  X(stream_synchronize,    hipStreamSynchronize,               Result(Handle))                             \
  X(stream_is_capturing,   hipStreamIsCapturing,               Result(Handle, int*))                       \
  X(stream_wait_event,     hipStreamWaitEvent,                 Result(Handle, Handle, unsigned))           \
  X(exchange_capture_mode, hipThreadExchangeStreamCaptureMode, Result(int*))                               \
  X(event_create,          hipEventCreateWithFlags,            Result(Handle*, unsigned))                  \
  X(event_destroy,         hipEventDestroy,                    Result(Handle))                             \
  X(event_record,          hipEventRecord,                     Result(Handle, Handle))                     \
  X(event_query,           hipEventQuery,                      Result(Handle))                             \
  X(event_synchronize,     hipEventSynchronize,                Result(Handle))                             \
  X(event_elapsed_time,    hipEventElapsedTime,                Result(float*, Handle, Handle))             \
  X(module_load,           hipModuleLoadData,                  Result(Handle*, void const*))               \
  X(module_unload,         hipModuleUnload,                    Result(Handle))                             \
  X(module_function,       hipModuleGetFunction,               Result(Handle*, Handle, char const*))       \
  X(launch_kernel,         hipModuleLaunchKernel,              Result(Handle, unsigned, unsigned, unsigned,\
                                                                      unsigned, unsigned, unsigned,        \
                                                                      unsigned, Handle, void**, void**))   \
  X(memory_info,           hipMemGetInfo,                      Result(std::size_t*, std::size_t*))         \
  X(allocate,              hipMalloc,                          Result(void**, std::size_t))                \
  X(free,                  hipFree,                            Result(void*))                              \
  X(allocate_pinned,       hipHostMalloc,                      Result(void**, std::size_t, unsigned))      \
  X(free_pinned,           hipHostFree,                        Result(void*))                              \
  X(pool_create,           hipMemPoolCreate,                   Result(Handle*, PoolProperties const*))     \
  X(pool_set_attribute,    hipMemPoolSetAttribute,             Result(Handle, int, void*))                 \
  X(pool_allocate,         hipMallocFromPoolAsync,             Result(void**, std::size_t, Handle, Handle))\
  X(pool_free,             hipFreeAsync,                       Result(void*, Handle))                      \
  X(copy,                  hipMemcpyAsync,                     Result(void*, void const*, std::size_t, int,\
                                                                      Handle))                             \
  X(fill,                  hipMemsetAsync,                     Result(void*, int, std::size_t, Handle))    \
  X(pointer_attribute,     hipPointerGetAttribute,             Result(void*, int, void*))                  \
  X(pointer_attributes,    hipPointerGetAttributes,            Result(PointerAttributes*, void const*))

#define TRANSOM_HIPRTC_FUNCTIONS(X)                                                                        \
  X(error_string,    hiprtcGetErrorString,    char const*(Result))                                         \
  X(create_program,  hiprtcCreateProgram,     Result(Handle*, char const*, char const*, int,               \
                                                     char const* const*, char const* const*))              \
  X(destroy_program, hiprtcDestroyProgram,    Result(Handle*))                                             \
  X(compile_program, hiprtcCompileProgram,    Result(Handle, int, char const* const*))                     \
  X(log_size,        hiprtcGetProgramLogSize, Result(Handle, std::size_t*))                                \
  X(log,             hiprtcGetProgramLog,     Result(Handle, char*))                                       \
  X(code_size,       hiprtcGetCodeSize,       Result(Handle, std::size_t*))                                \
  X(code,            hiprtcGetCode,           Result(Handle, char*))

// The code object manager is the compiler behind hipRTC.
#define TRANSOM_COMGR_FUNCTIONS(X)                                                                         \
  X(target_count, amd_comgr_get_isa_count, Result(std::size_t*))                                           \
  X(target_name,  amd_comgr_get_isa_name,  Result(std::size_t, char const**))

#define TRANSOM_ROCBLAS_CONSTANTS(X)                                                                       \
  X(blas_not_supported, rocblas_status_not_implemented, 2)                                                 \
  X(blas_out_of_memory, rocblas_status_memory_error, 5)                                                    \
  X(blas_no_atomics,    rocblas_atomics_not_allowed, 0)                                                    \
  X(blas_any_algorithm, rocblas_gemm_algo_standard,  0)                                                    \
  X(blas_as_it_is,      rocblas_operation_none,      111)                                                  \
  X(blas_transposed,    rocblas_operation_transpose, 112)                                                  \
  X(blas_float16,       rocblas_datatype_f16_r,      150)                                                  \
  X(blas_float32,       rocblas_datatype_f32_r,      151)                                                  \
  X(blas_float64,       rocblas_datatype_f64_r,      152)                                                  \
  X(blas_complex64,     rocblas_datatype_f32_c,      154)                                                  \
  X(blas_complex128,    rocblas_datatype_f64_c,      155)                                                  \
  X(blas_bfloat16,      rocblas_datatype_bf16_r,     168)

#define TRANSOM_ROCBLAS_FUNCTIONS(X)                                                                       \
  X(create,           rocblas_create_handle,           Result(Handle*))                                    \
  X(error_string,     rocblas_status_to_string,        char const*(Result))                                \
  X(set_atomics_mode, rocblas_set_atomics_mode,        Result(Handle, int))                                \
  X(set_stream,       rocblas_set_stream,              Result(Handle, Handle))                             \
  X(multiply,         rocblas_gemm_strided_batched_ex, Result(Handle, int, int, int, int, int, void const*,\
                                                              void const*, int, int, Long,                 \
                                                              void const*, int, int, Long, void const*,    \
                                                              void const*, int, int, Long,                 \
                                                              void*, int, int, Long,                       \
                                                              int, int, int, int, unsigned))

TRANSOM_HIP_CONSTANTS(TRANSOM_DECLARE_CONSTANT)
TRANSOM_ROCBLAS_CONSTANTS(TRANSOM_DECLARE_CONSTANT)

struct RuntimeApi {
  TRANSOM_HIP_FUNCTIONS(TRANSOM_DECLARE_FUNCTION)
  /// hipGetDeviceProperties, whose struct and symbol changed in ROCm 6. Only it names the target.
  Pointer<Result(void*, int)> device_properties = nullptr;
};
struct HiprtcApi { static constexpr char const* name = "hipRTC"; TRANSOM_HIPRTC_FUNCTIONS(TRANSOM_DECLARE_FUNCTION) };
struct ComgrApi { TRANSOM_COMGR_FUNCTIONS(TRANSOM_DECLARE_FUNCTION) };
struct RocblasApi { TRANSOM_ROCBLAS_FUNCTIONS(TRANSOM_DECLARE_FUNCTION) };
// clang-format on

}  // namespace transom::gpu::hip
