// The last argument of every operation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "transom/device.hpp"
#include "transom/dtype.hpp"

namespace transom {

/// A source of scratch memory, for callers who manage their own.
class Allocator {
 public:
  virtual ~Allocator() = default;

  /// Memory on `device` that work queued on `stream` from now on may use; null if there is none.
  virtual void* allocate(std::size_t bytes, Device device, void* stream) = 0;

  /// Called as soon as the work is queued: on a GPU, the memory may be reused only in `stream`'s order.
  virtual void deallocate(void* memory, std::size_t bytes, Device device, void* stream) noexcept = 0;
};

struct Options {
  /// A `cudaStream_t` or `CUstream`; null is the legacy default stream. Ignored on the CPU.
  void* stream = nullptr;
  /// The type that inputs are cast to. It is never of a lower kind, and for `copy` it can only be their own.
  std::optional<DType> dtype = std::nullopt;
  /// Null takes scratch from the heap, or on a GPU from a private stream-ordered pool.
  Allocator* allocator = nullptr;
  /// Where to multiply matrices that are in host memory. On a GPU they go there and back in panels, and the
  /// call returns when the result is complete. For operands on a GPU it can only be their own.
  std::optional<Device> device = std::nullopt;
  /// The most GPU memory, in bytes, that one matrix product takes for itself. 0 leaves it to the library.
  std::size_t memory = 0;
  /// Told now and then, on the calling thread, how much of a product in panels is done, from 0 to 1.
  void (*progress)(void* context, double fraction) = nullptr;
  void* progress_context = nullptr;
  /// For `matmul` alone: the integer product modulo this, exactly. 0 stands for 2^64.
  std::optional<std::uint64_t> modulus = std::nullopt;
};

}  // namespace transom
