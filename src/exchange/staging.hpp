// The memory that messages lie in, and the copies to and from it.
#pragma once

#include <cstdint>

#include "device/buffer.hpp"
#include "exchange/store_choice.hpp"
#include "transom/view.hpp"

namespace transom::exchange {

/// For a GPU it is the GPU's own, or else pinned host memory, which its kernels reach across the bus.
class Staging {
 public:
  Staging(Device device, bool on_device, std::int64_t slot_bytes);
  ~Staging();
  Staging(Staging const&) = delete;
  Staging& operator=(Staging const&) = delete;

  [[nodiscard]] bool serves(Device device, std::int64_t slot_bytes) const {
    return device == device_ && slot_bytes <= slot_bytes_;
  }
  [[nodiscard]] std::byte* slot(int number) const { return memory_ + number * slot_bytes_; }

 private:
  Device device_;
  std::int64_t slot_bytes_;
  device::Buffer buffer_;
  std::byte* memory_ = nullptr;
};

/// Each copy is done when it returns.
struct Copier {
  Device device;
  void* stream;
  int threads;
  /// Of the whole output, which decides whether it goes past the cache.
  std::int64_t output_bytes;
  StoreChoice& stores;

  void pack(View const& slot, ConstView const& in) const;
  void unpack(View const& out, ConstView const& in) const;

 private:
  void copy(View const& out, ConstView const& in, bool streams) const;
};

}  // namespace transom::exchange
