// Planning can take hundreds of microseconds and a launch about three, so each thread remembers its recent
// plans, with their kernels, and only moves them to the addresses at hand.
#pragma once

#include <array>
#include <iterator>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "gpu/runtime/queue.hpp"
#include "gpu/tile/staging.hpp"
#include "gpu/tile/word_nest.hpp"

namespace transom::gpu {

template <class Item>
void append_bytes(std::string& key, Item const& item, std::size_t count = 1) {
  key.append(reinterpret_cast<char const*>(&item), count * sizeof(Item));
}

template <class Plan>
class PlanMemory {
 public:
  /// Once the thread has begun to end, this is `spare`: static destructors and `atexit` handlers can still
  /// call the library.
  static PlanMemory& of_this_thread(std::optional<PlanMemory>& spare) {
    thread_local bool destroyed = false;
    struct Owner {
      PlanMemory memory;
      ~Owner() { destroyed = true; }
    };
    if (destroyed) return spare.emplace();
    thread_local Owner owner;
    return owner.memory;
  }

  /// Begins the key with all that any plan depends on. The caller may add to it.
  std::string& start_key(Queue const& queue, LoopNest const& nest) {
    key_.clear();
    append_bytes(key_, std::array<std::uint64_t, 3>{queue.context_id(), nest.rank(), nest.operands.size()});
    append_bytes(key_, *nest.extents.begin(), nest.rank());
    for (auto const& operand : nest.operands) {
      append_bytes(key_, operand.element_size);
      append_bytes(key_, reinterpret_cast<std::uintptr_t>(operand.data) % planned_alignment);
      append_bytes(key_, *operand.strides.begin(), nest.rank());
    }
    return key_;
  }

  /// The plan under that key, which lasts until the next call.
  template <class Make>
  Plan& recall(Make const& make) {
    return find_or_add(plans_, key_, make);
  }

  /// Many shapes share a tile, and its staging is worked out only for the first. `identity` is all else that
  /// `source(staged tile)` depends on.
  template <class Source>
  Kernel kernel(Queue const& queue, kernels::Tile const& tile, std::string identity, Source const& source) {
    append_bytes(identity, queue.context_id());
    append_bytes(identity, tile);
    return find_or_add(kernels_, identity, [&] { return queue.kernel(source(with_staging(tile))); });
  }

 private:
  /// Dropping one entry at a time keeps most hits when a loop has slightly more keys than fit.
  template <class Item, class Make>
  static Item& find_or_add(std::unordered_map<std::string, Item>& table, std::string const& key,
                           Make const& make) {
    constexpr std::size_t capacity = 256;
    if (auto const found = table.find(key); found != table.end()) return found->second;
    // The table's order is unrelated to use, and the key's hash picks a place in it.
    if (table.size() == capacity)
      table.erase(std::next(table.begin(), std::hash<std::string>{}(key) % capacity));
    return table.emplace(key, make()).first->second;
  }

  std::unordered_map<std::string, Plan> plans_;
  std::unordered_map<std::string, Kernel> kernels_;
  std::string key_;  ///< Kept, so that a hit allocates nothing.
};

}  // namespace transom::gpu
