#include "mpi/exchange/staging.hpp"

#include <chrono>

#include "cpu/copy/copy.hpp"
#include "cpu/tile/tuning.hpp"
#include "exec/device/stream.hpp"
#include "mpi/exchange/transport.hpp"
#include "os/fail.hpp"
#include "transom/copy.hpp"

namespace transom::exchange {

Staging::Staging(Device device, bool on_device, std::int64_t slot_bytes)
    : device_(device), slot_bytes_(slot_bytes) {
  std::size_t const bytes = slot_count * slot_bytes_;
  if (device == Device::cpu() || on_device || bytes == 0) {
    buffer_ = device::Buffer(bytes, device);
    memory_ = buffer_.data();
    return;
  }
  memory_ = static_cast<std::byte*>(gpu::Queue(device, nullptr).driver().allocate_pinned(bytes));
  if (memory_ == nullptr)
    fail(ErrorCode::out_of_memory, "out of memory: {} bytes could not be pinned for {}", bytes,
         to_string(device));
}

Staging::Staging(std::unique_ptr<Outboxes> outboxes)
    : device_(Device::cpu()),
      slot_bytes_(outboxes->slot_bytes()),
      buffer_(slots_each_way * slot_bytes_),
      memory_(buffer_.data()),
      outboxes_(std::move(outboxes)) {}

Staging::~Staging() {
  if (memory_ != buffer_.data()) device::release(device_, memory_, &gpu::Driver::free_pinned);
}

std::byte* Staging::slot(int number) const {
  return outboxes_ && number >= slots_each_way ? outboxes_->own_slot(number - slots_each_way)
                                               : memory_ + number * slot_bytes_;
}

void Copier::pack(View const& slot, ConstView const& in) const {
  // A short message says more of the time to plan a copy than of its stores.
  constexpr std::int64_t least_timed_bytes = 64 << 10;
  std::int64_t const bytes = slot.size() * static_cast<std::int64_t>(slot.dtype().size());
  if (device != Device::cpu() || bytes < least_timed_bytes) return copy(slot, in, false);
  auto const started = std::chrono::steady_clock::now();
  copy(slot, in, stores.streams());
  stores.record(bytes, std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
}

void Copier::copy(View const& out, ConstView const& in, bool streams) const {
  if (device != Device::cpu()) {
    transom::copy(View(out.data(), out.dtype(), out.shape(), out.byte_strides(), device),
                  ConstView(in.data(), out.dtype(), in.shape(), in.byte_strides(), device),
                  {.stream = stream});
    return device::synchronize(device, stream);
  }
  LoopNest const nest = make_copy_nest(out, in);
  constexpr std::int64_t too_few_to_plan = 512;
  if (out.size() <= too_few_to_plan) return cpu::copy_unplanned(nest);
  cpu::Tuning tuning = cpu::tune_here(out.size() * static_cast<std::int64_t>(out.dtype().size()), threads);
  tuning.staged = tuning.streaming = streams;
  cpu::copy(nest, tuning);
}

}  // namespace transom::exchange
