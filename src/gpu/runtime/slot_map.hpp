// A cache of values that are slow to make. Each has a lock of its own, so threads that want different values
// work in parallel, and those that want the same one wait for the first.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace transom::gpu {

template <class Value>
class SlotMap {
 public:
  /// Calls `use(value)` with that value locked, and returns a hold on it. A new value is default-constructed.
  template <class Use>
  std::shared_ptr<Value> with(std::string const& key, Use const& use) {
    std::shared_ptr<Slot> const slot = find(key);
    std::scoped_lock const lock(slot->mutex);
    use(slot->value);
    return {slot, &slot->value};
  }

  [[nodiscard]] bool contains(std::string const& key) {
    std::scoped_lock const lock(mutex_);
    return slots_.contains(key);
  }

  /// Of the values that nobody holds, keeps the `count` that were asked for last, and hands over the rest.
  std::vector<std::shared_ptr<Value>> evict(std::size_t count) {
    std::scoped_lock const lock(mutex_);
    std::vector<typename Slots::iterator> idle;
    for (auto at = slots_.begin(); at != slots_.end(); ++at) {
      if (at->second.use_count() == 1) idle.push_back(at);  // A first hold is only ever made under the lock.
    }
    std::ranges::sort(idle, std::greater(), [](auto at) { return at->second->last_use; });
    std::vector<std::shared_ptr<Value>> evicted;
    for (; idle.size() > count; idle.pop_back()) {
      std::shared_ptr<Slot> const& slot = idle.back()->second;
      evicted.emplace_back(slot, &slot->value);
      slots_.erase(idle.back());
    }
    return evicted;
  }

 private:
  struct Slot {
    std::uint64_t last_use = 0;  ///< Under the map's lock.
    std::mutex mutex;
    Value value{};
  };
  using Slots = std::unordered_map<std::string, std::shared_ptr<Slot>>;

  std::shared_ptr<Slot> find(std::string const& key) {
    std::scoped_lock const lock(mutex_);
    auto found = slots_.find(key);
    if (found == slots_.end()) found = slots_.emplace(key, std::make_shared<Slot>()).first;
    found->second->last_use = ++uses_;
    return found->second;
  }

  std::mutex mutex_;
  Slots slots_;
  std::uint64_t uses_ = 0;
};

}  // namespace transom::gpu
