// The thin adapter over a vendor's driver. It translates calls and errors and holds no policy: which context
// to use, what to cache and when to allocate are decided once, above it, for every vendor.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "arch/architectures.hpp"
#include "gpu/runtime/blas.hpp"
#include "gpu/runtime/compiler.hpp"

namespace transom::gpu {

/// An image that is loaded into one context, and its kernel.
struct Module {
  void* handle = nullptr;
  void* function = nullptr;
};

struct LaunchShape {
  unsigned blocks = 0;
  unsigned threads = 0;
  unsigned shared_bytes = 0;  ///< Besides any that the kernel declares with a size.
  /// Only the textbook kernels have more than the x axis.
  std::array<unsigned, 2> blocks_yz = {1, 1};
  std::array<unsigned, 2> threads_yz = {1, 1};
  bool starts_early = false;  ///< Whether it may start before the kernel before it has ended.
};

struct GpuProperties {
  std::string name;
  std::int64_t memory_bytes = 0;
  arch::GpuLimits limits;
  bool has_memory_pools = false;         ///< That can be trusted.
  bool has_one_context = false;          ///< At a time, and its pools end with it.
  bool reaches_all_host_memory = false;  ///< Even what `malloc` gave, as with HMM or on Grace Hopper.
};

/// What the vendor's monitoring library knows, if it is installed.
struct GpuUsage {
  std::optional<double> load;
  std::optional<std::int64_t> free_memory_bytes;
};

enum class Timing { off, on };

enum class PointerKind { reachable, on_another_gpu, unknown };

/// Contexts, streams, events and pools are the vendor's own handles. Calls act on the thread's current
/// context, and throw `out_of_memory` or `device_failure` unless they are `noexcept`.
class Driver {
 public:
  virtual ~Driver() = default;

  [[nodiscard]] virtual std::string version() const = 0;
  [[nodiscard]] virtual int device_count() const = 0;
  [[nodiscard]] virtual GpuProperties properties(int device) const = 0;
  [[nodiscard]] virtual GpuUsage usage(int device) const = 0;
  /// One whose code this driver can load on `device`. Throws `device_unavailable`, saying what to install.
  [[nodiscard]] virtual std::unique_ptr<Compiler> find_compiler(int device) const = 0;
  /// The file of the vendor's BLAS, which is not loaded by this. Empty if none can serve that GPU.
  [[nodiscard]] virtual std::string find_blas(int device) const = 0;
  /// For the current context. Null if there is none that loads. It cannot be done during a capture.
  [[nodiscard]] virtual std::unique_ptr<Blas> start_blas(int device) const = 0;

  /// Null if there is none.
  [[nodiscard]] virtual void* current_context() const = 0;
  /// Null for a default stream, which belongs to whichever context is current.
  [[nodiscard]] virtual void* context_of(void* stream) const = 0;
  [[nodiscard]] virtual void* retain_primary_context(int device) const = 0;
  /// Never reused, though a handle may be. Empty if the context was destroyed or reset.
  [[nodiscard]] virtual std::optional<std::uint64_t> context_id(void* context) const noexcept = 0;
  [[nodiscard]] virtual int device_of(void* context) const = 0;
  virtual void push_context(void* context) const = 0;
  virtual void pop_context() const noexcept = 0;

  [[nodiscard]] virtual Module load(std::string const& image, char const* function) const = 0;
  /// No launch of it may be unfinished, or in a graph.
  virtual void unload(Module module) const noexcept = 0;
  /// Lets it be launched with more shared memory than `shared_bytes_per_block`.
  virtual void allow_shared_bytes(Module module, unsigned bytes) const = 0;
  /// `arguments` point at the values of its parameters.
  virtual void launch(Module module, LaunchShape launch, void const* const* arguments,
                      void* stream) const = 0;

  /// The allocations give null if there is no room.
  [[nodiscard]] virtual void* allocate(std::size_t bytes) const = 0;
  virtual void free(void* memory) const noexcept = 0;
  /// Host memory that the GPU can copy to and from while the host goes on.
  [[nodiscard]] virtual void* allocate_pinned(std::size_t bytes) const = 0;
  virtual void free_pinned(void* memory) const noexcept = 0;
  /// A stream-ordered pool that keeps up to `kept_bytes` while it is idle.
  [[nodiscard]] virtual void* create_pool(int device, std::uint64_t kept_bytes) const = 0;
  [[nodiscard]] virtual void* allocate_from(void* pool, std::size_t bytes, void* stream) const = 0;
  virtual void free_to_pool(void* memory, void* stream) const noexcept = 0;
  [[nodiscard]] virtual std::size_t free_memory_bytes() const = 0;
  [[nodiscard]] virtual PointerKind classify(void const* pointer, int device) const noexcept = 0;

  /// Either side may be on the host.
  virtual void copy(void* to, void const* from, std::size_t bytes, void* stream) const = 0;
  virtual void fill(void* to, std::byte value, std::size_t bytes, void* stream) const = 0;

  [[nodiscard]] virtual void* create_stream() const = 0;
  virtual void destroy_stream(void* stream) const noexcept = 0;
  [[nodiscard]] virtual bool is_capturing(void* stream) const noexcept = 0;
  virtual void synchronize(void* stream) const = 0;
  /// Waits for all its streams.
  virtual void synchronize_context() const = 0;

  [[nodiscard]] virtual void* create_event(Timing timing) const = 0;
  virtual void destroy_event(void* event) const noexcept = 0;
  virtual void record(void* event, void* stream) const = 0;
  /// Whether the GPU is past what was last recorded. It does not wait.
  [[nodiscard]] virtual bool has_happened(void* event) const noexcept = 0;
  /// Makes the stream's later work wait for what was last recorded.
  virtual void wait_in_stream(void* event, void* stream) const = 0;
  virtual void wait_on_host(void* event) const = 0;
  /// Waits for `stop`.
  [[nodiscard]] virtual double seconds_between(void* start, void* stop) const = 0;
};

}  // namespace transom::gpu
