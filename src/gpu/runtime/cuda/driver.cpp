#include "gpu/runtime/cuda/cuda.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "arch/architectures.hpp"
#include "gpu/runtime/cuda/api.hpp"
#include "gpu/runtime/relaxed_capture.hpp"
#include "os/fail.hpp"
#include "os/shared_library.hpp"

namespace transom::gpu::cuda {
namespace {

/// The driver gives its version as 1000 * major + 10 * minor.
constexpr int major_of(int version) { return version / 1000; }
std::string version_text(int version) { return fmt::format("{}.{}", major_of(version), version % 1000 / 10); }

Address address_of(void const* pointer) { return std::bit_cast<Address>(pointer); }

std::string describe(DriverApi const& api, Result result) {
  char const* name = nullptr;
  char const* text = nullptr;
  if (api.error_name(result, &name) != success || api.error_string(result, &text) != success) {
    return fmt::format("CUDA error {}", result);
  }
  return fmt::format("{} ({})", text, name);
}

static_assert(RelaxedCapture::relaxed_mode == capture_mode_relaxed);

class CudaDriver final : public Driver {
 public:
  CudaDriver(DriverApi const& api, int version) : api_(api), version_(version) {
    int count = 0;
    check(api_.device_count(&count), "counting the GPUs");
    devices_.resize(count);
    for (int index = 0; index < count; ++index)
      check(api_.device_get(&devices_[index], index), "finding a GPU");
  }

  [[nodiscard]] std::string version() const override { return version_text(version_); }
  [[nodiscard]] int device_count() const override { return static_cast<int>(devices_.size()); }

  [[nodiscard]] GpuProperties properties(int device) const override {
    std::array<char, 256> name{};
    check(api_.device_name(name.data(), name.size() - 1, devices_[device]), "reading a GPU's name");
    std::size_t memory = 0;
    check(api_.device_memory(&memory, devices_[device]), "reading a GPU's memory size");
    return {.name = name.data(),
            .memory_bytes = static_cast<std::int64_t>(memory),
            .limits = limits(device),
            .has_memory_pools = attribute(device, memory_pools_supported) != 0,
            .reaches_all_host_memory = attribute(device, pageable_memory_access) != 0};
  }

  [[nodiscard]] GpuUsage usage(int device) const override {
    Uuid uuid{};
    return api_.device_uuid(&uuid, devices_[device]) == success ? read_usage(uuid) : GpuUsage{};
  }

  [[nodiscard]] std::unique_ptr<Compiler> find_compiler(int device) const override {
    return find_nvrtc(newest_toolkit(device));
  }

  [[nodiscard]] std::string find_blas(int device) const override {
    return locate_cublas(newest_toolkit(device));
  }

  [[nodiscard]] std::unique_ptr<Blas> start_blas(int device) const override {
    RelaxedCapture const relaxed(api_);
    std::string const library = find_blas(device);
    return library.empty() ? nullptr : start_cublas(library);
  }

  [[nodiscard]] void* current_context() const override {
    Handle context = nullptr;
    check(api_.context_current(&context), "reading the current context");
    return context;
  }

  [[nodiscard]] void* context_of(void* stream) const override {
    if (address_of(stream) <= 2) return nullptr;  // Null, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD.
    Handle context = nullptr;
    // This is legal during a capture, which cuStreamGetDevice is not.
    if (Result const result = api_.stream_context(stream, &context); result != success) {
      fail(ErrorCode::invalid_argument, "the stream {} cannot be used: {}", stream, describe(api_, result));
    }
    return context;
  }

  [[nodiscard]] void* retain_primary_context(int device) const override {
    RelaxedCapture const relaxed(api_);
    Handle context = nullptr;
    check(api_.primary_context_retain(&context, devices_[device]), "creating the GPU's context");
    return context;
  }

  [[nodiscard]] std::optional<std::uint64_t> context_id(void* context) const noexcept override {
    unsigned long long id = 0;
    if (api_.context_id(context, &id) != success) return std::nullopt;
    return id;
  }

  [[nodiscard]] int device_of(void* context) const override {
    push_context(context);
    int device = 0;
    Result const result = api_.context_device(&device);
    pop_context();
    check(result, "finding a context's GPU");
    return static_cast<int>(std::ranges::find(devices_, device) - devices_.begin());
  }

  void push_context(void* context) const override { check(api_.context_push(context), "switching context"); }

  void pop_context() const noexcept override {
    Handle popped = nullptr;
    api_.context_pop(&popped);
  }

  [[nodiscard]] Module load(std::string const& image, char const* function) const override {
    RelaxedCapture const relaxed(api_);
    Module module;
    check(api_.module_load(&module.handle, image.c_str()), "loading a kernel");
    Result const result = api_.module_function(&module.function, module.handle, function);
    if (result != success) unload(module);
    check(result, "finding a kernel in its module");
    return module;
  }

  void unload(Module module) const noexcept override {
    RelaxedCapture const relaxed(api_);
    api_.module_unload(module.handle);
  }

  void allow_shared_bytes(Module module, unsigned bytes) const override {
    RelaxedCapture const relaxed(api_);
    check(api_.function_set_attribute(module.function, max_dynamic_shared_bytes, static_cast<int>(bytes)),
          "giving a kernel its shared memory");
  }

  void launch(Module module, LaunchShape launch, void const* const* arguments, void* stream) const override {
    static constexpr LaunchAttribute overlap{launch_may_overlap, {1}};
    LaunchConfig const config{{launch.blocks, launch.blocks_yz[0], launch.blocks_yz[1]},
                              {launch.threads, launch.threads_yz[0], launch.threads_yz[1]},
                              launch.shared_bytes,
                              stream,
                              &overlap,
                              launch.starts_early ? 1U : 0U};
    check(api_.launch_kernel(&config, module.function, const_cast<void**>(arguments), nullptr),
          "launching a kernel");
  }

  [[nodiscard]] void* allocate(std::size_t bytes) const override {
    RelaxedCapture const relaxed(api_);
    Address memory = 0;
    Result const result = api_.allocate(&memory, bytes);
    return allocated(result, memory);
  }

  void free(void* memory) const noexcept override {
    RelaxedCapture const relaxed(api_);
    api_.free(address_of(memory));
  }

  [[nodiscard]] void* allocate_pinned(std::size_t bytes) const override {
    RelaxedCapture const relaxed(api_);
    void* memory = nullptr;
    Result const result = api_.allocate_pinned(&memory, bytes, 0);
    return allocated(result, address_of(memory));
  }

  void free_pinned(void* memory) const noexcept override {
    RelaxedCapture const relaxed(api_);
    api_.free_pinned(memory);
  }

  [[nodiscard]] void* create_pool(int device, std::uint64_t kept_bytes) const override {
    RelaxedCapture const relaxed(api_);
    PoolProperties const wanted{.allocation_type = allocation_type_pinned,
                                .location_type = location_type_device,
                                .location_id = device};
    Handle pool = nullptr;
    check(api_.pool_create(&pool, &wanted), "creating a memory pool");
    api_.pool_set_attribute(pool, pool_release_threshold, &kept_bytes);  // Only speed depends on it.
    return pool;
  }

  [[nodiscard]] void* allocate_from(void* pool, std::size_t bytes, void* stream) const override {
    RelaxedCapture const relaxed(api_);
    Address memory = 0;
    Result const result = api_.pool_allocate(&memory, bytes, pool, stream);
    return allocated(result, memory);
  }

  void free_to_pool(void* memory, void* stream) const noexcept override {
    RelaxedCapture const relaxed(api_);
    api_.pool_free(address_of(memory), stream);
  }

  [[nodiscard]] std::size_t free_memory_bytes() const override {
    RelaxedCapture const relaxed(api_);
    std::size_t unused = 0;
    std::size_t total = 0;
    check(api_.memory_info(&unused, &total), "reading the free memory");
    return unused;
  }

  [[nodiscard]] PointerKind classify(void const* pointer, int device) const noexcept override {
    int type = 0;
    Address as_seen_here = 0;
    int owner = 0;
    std::array names{pointer_memory_type, pointer_device_pointer, pointer_device_ordinal};
    std::array<void*, names.size()> values{&type, &as_seen_here, &owner};
    // A driver that cannot answer is no evidence against the pointer.
    if (api_.pointer_attributes(names.size(), names.data(), values.data(), address_of(pointer)) != success) {
      return PointerKind::reachable;
    }
    if (type == 0) return PointerKind::unknown;
    bool const foreign = type == memory_type_device && owner != device && as_seen_here == 0;
    return foreign ? PointerKind::on_another_gpu : PointerKind::reachable;
  }

  void copy(void* to, void const* from, std::size_t bytes, void* stream) const override {
    check(api_.copy(address_of(to), address_of(from), bytes, stream), "copying memory");
  }

  void fill(void* to, std::byte value, std::size_t bytes, void* stream) const override {
    check(api_.fill(address_of(to), std::to_integer<unsigned char>(value), bytes, stream), "filling memory");
  }

  [[nodiscard]] void* create_stream() const override {
    Handle stream = nullptr;
    check(api_.stream_create(&stream, stream_non_blocking), "creating a stream");
    return stream;
  }

  void destroy_stream(void* stream) const noexcept override { api_.stream_destroy(stream); }

  [[nodiscard]] bool is_capturing(void* stream) const noexcept override {
    int status = capture_status_none;
    return api_.stream_is_capturing(stream, &status) == success && status != capture_status_none;
  }

  void synchronize(void* stream) const override {
    RelaxedCapture const relaxed(api_);
    check(api_.stream_synchronize(stream), "work on the GPU");
  }

  void synchronize_context() const override { check(api_.context_synchronize(), "work on the GPU"); }

  [[nodiscard]] void* create_event(Timing timing) const override {
    Handle event = nullptr;
    check(api_.event_create(&event, timing == Timing::on ? 0 : event_untimed), "creating an event");
    return event;
  }

  void destroy_event(void* event) const noexcept override { api_.event_destroy(event); }

  void record(void* event, void* stream) const override {
    check(api_.event_record(event, stream), "recording an event");
  }

  [[nodiscard]] bool has_happened(void* event) const noexcept override {
    RelaxedCapture const relaxed(api_);
    return api_.event_query(event) == success;
  }

  void wait_in_stream(void* event, void* stream) const override {
    check(api_.stream_wait_event(stream, event, 0), "ordering two streams");
  }

  void wait_on_host(void* event) const override { check(api_.event_synchronize(event), "work on the GPU"); }

  [[nodiscard]] double seconds_between(void* start, void* stop) const override {
    wait_on_host(stop);
    float milliseconds = 0;
    check(api_.event_elapsed_time(&milliseconds, start, stop), "timing work");
    return milliseconds / 1e3;
  }

 private:
  void check(Result result, char const* action) const {
    if (result == success) [[likely]] {
      return;
    }
    fail(result == error_out_of_memory ? ErrorCode::out_of_memory : ErrorCode::device_failure,
         "cuda: {} failed: {}", action, describe(api_, result));
  }

  [[nodiscard]] void* allocated(Result result, Address memory) const {
    if (result == error_out_of_memory) return nullptr;
    check(result, "allocating memory");
    return std::bit_cast<void*>(memory);
  }

  [[nodiscard]] int attribute(int device, int name) const {
    int value = 0;
    check(api_.device_attribute(&value, name, devices_[device]), "reading a GPU's limits");
    return value;
  }

  [[nodiscard]] int capability(int device) const {
    return 10 * attribute(device, capability_major) + attribute(device, capability_minor);
  }

  /// The device has the last word, since it may be newer than the table.
  [[nodiscard]] arch::GpuLimits limits(int device) const {
    arch::GpuLimits gpu = arch::limits_of(arch::nearest_cuda_architecture(capability(device)));
    gpu.multiprocessors = attribute(device, multiprocessor_count);
    gpu.overlaps_launches = gpu.has_clusters && version_ >= 12030;  // Earlier graphs cannot capture that.
    gpu.warp_size = attribute(device, warp_size);
    gpu.max_threads_per_block = attribute(device, max_threads_per_block);
    gpu.max_threads_per_multiprocessor = attribute(device, max_threads_per_multiprocessor);
    gpu.shared_bytes_per_block = attribute(device, shared_bytes_per_block);
    gpu.shared_bytes_per_multiprocessor = attribute(device, shared_bytes_per_multiprocessor);
    gpu.registers_per_multiprocessor = attribute(device, registers_per_multiprocessor);
    return gpu;
  }

  /// A driver loads no code from a later major version, and CUDA 13 dropped the GPUs before sm_75.
  [[nodiscard]] int newest_toolkit(int device) const {
    return capability(device) < 75 ? 12 : major_of(version_);
  }

  DriverApi api_;
  int version_;
  std::vector<int> devices_;
};

os::SharedLibrary open_driver(std::string const& library) {
  try {
    return os::SharedLibrary(library);
  } catch (Error const& error) {
    fail(ErrorCode::device_unavailable, "no NVIDIA driver is installed ({})", error.what());
  }
}

[[noreturn]] void refuse(std::string const& why) { throw Error(ErrorCode::device_unavailable, why); }

}  // namespace

std::unique_ptr<Driver> start_driver(std::string const& library_name) {
  os::SharedLibrary const library = open_driver(library_name);
  DriverApi api;

  // The version comes first, because an old driver lacks some of the other functions.
  library.bind(api.driver_version, "cuDriverGetVersion");
  int version = 0;
  if (api.driver_version(&version) == success && major_of(version) < 12) {
    refuse(fmt::format("the NVIDIA driver supports only CUDA {}; install release 525 or later, for CUDA 12",
                       version_text(version)));
  }
  TRANSOM_CUDA_FUNCTIONS(TRANSOM_BIND_FUNCTION)

  switch (Result const result = api.init(0)) {
    case success:
      return std::make_unique<CudaDriver>(api, version);
    case error_no_device:
      refuse("the NVIDIA driver finds no GPU (check nvidia-smi and $CUDA_VISIBLE_DEVICES)");
    case error_stub_library:
      refuse(fmt::format("{} is the toolkit's stub, not a driver (check $LD_LIBRARY_PATH)", library_name));
    case error_not_initialized:
      refuse("the NVIDIA driver cannot start, as happens in a process forked after its parent used CUDA");
    default:
      refuse(fmt::format("the NVIDIA driver cannot start: {}", describe(api, result)));
  }
}

}  // namespace transom::gpu::cuda
