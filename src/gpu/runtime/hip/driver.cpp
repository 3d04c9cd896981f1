#include "gpu/runtime/hip/hip.hpp"

#include <bit>
#include <utility>

#include "gpu/runtime/hip/contexts.hpp"
#include "gpu/runtime/relaxed_capture.hpp"
#include "os/shared_library.hpp"

namespace transom::gpu::hip {
namespace {

static_assert(RelaxedCapture::relaxed_mode == capture_mode_relaxed);

/// ROCm gives its version as 10^7 * major + 10^5 * minor + patch. HIP's layer over CUDA gives CUDA's, which
/// is far less.
constexpr int version_of(int major, int minor) { return major * 10'000'000 + minor * 100'000; }
constexpr bool is_over_cuda(int version) { return version < version_of(1, 0); }

std::string version_text(int version) {
  if (is_over_cuda(version)) return fmt::format("over CUDA {}.{}", version / 1000, version % 1000 / 10);
  return fmt::format("{}.{}", version / version_of(1, 0), version % version_of(1, 0) / version_of(0, 1));
}

DeviceLife const& life_of(void* context) { return *static_cast<DeviceLife const*>(context); }

class HipDriver final : public Driver {
 public:
  HipDriver(Calls const& api, std::filesystem::path library, int version, int devices)
      : api_(api), library_(std::move(library)), version_(version), devices_(devices) {}

  [[nodiscard]] std::string version() const override { return version_text(version_); }
  [[nodiscard]] int device_count() const override { return devices_; }

  [[nodiscard]] GpuProperties properties(int device) const override {
    GpuProperties gpu = read_properties(api_, device);
    // ROCm 7's pools are reported to crash, and to zero memory that is in use, on gfx10, gfx11 and gfx12. No
    // release threshold cures all of it.
    bool const is_rdna = gpu.limits.vendor == hardware::Vendor::amd && gpu.limits.version >= 0x1000;
    if (is_rdna && version_ >= version_of(7, 0)) gpu.has_memory_pools = false;
    return gpu;
  }

  [[nodiscard]] GpuUsage usage(int device) const override { return read_usage(api_, device); }

  [[nodiscard]] std::unique_ptr<Compiler> find_compiler(int /*device*/) const override {
    return find_hiprtc(library_);
  }

  [[nodiscard]] std::string find_blas(int device) const override {
    return locate_rocblas(library_, properties(device).limits.target);
  }

  [[nodiscard]] std::unique_ptr<Blas> start_blas(int device) const override {
    RelaxedCapture const relaxed(api_);
    std::string const library = find_blas(device);
    return library.empty() ? nullptr : start_rocblas(library, *this, api_, properties(device).limits.target);
  }

  /// So every call sets its device, which costs next to nothing.
  [[nodiscard]] void* current_context() const override { return nullptr; }

  [[nodiscard]] void* context_of(void* stream) const override {
    if (std::bit_cast<std::uintptr_t>(stream) <= 2)
      return nullptr;  // Null, hipStreamLegacy, hipStreamPerThread.
    int const device = api_.stream_device(stream);
    if (device < 0 || device >= devices_)
      fail(ErrorCode::invalid_argument, "{} is not a stream of HIP's", stream);
    return retain_primary_context(device);
  }

  [[nodiscard]] void* retain_primary_context(int device) const override {
    return &contexts_.current_life(device);
  }

  [[nodiscard]] std::optional<std::uint64_t> context_id(void* context) const noexcept override {
    return contexts_.is_alive(life_of(context)) ? std::optional(life_of(context).id) : std::nullopt;
  }

  [[nodiscard]] int device_of(void* context) const override { return life_of(context).device; }
  void push_context(void* context) const override { contexts_.push(device_of(context)); }
  void pop_context() const noexcept override { contexts_.pop(); }

  [[nodiscard]] Module load(std::string const& image, char const* function) const override {
    RelaxedCapture const relaxed(api_);
    Module module;
    api_.check(api_.module_load(&module.handle, image.c_str()), "loading a kernel");
    Result const result = api_.module_function(&module.function, module.handle, function);
    if (result != success) unload(module);
    api_.check(result, "finding a kernel in its module");
    return module;
  }

  void unload(Module module) const noexcept override {
    RelaxedCapture const relaxed(api_);
    ignore(api_.module_unload(module.handle));
  }

  /// On AMD a block may have all the shared memory that there is without asking.
  void allow_shared_bytes(Module /*module*/, unsigned /*bytes*/) const override {}

  void launch(Module module, LaunchShape launch, void const* const* arguments, void* stream) const override {
    if (std::uint64_t const threads = std::uint64_t{launch.blocks} * launch.threads;
        threads > UINT32_MAX && !is_over_cuda(version_)) {
      fail(ErrorCode::invalid_argument,
           "hip: this would take {} threads, and an AMD GPU starts fewer than 2^32 at once; split the arrays",
           threads);
    }
    api_.check(api_.launch_kernel(module.function, launch.blocks, launch.blocks_yz[0], launch.blocks_yz[1],
                                  launch.threads, launch.threads_yz[0], launch.threads_yz[1],
                                  launch.shared_bytes, stream, const_cast<void**>(arguments), nullptr),
               "launching a kernel");
  }

  [[nodiscard]] void* allocate(std::size_t bytes) const override {
    RelaxedCapture const relaxed(api_);
    void* memory = nullptr;
    Result const result = api_.allocate(&memory, bytes);
    return api_.allocated(result, memory);
  }

  void free(void* memory) const noexcept override {
    RelaxedCapture const relaxed(api_);
    ignore(api_.free(memory));
  }

  [[nodiscard]] void* allocate_pinned(std::size_t bytes) const override {
    RelaxedCapture const relaxed(api_);
    void* memory = nullptr;
    Result const result = api_.allocate_pinned(&memory, bytes, 0);
    return api_.allocated(result, memory);
  }

  void free_pinned(void* memory) const noexcept override {
    RelaxedCapture const relaxed(api_);
    ignore(api_.free_pinned(memory));
  }

  [[nodiscard]] void* create_pool(int device, std::uint64_t kept_bytes) const override {
    RelaxedCapture const relaxed(api_);
    PoolProperties const wanted{.allocation_type = allocation_type_pinned,
                                .location_type = location_type_device,
                                .location_id = device};
    Handle pool = nullptr;
    api_.check(api_.pool_create(&pool, &wanted), "creating a memory pool");
    ignore(api_.pool_set_attribute(pool, pool_release_threshold, &kept_bytes));  // Only speed depends on it.
    return pool;
  }

  [[nodiscard]] void* allocate_from(void* pool, std::size_t bytes, void* stream) const override {
    RelaxedCapture const relaxed(api_);
    void* memory = nullptr;
    Result const result = api_.pool_allocate(&memory, bytes, pool, stream);
    return api_.allocated(result, memory);
  }

  void free_to_pool(void* memory, void* stream) const noexcept override {
    RelaxedCapture const relaxed(api_);
    ignore(api_.pool_free(memory, stream));
  }

  [[nodiscard]] std::size_t free_memory_bytes() const override {
    RelaxedCapture const relaxed(api_);
    std::size_t unused = 0;
    std::size_t total = 0;
    api_.check(api_.memory_info(&unused, &total), "reading the free memory");
    return unused;
  }

  /// HIP tells only whether peer access can be turned on, so another GPU's memory passes if it can.
  [[nodiscard]] PointerKind classify(void const* pointer, int device) const noexcept override {
    PointerAttributes attributes;
    Result const result = api_.pointer_attributes(&attributes, pointer);
    // Memory that HIP does not know is an error up to ROCm 5, and from 6 has no address on a device.
    bool const unknown =
        api_.succeeds(result) ? attributes.device_pointer == nullptr : result == error_invalid_value;
    if (unknown) return PointerKind::unknown;
    bool const foreign = result == success && attributes.device != device &&
                         attributes.host_pointer == nullptr && attributes.is_managed == 0;
    int can_access = 1;
    bool const is_known =
        foreign && api_.succeeds(api_.can_access_peer(&can_access, device, attributes.device));
    return is_known && can_access == 0 ? PointerKind::on_another_gpu : PointerKind::reachable;
  }

  void copy(void* to, void const* from, std::size_t bytes, void* stream) const override {
    api_.check(api_.copy(to, from, bytes, copy_by_address, stream), "copying memory");
  }

  void fill(void* to, std::byte value, std::size_t bytes, void* stream) const override {
    api_.check(api_.fill(to, std::to_integer<int>(value), bytes, stream), "filling memory");
  }

  [[nodiscard]] void* create_stream() const override {
    Handle stream = nullptr;
    api_.check(api_.stream_create(&stream, stream_non_blocking), "creating a stream");
    return stream;
  }

  void destroy_stream(void* stream) const noexcept override { ignore(api_.stream_destroy(stream)); }

  [[nodiscard]] bool is_capturing(void* stream) const noexcept override {
    int status = capture_status_none;
    return api_.succeeds(api_.stream_is_capturing(stream, &status)) && status != capture_status_none;
  }

  void synchronize(void* stream) const override {
    RelaxedCapture const relaxed(api_);
    api_.check(api_.stream_synchronize(stream), "work on the GPU");
  }

  void synchronize_context() const override { api_.check(api_.device_synchronize(), "work on the GPU"); }

  [[nodiscard]] void* create_event(Timing timing) const override {
    Handle event = nullptr;
    api_.check(api_.event_create(&event, timing == Timing::on ? 0 : event_untimed), "creating an event");
    return event;
  }

  void destroy_event(void* event) const noexcept override { ignore(api_.event_destroy(event)); }
  void record(void* event, void* stream) const override {
    api_.check(api_.event_record(event, stream), "recording an event");
  }

  [[nodiscard]] bool has_happened(void* event) const noexcept override {
    RelaxedCapture const relaxed(api_);
    return api_.succeeds(api_.event_query(event));
  }

  void wait_in_stream(void* event, void* stream) const override {
    api_.check(api_.stream_wait_event(stream, event, 0), "ordering two streams");
  }

  void wait_on_host(void* event) const override {
    api_.check(api_.event_synchronize(event), "work on the GPU");
  }

  [[nodiscard]] double seconds_between(void* start, void* stop) const override {
    wait_on_host(stop);
    float milliseconds = 0;
    api_.check(api_.event_elapsed_time(&milliseconds, start, stop), "timing work");
    return milliseconds / 1e3;
  }

 private:
  void ignore(Result result) const noexcept { static_cast<void>(api_.succeeds(result)); }

  Calls api_;
  std::filesystem::path library_;
  int version_;
  int devices_;
  mutable Contexts contexts_{api_};
};

}  // namespace

std::unique_ptr<Driver> start_driver(std::filesystem::path const& runtime) {
  os::SharedLibrary const library(runtime);
  Calls api;

  // The version comes first, because an old release lacks some of the other functions.
  library.bind(api.runtime_version, "hipRuntimeGetVersion");
  int version = 0;
  if (api.runtime_version(&version) == success && !is_over_cuda(version) && version < version_of(5, 2))
    fail(ErrorCode::device_unavailable, "{} is of ROCm {}; install 5.2 or later", runtime.string(),
         version_text(version));
  TRANSOM_HIP_FUNCTIONS(TRANSOM_BIND_FUNCTION)
  library.bind(api.device_properties,
               version >= version_of(6, 0) ? "hipGetDevicePropertiesR0600" : "hipGetDeviceProperties");

  int devices = 0;
  Result const result = api.device_count(&devices);
  if (api.succeeds(result) && devices > 0) return std::make_unique<HipDriver>(api, runtime, version, devices);
  fail(ErrorCode::device_unavailable,
       "HIP finds no AMD GPU ({} from {}; check rocminfo, access to /dev/kfd, and $HIP_VISIBLE_DEVICES)",
       api.error_name(result), runtime.string());
}

}  // namespace transom::gpu::hip
