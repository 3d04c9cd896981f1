#include "hip/mock_hip.hpp"

#include <elf.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "gpu/runtime/hip/api.hpp"

using namespace transom::gpu;
using namespace transom::gpu::hip;

namespace {

transom::test::MockHip mock;
std::map<void const*, std::uint64_t> buffer_ids;
std::map<void const*, int> buffer_devices;
std::uint64_t last_buffer_id = 0;
std::deque<std::string> modules;

/// The matmuls that must end before whatever follows a stream or an event.
using Past = std::set<int>;

struct Stream {
  int device = 0;
  bool is_destroyed = false;
  Past past;
};

struct BlasHandle {
  Handle stream = nullptr;
  int last_matmul = 0;
};

std::deque<Stream> streams(1);  ///< The first is the null stream.
std::deque<Past> events;
std::deque<BlasHandle> blas_handles;

Stream& stream_of(Handle stream) { return stream != nullptr ? *static_cast<Stream*>(stream) : streams[0]; }

char const* target_of(int device) { return device == 0 ? "gfx90a" : "gfx1030"; }

/// As rocBLAS's tensile_host.cpp looks for it.
bool finds_catalogue() {
  std::string const target = target_of(mock.current_device);
  std::filesystem::path folder = mock.rocblas_kernels;
  if (exists(folder / target)) folder /= target;
  return exists(folder / ("TensileLibrary_lazy_" + target + ".dat")) ||
         exists(folder / ("TensileLibrary_" + target + ".dat")) || exists(folder / "TensileLibrary.dat");
}

Result failure(Result error) { return mock.last_error = error; }

template <class T, class Value>
Result give(T* to, Value const& value) {
  *to = value;
  return success;
}

Result describe(char* properties, int device, int offset) {
  std::strcpy(properties + offset, device == 0 ? "gfx90a:sramecc+:xnack-" : "gfx1030");
  return success;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

transom::test::MockHip* mock_hip() { return &mock; }

Result hipRuntimeGetVersion(int* version) { return give(version, mock.version); }
char const* hipGetErrorName(Result) { return "hipErrorMock"; }
Result hipGetLastError() { return std::exchange(mock.last_error, success); }

Result hipGetDeviceCount(int* count) { return give(count, 2); }
Result hipGetDevice(int* device) { return give(device, mock.current_device); }
Result hipSetDevice(int device) { return give(&mock.current_device, device); }
Result hipDeviceCanAccessPeer(int* can, int, int) { return give(can, mock.are_peers ? 1 : 0); }
Result hipDeviceTotalMem(std::size_t* bytes, int) { return give(bytes, std::size_t{1} << 30); }
Result hipMemGetInfo(std::size_t* unused, std::size_t* total) { return give(unused, *total = 1 << 30); }

// From ROCm 6 the old function is still there, but leaves the target out.
Result hipGetDeviceProperties(char* properties, int device) {
  return mock.version < 60'000'000 ? describe(properties, device, 396) : success;
}
Result hipGetDevicePropertiesR0600(char* properties, int device) {
  return mock.version < 60'000'000 ? failure(error_invalid_value) : describe(properties, device, 1160);
}

Result hipDeviceGetAttribute(int* value, int name, int device) {
  std::map<int, int> known{{multiprocessor_count, 110},
                           {warp_size, device == 0 ? 64 : 32},
                           {max_threads_per_block, 1024},
                           {shared_bytes_per_block, 64 << 10}};
  if (mock.has_pools) known[memory_pools_supported] = 1;
  return known.contains(name) ? give(value, known[name]) : failure(error_invalid_value);
}

Result hipDeviceReset() {
  for (auto const& [memory, id] : std::exchange(buffer_ids, {})) std::free(const_cast<void*>(memory));
  return give(&mock.allocations, 0U);
}

Result hipStreamCreateWithFlags(Handle* stream, unsigned) {
  return give(stream, &streams.emplace_back(Stream{mock.current_device, false, {}}));
}
int hipGetStreamDeviceId(Handle stream) { return stream_of(stream).device; }
Result hipStreamDestroy(Handle stream) { return give(&stream_of(stream).is_destroyed, true); }
Result hipStreamSynchronize(Handle) { return give(&mock.waits, mock.waits + 1); }
Result hipDeviceSynchronize() { return hipStreamSynchronize(nullptr); }
Result hipStreamIsCapturing(Handle, int* status) { return give(status, mock.capturing); }

Result hipEventCreateWithFlags(Handle* event, unsigned) { return give(event, &events.emplace_back()); }
Result hipEventRecord(Past* event, Handle stream) { return give(event, stream_of(stream).past); }
Result hipEventQuery(Handle) { return mock.is_busy ? 600 : success; }
Result hipStreamWaitEvent(Handle stream, Past const* event, unsigned) {
  stream_of(stream).past.insert(event->begin(), event->end());
  return success;
}

Result hipModuleLoadData(Handle* module, char const* image) {
  ++mock.loads;
  return give(module, &modules.emplace_back(image, sizeof(Elf64_Ehdr)));
}
Result hipModuleGetFunction(Handle* function, Handle module, char const*) { return give(function, module); }
Result hipModuleLaunchKernel(Handle function, unsigned, unsigned, unsigned, unsigned threads, unsigned,
                             unsigned, unsigned, Handle, void**, void**) {
  mock.image = *static_cast<std::string*>(function);
  mock.launch_device = mock.current_device;
  return give(&mock.threads, threads);
}

Result hipMalloc(void** memory, std::size_t bytes) {
  if (bytes > 1 << 30) return failure(error_out_of_memory);
  buffer_ids[*memory = std::aligned_alloc(256, (bytes + 255) / 256 * 256)] = ++last_buffer_id;
  buffer_devices[*memory] = mock.current_device;
  return give(&mock.allocations, buffer_ids.size());
}
Result hipFree(void* memory) {
  if (buffer_ids.erase(memory) == 0) return failure(error_invalid_value);
  std::free(memory);
  return give(&mock.allocations, buffer_ids.size());
}
Result hipMemPoolCreate(Handle* pool, PoolProperties const*) {
  ++mock.pools;
  return mock.has_pools ? give(pool, &mock) : failure(error_invalid_value);
}
Result hipMallocFromPoolAsync(void** memory, std::size_t bytes, Handle pool, Handle) {
  // As is reported of ROCm 7 on Radeons.
  if (mock.version >= 70'000'000 && mock.current_device == 1) return failure(error_out_of_memory);
  return pool == &mock ? hipMalloc(memory, bytes) : failure(error_invalid_value);
}
Result hipFreeAsync(void* memory, Handle) { return hipFree(memory); }

Result hipPointerGetAttribute(std::uint64_t* id, int, void* memory) {
  return buffer_ids.contains(memory) ? give(id, buffer_ids[memory]) : failure(error_invalid_value);
}
Result hipPointerGetAttributes(PointerAttributes* attributes, void* memory) {
  if (buffer_ids.contains(memory))
    return give(attributes, PointerAttributes{.device = buffer_devices[memory], .device_pointer = memory});
  return mock.version < 60'000'000 ? failure(error_invalid_value) : success;
}

Result rocblas_create_handle(Handle* handle) {
  if (mock.capturing) return blas_out_of_memory;  // It allocates its workspace.
  ++mock.blas_handles;
  return give(handle, &blas_handles.emplace_back());
}
char const* rocblas_status_to_string(Result) { return "rocblas_status_mock"; }
Result rocblas_set_stream(BlasHandle* handle, Handle stream) {
  // It asks whether the old one is capturing, and waits for nothing.
  if (stream != handle->stream && stream_of(handle->stream).is_destroyed) ++mock.uses_of_dead_streams;
  return give(&handle->stream, stream);
}
Result rocblas_gemm_strided_batched_ex(BlasHandle* handle, int, int, int, int, int, void const*, void const*,
                                       int, int, Long, void const*, int, int, Long, void const*, void const*,
                                       int, int, Long, void*, int, int, Long, int, int, int, int, unsigned) {
  if (!finds_catalogue()) std::abort();
  Past& past = stream_of(handle->stream).past;
  if (mock.is_busy && handle->last_matmul != 0 && !past.contains(handle->last_matmul)) ++mock.workspace_races;
  handle->last_matmul = ++mock.blas_matmuls;
  past.insert(handle->last_matmul);
  return success;
}

// The rest succeed, and do nothing.
Result hipDeviceGetName(char*, int, int) { return success; }
Result hipDeviceGetPCIBusId(char*, int, int) { return success; }
Result hipThreadExchangeStreamCaptureMode(int*) { return success; }
Result hipEventDestroy(Handle) { return success; }
Result hipEventSynchronize(Handle) { return success; }
Result hipEventElapsedTime(float*, Handle, Handle) { return success; }
Result hipModuleUnload(Handle) { return success; }
Result hipHostMalloc(void**, std::size_t, unsigned) { return success; }
Result hipHostFree(void*) { return success; }
Result hipMemPoolSetAttribute(Handle, int, void*) { return success; }
Result hipMemcpyAsync(void*, void const*, std::size_t, int, Handle) { return success; }
Result hipMemsetAsync(void*, int, std::size_t, Handle) { return success; }
Result rocblas_set_atomics_mode(Handle, int) { return success; }
}
// NOLINTEND(readability-identifier-naming)
