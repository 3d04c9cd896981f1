// The slots that the ranks of one machine send from, in memory that they share. A receiver unpacks a message
// from where it was packed, which saves one of its three copies.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "mpi/exchange/layout.hpp"
#include "mpi/exchange/transport.hpp"
#include "os/shared_memory.hpp"

namespace transom::exchange {

class Outboxes {
 public:
  /// Every rank calls it. All get null if no two share a machine, or if any cannot reach a neighbour's
  /// memory.
  static std::unique_ptr<Outboxes> connect(Transport& transport, Routes const& routes,
                                           std::int64_t slot_bytes);

  [[nodiscard]] std::int64_t slot_bytes() const { return slot_bytes_; }
  [[nodiscard]] bool is_neighbour(int rank) const { return is_neighbour_[rank]; }

  // There are `slots_each_way` in each.
  [[nodiscard]] std::byte* own_slot(int number) const { return own_->data() + number * slot_bytes_; }
  [[nodiscard]] std::byte const* slot_of(int sender, int number) const {
    return senders_.at(sender)->data() + number * slot_bytes_;
  }

 private:
  std::int64_t slot_bytes_ = 0;
  std::vector<bool> is_neighbour_;
  std::unique_ptr<os::SharedMemory> own_;
  std::map<int, std::unique_ptr<os::SharedMemory>> senders_;
};

}  // namespace transom::exchange
