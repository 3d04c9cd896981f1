// A map whose values are slow to make. Each has a lock of its own, so threads that want different values work
// in parallel, and those that want the same one wait for the first.
#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

namespace transom::gpu {

template <class Value>
class SlotMap {
 public:
  /// Returns `use(value)`, called with that value locked. A new value is default-constructed.
  template <class Use>
  auto with(std::string const& key, Use const& use) {
    Slot& slot = find(key);
    std::scoped_lock const lock(slot.mutex);
    return use(slot.value);
  }

 private:
  struct Slot {
    std::mutex mutex;
    Value value{};
  };

  Slot& find(std::string const& key) {
    std::scoped_lock const lock(mutex_);
    return slots_[key];  // Slots are never removed, and an unordered_map never moves them.
  }

  std::mutex mutex_;
  std::unordered_map<std::string, Slot> slots_;
};

}  // namespace transom::gpu
