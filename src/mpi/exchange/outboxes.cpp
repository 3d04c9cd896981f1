#include "mpi/exchange/outboxes.hpp"

#include <array>

namespace transom::exchange {
namespace {

struct Offer {
  std::uint64_t machine;
  os::SharedMemory::Key key;
};

}  // namespace

std::unique_ptr<Outboxes> Outboxes::connect(Transport& transport, Routes const& routes,
                                            std::int64_t slot_bytes) {
  std::unique_ptr<Outboxes> boxes;
  Offer own{};
  transport.together([&] {
    boxes = std::make_unique<Outboxes>();
    boxes->slot_bytes_ = slot_bytes;
    boxes->own_ = os::SharedMemory::create(slots_each_way * slot_bytes);
    own = {transport.machine(), boxes->own_ ? boxes->own_->key() : os::SharedMemory::Key{}};
  });
  std::vector<Offer> const offers = transport.gather<Offer>({&own, 1});
  // Each is 1 if it is so on every rank.
  std::array<std::int64_t, 2> agreed{};
  std::int64_t& is_connected = agreed[0];
  std::int64_t& is_alone = agreed[1];
  transport.together(
      [&] {
        for (Offer const& offer : offers) boxes->is_neighbour_.push_back(offer.machine == own.machine);
        is_connected = boxes->own_ ? 1 : 0;
        for (Transfer const& transfer : routes.receives) {
          if (!boxes->is_neighbour(transfer.peer)) continue;
          auto const& theirs = boxes->senders_[transfer.peer] =
              os::SharedMemory::open(offers[transfer.peer].key);
          if (!theirs) is_connected = 0;
        }
        is_alone = boxes->senders_.empty() ? 1 : 0;
      },
      agreed);
  if (is_connected == 0 || is_alone == 1) return nullptr;
  boxes->own_->stop_offering();
  return boxes;
}

}  // namespace transom::exchange
