#include "gpu/runtime/mock_cuda.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "gpu/runtime/cuda/api.hpp"

using namespace transom::gpu;
using namespace transom::gpu::cuda;
using transom::test::mock_memory_bytes;
using transom::test::MockCuda;

namespace {

constexpr Result invalid_value = 1;
constexpr Result invalid_image = 200;
constexpr Result invalid_context = 201;
constexpr Result invalid_handle = 400;
constexpr Result not_ready = 600;
constexpr Result not_supported = 801;
constexpr Result capture_unsupported = 900;

struct Context {
  int device = 0;
  std::atomic<unsigned long long> id = 0;  ///< 0 while it is dead.
};

struct Allocation {
  std::size_t bytes;
  int device;
};

struct Module {
  std::atomic<unsigned long long> context_id = 0;  ///< 0 once it is unloaded.
  std::atomic<bool> is_queued = false;
  std::atomic<bool> is_in_graph = false;
};

struct Event {
  std::atomic<bool> is_queued = false;
};

struct State {
  MockCuda seen;
  std::atomic<unsigned long long> last_id = 0;
  std::mutex mutex;
  std::array<Context, 3> primaries;
  std::deque<Context> created;
  std::map<Address, Allocation> allocations;
  std::deque<Module> modules;
};

State& state = *new State;
thread_local std::array<Context*, 8> context_stack;
thread_local std::size_t depth = 0;
thread_local int capture_mode = 0;

Context* current() { return depth == 0 ? nullptr : context_stack[depth - 1]; }
bool has_context() { return current() != nullptr && current()->id != 0; }

/// A stream is a pointer to its context's address.
Context* context_of(Handle stream) {
  return std::bit_cast<Address>(stream) <= 2 ? current() : *static_cast<Context**>(stream);
}

Result stream_work(Handle stream) {
  if (!has_context()) return invalid_context;
  return context_of(stream) == current() ? success : invalid_handle;
}

bool is_stalled(Handle stream) { return stream != nullptr && stream == state.seen.stalled_stream; }

Result unsafe_during_capture() {
  if (!has_context()) return invalid_context;
  if (!state.seen.capturing || capture_mode == capture_mode_relaxed) return success;
  state.seen.capture_spoiled = true;
  return capture_unsupported;
}

Result wait() {
  ++state.seen.waits;
  return unsafe_during_capture();
}

Result allocate(Address* memory, std::size_t bytes) {
  if (Result const refused = unsafe_during_capture()) return refused;
  std::scoped_lock const lock(state.mutex);
  if (bytes > mock_memory_bytes - state.seen.bytes_in_use) return error_out_of_memory;
  *memory = std::bit_cast<Address>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
  state.allocations[*memory] = {bytes, current()->device};
  state.seen.bytes_in_use += bytes;
  return success;
}

Result release(Address memory) {
  if (Result const refused = unsafe_during_capture()) return refused;
  std::scoped_lock const lock(state.mutex);
  state.seen.bytes_in_use -= state.allocations.extract(memory).mapped().bytes;
  std::free(std::bit_cast<void*>(memory));
  return success;
}

template <class T, class Value>
Result give(T* out, Value value) {
  *out = value;
  return success;
}

/// A dead context's handle is handed out again, as the real driver's are.
void* create_context(int device) {
  std::scoped_lock const lock(state.mutex);
  Context& context = !state.created.empty() && state.created.back().id == 0 ? state.created.back()
                                                                            : state.created.emplace_back();
  context.device = device;
  context.id = ++state.last_id;
  return &context;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

// Declaring them first holds each definition to our own type for it.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define TRANSOM_DECLARE_EXPORT(name, symbol, type) std::remove_pointer_t<Pointer<type>> symbol;
TRANSOM_CUDA_FUNCTIONS(TRANSOM_DECLARE_EXPORT)

MockCuda* mock_cuda() {
  state.seen.create_context = create_context;
  state.seen.destroy_context = [](void* context) { static_cast<Context*>(context)->id = 0; };
  return &state.seen;
}

Result cuInit(unsigned) {
  ++state.seen.inits;
  return state.seen.init_result;
}
Result cuDriverGetVersion(int* version) { return give(version, state.seen.version.load()); }
Result cuGetErrorName(Result, char const** name) { return give(name, "MOCK_ERROR"); }
Result cuGetErrorString(Result, char const** text) { return give(text, "the mock refuses"); }

Result cuDeviceGetCount(int* count) { return give(count, static_cast<int>(state.primaries.size())); }
Result cuDeviceGet(int* device, int index) { return give(device, index); }
Result cuDeviceTotalMem_v2(std::size_t* bytes, int) { return give(bytes, mock_memory_bytes); }
Result cuDeviceGetUuid_v2(Uuid* uuid, int device) {
  return give(uuid,
              Uuid{0xab, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, static_cast<unsigned char>(device)});
}
Result cuDeviceGetName(char* name, int size, int device) {
  std::snprintf(name, size, "Mock GPU %d", device);
  return success;
}
Result cuDeviceGetAttribute(int* value, int attribute, int device) {
  std::map<int, int> const values{{max_threads_per_block, 1024},
                                  {shared_bytes_per_block, 48 << 10},
                                  {warp_size, 32},
                                  {multiprocessor_count, 100},
                                  {max_threads_per_multiprocessor, 2048},
                                  {capability_major, device == 0 ? 9 : 8},
                                  {capability_minor, 0},
                                  {shared_bytes_per_multiprocessor, 228 << 10},
                                  {registers_per_multiprocessor, 65536},
                                  {pageable_memory_access, device == 2},
                                  {memory_pools_supported, device != 2}};
  return values.contains(attribute) ? give(value, values.at(attribute)) : invalid_value;
}

Result cuDevicePrimaryCtxRetain(Handle* context, int device) {
  std::scoped_lock const lock(state.mutex);
  Context& primary = state.primaries.at(device);
  if (primary.id == 0) {
    primary.device = device;
    primary.id = ++state.last_id;
  }
  return give(context, &primary);
}
Result cuCtxGetCurrent(Handle* context) { return give(context, current()); }
Result cuCtxPushCurrent_v2(Handle context) {
  return give(&context_stack.at(depth++), static_cast<Context*>(context));
}
Result cuCtxPopCurrent_v2(Handle* context) { return give(context, context_stack.at(--depth)); }
Result cuCtxGetDevice(int* device) {
  return has_context() ? give(device, current()->device) : invalid_context;
}
Result cuCtxGetId(Handle context, unsigned long long* id) {
  *id = static_cast<Context*>(context)->id;
  return *id != 0 ? success : invalid_context;
}

Result cuStreamCreate(Handle* stream, unsigned) { return give(stream, new Context*(current())); }
Result cuStreamDestroy_v2(Handle stream) {
  delete static_cast<Context**>(stream);
  return success;
}
Result cuStreamGetCtx(Handle stream, Handle* context) { return give(context, context_of(stream)); }
Result cuStreamSynchronize(Handle) { return wait(); }
Result cuCtxSynchronize() { return wait(); }
Result cuStreamIsCapturing(Handle, int* status) { return give(status, state.seen.capturing ? 1 : 0); }
Result cuThreadExchangeStreamCaptureMode(int* mode) { return give(mode, std::exchange(capture_mode, *mode)); }

Result cuEventCreate(Handle* event, unsigned) {
  ++state.seen.events;
  return give(event, new Event);
}
Result cuEventDestroy_v2(Handle event) {
  --state.seen.events;
  delete static_cast<Event*>(event);
  return success;
}
Result cuEventRecord(Handle event, Handle stream) {
  static_cast<Event*>(event)->is_queued = is_stalled(stream);
  return stream_work(stream);
}
Result cuEventQuery(Handle event) {
  if (Result const refused = unsafe_during_capture()) return refused;
  return static_cast<Event*>(event)->is_queued && state.seen.stalled_stream != nullptr ? not_ready : success;
}
Result cuStreamWaitEvent(Handle stream, Handle, unsigned) { return stream_work(stream); }
Result cuEventSynchronize(Handle) { return wait(); }
Result cuEventElapsedTime(float* milliseconds, Handle, Handle) { return give(milliseconds, 250.0F); }

// A module is its function too.
Result cuModuleLoadData(Handle* loaded, void const* image) {
  if (Result const refused = unsafe_during_capture()) return refused;
  ++state.seen.loads;
  if (state.seen.reject_next_load.exchange(false)) return invalid_image;
  if (std::memcmp(image, "\177ELF", 4) != 0) return invalid_image;
  std::scoped_lock const lock(state.mutex);
  state.modules.emplace_back().context_id = current()->id.load();
  ++state.seen.modules;
  return give(loaded, &state.modules.back());
}
Result cuModuleUnload(Handle loaded) {
  if (Result const refused = unsafe_during_capture()) return refused;
  Module& module = *static_cast<Module*>(loaded);
  if (module.context_id.exchange(0) != current()->id) return invalid_handle;
  if (module.is_in_graph || (module.is_queued && state.seen.stalled_stream != nullptr))
    ++state.seen.unsafe_unloads;
  --state.seen.modules;
  return success;
}
Result cuModuleGetFunction(Handle* function, Handle loaded, char const*) { return give(function, loaded); }
Result cuFuncSetAttribute(Handle, int, int) { return unsafe_during_capture(); }
Result cuLaunchKernelEx(LaunchConfig const* config, Handle function, void**, void**) {
  Handle stream = config->stream;
  unsigned const blocks = config->grid[0];
  unsigned const threads = config->block[0];
  if (Result const refused = stream_work(stream)) return refused;
  Module& module = *static_cast<Module*>(function);
  if (module.context_id != current()->id) return invalid_handle;
  if (blocks == 0 || threads == 0 || threads > 1024) return invalid_value;
  if (is_stalled(stream)) module.is_queued = true;
  if (state.seen.capturing) module.is_in_graph = true;
  ++state.seen.launches;
  state.seen.launch_context = current();
  state.seen.launch_stream = stream;
  return success;
}

Result cuMemGetInfo_v2(std::size_t* unused, std::size_t* total) {
  *unused = mock_memory_bytes - state.seen.bytes_in_use;
  *total = mock_memory_bytes;
  return unsafe_during_capture();
}
Result cuMemAlloc_v2(Address* memory, std::size_t bytes) {
  ++state.seen.waits;
  return allocate(memory, bytes);
}
Result cuMemFree_v2(Address memory) {
  ++state.seen.waits;
  return release(memory);
}
Result cuMemHostAlloc(void** memory, std::size_t bytes, unsigned) { return give(memory, std::malloc(bytes)); }
Result cuMemFreeHost(void* memory) {
  std::free(memory);
  return success;
}
Result cuMemPoolCreate(Handle* pool, PoolProperties const*) {
  if (current()->device == 2) return not_supported;
  *pool = &state;
  return unsafe_during_capture();
}
Result cuMemPoolSetAttribute(Handle, int, void*) { return unsafe_during_capture(); }
Result cuMemAllocFromPoolAsync(Address* memory, std::size_t bytes, Handle, Handle stream) {
  if (Result const refused = stream_work(stream)) return refused;
  ++state.seen.scratch_allocations;
  return allocate(memory, bytes);
}
Result cuMemFreeAsync(Address memory, Handle stream) {
  if (Result const refused = stream_work(stream)) return refused;
  return release(memory);
}
Result cuMemcpyAsync(Address to, Address from, std::size_t bytes, Handle stream) {
  std::memcpy(std::bit_cast<void*>(to), std::bit_cast<void*>(from), bytes);
  return stream_work(stream);
}
Result cuMemsetD8Async(Address to, unsigned char value, std::size_t bytes, Handle stream) {
  std::memset(std::bit_cast<void*>(to), value, bytes);
  return stream_work(stream);
}

Result cuPointerGetAttributes(unsigned count, int* names, void** values, Address pointer) {
  std::scoped_lock const lock(state.mutex);
  auto const found = std::ranges::find_if(
      state.allocations, [&](auto const& entry) { return pointer - entry.first < entry.second.bytes; });
  bool const known = found != state.allocations.end();
  int const device = known ? found->second.device : -2;
  for (unsigned at = 0; at < count; ++at) {
    if (names[at] == pointer_memory_type) give(static_cast<int*>(values[at]), known ? memory_type_device : 0);
    if (names[at] == pointer_device_ordinal) give(static_cast<int*>(values[at]), device);
    if (names[at] == pointer_device_pointer) {
      give(static_cast<Address*>(values[at]), device == current()->device ? pointer : 0);
    }
  }
  return success;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
