// The memory that messages lie in, and the copies to and from it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "exec/device/memory.hpp"
#include "mpi/exchange/outboxes.hpp"
#include "mpi/exchange/store_choice.hpp"
#include "transom/view.hpp"

namespace transom::exchange {

/// For a GPU it is the GPU's own, or else pinned host memory, which its kernels reach across the bus. The
/// slots that receive come first.
class Staging {
 public:
  Staging(Device device, bool on_device, std::int64_t slot_bytes);
  /// For the CPU. The slots that send are those of the outbox.
  explicit Staging(std::unique_ptr<Outboxes> outboxes);
  ~Staging();
  Staging(Staging const&) = delete;
  Staging& operator=(Staging const&) = delete;

  [[nodiscard]] bool serves(Device device, std::int64_t slot_bytes) const {
    return device == device_ && slot_bytes <= slot_bytes_;
  }
  [[nodiscard]] bool is_shared() const { return outboxes_ != nullptr; }
  [[nodiscard]] std::byte* slot(int number) const;
  /// One byte, for the transport to carry in place of a message that is shared.
  [[nodiscard]] std::span<std::byte> notice(int number) { return {&notices_[number], 1}; }
  /// Null unless messages to and from that rank are read where they were packed.
  [[nodiscard]] Outboxes const* outboxes_with(int rank) const {
    return outboxes_ && outboxes_->is_neighbour(rank) ? outboxes_.get() : nullptr;
  }

 private:
  Device device_;
  std::int64_t slot_bytes_;
  device::Buffer buffer_;
  std::byte* memory_ = nullptr;
  std::unique_ptr<Outboxes> outboxes_;
  std::array<std::byte, slot_count> notices_{};
};

/// Each copy is done when it returns.
struct Copier {
  Device device;
  void* stream;
  int threads;
  /// The pieces are small, but the whole output may be far larger than the cache.
  bool streams_output;
  StoreChoice& stores;

  void pack(View const& slot, ConstView const& in) const;
  void unpack(View const& out, ConstView const& in) const { copy(out, in, streams_output); }

 private:
  void copy(View const& out, ConstView const& in, bool streams) const;
};

}  // namespace transom::exchange
