// Moves arrays between host memory in any layout and dense arrays on a GPU, on a stream of its own.
//
// A GPU copies at full speed only from pinned memory, and pinning the caller's would take longer than the
// copy. So the CPU's threads gather each piece into one of a few pinned slots, while the GPU takes the piece
// before.
#pragma once

#include <cstddef>
#include <deque>

#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "transom/view.hpp"

namespace transom::device {

class PinnedStaging {
 public:
  /// `slot_bytes` is no less than an element. With the CPU as the device, it copies at once.
  PinnedStaging(Device device, std::size_t slot_bytes);
  ~PinnedStaging();
  PinnedStaging(PinnedStaging const&) = delete;
  PinnedStaging& operator=(PinnedStaging const&) = delete;

  [[nodiscard]] void* stream() const { return stream_.handle(); }

  /// To an array of that shape in C order. It returns once `from` has been read.
  void upload(std::byte* to, ConstView const& from);
  /// It returns once `to` has been written.
  void download(View const& to, std::byte const* from);

 private:
  static constexpr int slots = 3;

  [[nodiscard]] std::byte* slot(int number) const { return memory_ + number * slot_bytes_; }

  Device device_;
  std::size_t slot_bytes_;
  Stream stream_;
  std::deque<Event> copied_;  ///< For each slot.
  Buffer unpinned_;
  std::byte* memory_ = nullptr;
  int next_ = 0;
};

}  // namespace transom::device
