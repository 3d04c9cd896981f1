// Every rank takes its sends, and its receives, in the order of their turns. The earliest message that is
// unfinished anywhere is then the earliest at both of its ends, and has been started at both. So there is no
// deadlock, however uneven the blocks are.
//
// Between ranks that share memory, a message stays in the sender's slot. The transport carries a notice of
// which slot that is, and then a receipt, which frees it. The transport's own barriers order the memory,
// once a copy has flushed its streaming stores, as each does before it returns.
#include "mpi/exchange/pipeline.hpp"

#include <array>

#include "cpu/tile/arithmetic.hpp"

namespace transom::exchange {
namespace {

/// The messages of some transfers, one after another.
class Messages {
 public:
  Messages(std::vector<Transfer> const& transfers, Pipeline const& pipeline, std::int64_t bytes)
      : transfers_(transfers), pipeline_(pipeline), bytes_(bytes) {}

  [[nodiscard]] bool is_done() const { return transfer_ == transfers_.size(); }

  Transfer next() {
    auto const& [peer, box] = transfers_[transfer_];
    if (number_ == 0)
      grid_ = messages_of(box, pipeline_.axes, static_cast<std::int64_t>(pipeline_.in.view.dtype().size()),
                          bytes_);
    Box part = grid_[number_];
    for (std::size_t axis = 0; axis < box.begin.size(); ++axis) part.begin[axis] += box.begin[axis];
    if (++number_ == grid_.size()) {
      number_ = 0;
      ++transfer_;
    }
    return {peer, part};
  }

 private:
  std::vector<Transfer> const& transfers_;
  Pipeline const& pipeline_;
  std::int64_t bytes_;
  std::size_t transfer_ = 0;
  exec::Grid grid_;
  std::int64_t number_ = 0;
};

View part_of(HeldBlock const& block, Box const& box) {
  View const& view = block.view;
  auto* const data = static_cast<std::byte*>(view.data()) + cpu::offset_of(box.begin, view.byte_strides()) -
                     cpu::offset_of(block.begin, view.byte_strides());
  return {data, view.dtype(), box.extents, view.byte_strides(), view.device()};
}

constexpr int message_tag = 0;
/// Receipts come in the order in which messages were unpacked, so each names its slot.
constexpr int receipt_tag(int outbox_slot) { return 1 + outbox_slot; }

class Run : Pipeline {
 public:
  explicit Run(Pipeline const& pipeline) : Pipeline(pipeline) {}

  std::exception_ptr to_the_end() {
    for (int slot = 0; slot < slot_count; ++slot) refill(slot);
    while (unfinished_ > 0 || !kept_.is_done()) {
      if (auto const slot = unfinished_ > 0 ? transport.finished(kept_.is_done()) : std::nullopt) {
        advance(*slot);
        continue;
      }
      // What stays on this rank fills the time in which nothing has arrived.
      Box const box = kept_.next().box;
      attempt([&] { copier.unpack(part_of(out, box), part_of(in, box)); });
    }
    return failure_;
  }

 private:
  enum class Awaits : std::uint8_t { data, notice, receipt };

  struct Slot {
    Transfer message;
    Awaits awaits = Awaits::data;
  };

  static bool is_receive(int slot) { return slot < slots_each_way; }

  /// Starts the next message, if there is one.
  void refill(int slot) {
    Messages& messages = is_receive(slot) ? receives_ : sends_;
    if (messages.is_done()) return;
    ++unfinished_;
    Transfer const& message = slots_[slot].message = messages.next();
    bool const is_shared = staging.outboxes_with(message.peer) != nullptr;
    slots_[slot].awaits = is_shared ? Awaits::notice : Awaits::data;
    std::span const data(staging.slot(slot), cpu::volume(message.box.extents) * in.view.dtype().size());
    std::span<std::byte> const notice = staging.notice(slot);
    if (is_receive(slot))
      return transport.start_receive(slot, is_shared ? notice : data, message.peer, message_tag);
    // A message is in C order, so it is the receiver that transposes, from a cache.
    View const packed(data.data(), in.view.dtype(), message.box.extents, in.view.device());
    attempt([&] { copier.pack(packed, part_of(in, message.box)); });
    notice[0] = static_cast<std::byte>(slot - slots_each_way);
    transport.start_send(slot, is_shared ? notice : data, message.peer, message_tag);
  }

  /// What the slot awaited has finished.
  void advance(int slot) {
    auto& [message, awaits] = slots_[slot];
    if (awaits == Awaits::notice) {
      awaits = Awaits::receipt;
      std::span<std::byte> const nothing = staging.notice(slot).first(0);
      if (!is_receive(slot))
        return transport.start_receive(slot, nothing, message.peer, receipt_tag(slot - slots_each_way));
      auto const theirs = static_cast<int>(staging.notice(slot)[0]);
      unpack(message.box, staging.outboxes_with(message.peer)->slot_of(message.peer, theirs));
      return transport.start_send(slot, nothing, message.peer, receipt_tag(theirs));
    }
    if (awaits == Awaits::data && is_receive(slot)) unpack(message.box, staging.slot(slot));
    --unfinished_;
    refill(slot);
  }

  void unpack(Box const& box, std::byte const* data) {
    attempt([&] {
      copier.unpack(part_of(out, box), ConstView(data, in.view.dtype(), box.extents, in.view.device()));
    });
  }

  template <class Copy>
  void attempt(Copy const& copy) {
    try {
      if (!failure_) copy();
    } catch (std::exception const&) {
      failure_ = std::current_exception();
    }
  }

  Messages sends_{routes.sends, *this, message_bytes};
  Messages receives_{routes.receives, *this, message_bytes};
  Messages kept_{routes.kept, *this, 8 * message_bytes};
  std::array<Slot, slot_count> slots_;
  int unfinished_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

std::exception_ptr Pipeline::run() const { return Run(*this).to_the_end(); }

}  // namespace transom::exchange
