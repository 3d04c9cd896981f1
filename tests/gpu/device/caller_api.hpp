// The calls that Transom's callers make and Transom does not: capturing, holding a stream, creating contexts,
// asking how many blocks fit.
#pragma once

#include <cstddef>

#include "gpu/runtime/cuda/api.hpp"
#include "gpu/runtime/hip/hip.hpp"
#include "os/shared_library.hpp"
#include "transom/device.hpp"

// clang-format off
#define TRANSOM_CALLER_FUNCTIONS(X)                                                                                   \
  X(begin_capture,    cuStreamBeginCapture_v2,     hipStreamBeginCapture,        Result(Handle, int))                 \
  X(end_capture,      cuStreamEndCapture,          hipStreamEndCapture,          Result(Handle, Handle*))             \
  X(instantiate,      cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags, Result(Handle*, Handle, Long))       \
  X(launch_graph,     cuGraphLaunch,               hipGraphLaunch,               Result(Handle, Handle))              \
  X(add_callback,     cuStreamAddCallback,         hipStreamAddCallback,         Result(Handle, Callback, void*, int))\
  X(allocate_managed, cuMemAllocManaged,           hipMallocManaged,             Result(void**, std::size_t, int))

#define TRANSOM_CUDA_CALLER_FUNCTIONS(X)                                                      \
  X(context_create,     cuCtxCreate_v2,             Result(Handle*, unsigned, int))           \
  X(context_destroy,    cuCtxDestroy_v2,            Result(Handle))                           \
  X(reset_device,       cuDevicePrimaryCtxReset_v2, Result(int))                              \
  X(function_attribute, cuFuncGetAttribute,         Result(int*, int, Handle))                \
  X(resident_blocks,    cuOccupancyMaxActiveBlocksPerMultiprocessor,                          \
                                                    Result(int*, Handle, int, std::size_t))
// clang-format on

#define TRANSOM_DECLARE_FOR_BOTH(name, in_cuda, in_hip, type) Pointer<type> name = nullptr;
#define TRANSOM_BIND_FOR_BOTH(name, in_cuda, in_hip, type) \
  library.bind(api.name, is_cuda ? #in_cuda : #in_hip);

namespace transom::gpu {

using Callback = void (*)(Handle stream, Result status, void* data);

struct CallerApi {
  TRANSOM_CALLER_FUNCTIONS(TRANSOM_DECLARE_FOR_BOTH)
};

inline CallerApi load_caller_api(Device device) {
  bool const is_cuda = device.kind() == Device::Kind::cuda;
  os::SharedLibrary const library(is_cuda ? "libcuda.so.1" : hip::locate_runtime());
  CallerApi api;
  TRANSOM_CALLER_FUNCTIONS(TRANSOM_BIND_FOR_BOTH)
  return api;
}

namespace cuda {

struct CallerApi : DriverApi {
  TRANSOM_CUDA_CALLER_FUNCTIONS(TRANSOM_DECLARE_FUNCTION)
};

inline CallerApi load_caller_api() {
  os::SharedLibrary const library("libcuda.so.1");
  CallerApi api;
  TRANSOM_CUDA_FUNCTIONS(TRANSOM_BIND_FUNCTION)
  TRANSOM_CUDA_CALLER_FUNCTIONS(TRANSOM_BIND_FUNCTION)
  return api;
}

}  // namespace cuda
}  // namespace transom::gpu
