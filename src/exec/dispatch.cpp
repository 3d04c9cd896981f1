#include "exec/dispatch.hpp"

#include <memory>
#include <unordered_map>

#include "exec/compiled_plan.hpp"
#include "os/float_mode.hpp"

namespace transom::exec {
namespace {

/// Each thread has its own, so that a small call takes no lock and a fork can leave none held.
class PlanCache {
 public:
  struct Entry {
    std::string operation;
    std::string setting;
    CompiledPlan plan;
  };
  /// Shared with the call that runs it, whose allocator may call the library and so evict it.
  using Held = std::shared_ptr<Entry const>;

  /// Null once the thread has begun to end: static destructors and `atexit` handlers can still call.
  static PlanCache* of_this_thread() {
    thread_local bool destroyed = false;
    struct Owner {
      PlanCache cache;
      ~Owner() { destroyed = true; }
    };
    if (destroyed) return nullptr;
    thread_local Owner owner;
    return &owner.cache;
  }

  [[nodiscard]] Held find(std::uint64_t hash) const {
    auto const found = entries_.find(hash);
    return found != entries_.end() ? found->second : nullptr;
  }

  void add(std::uint64_t hash, Held const& entry) {
    constexpr std::size_t most_plans = 256;
    constexpr std::size_t most_steps = 8192;
    if (auto const old = entries_.find(hash); old != entries_.end()) erase(old);
    if (entry->plan.steps() > most_steps) return;
    // Dropping one at random keeps most hits when a loop has slightly more plans than fit. The table's order
    // is unrelated to use, and the hash picks a place in it.
    while (entries_.size() == most_plans || steps_ + entry->plan.steps() > most_steps)
      erase(std::next(entries_.begin(), static_cast<std::ptrdiff_t>((hash >> 32) % entries_.size())));
    entries_.emplace(hash, entry);
    steps_ += entry->plan.steps();
  }

 private:
  using Entries = std::unordered_map<std::uint64_t, Held>;

  void erase(Entries::iterator entry) {
    steps_ -= entry->second->plan.steps();
    entries_.erase(entry);
  }

  Entries entries_;
  std::size_t steps_ = 0;
};

}  // namespace

void dispatch(Operation const& operation, Call const& call) {
  os::IeeeMode const ieee;
  CallSite const site(operation, call);
  std::string_view const key = operation.key();
  std::string_view const setting =
      site.queue() != nullptr && operation.has_matmul() ? forced_matmul_method() : "";
  std::uint64_t const hash = site.hash() ^ std::hash<std::string_view>()(key);

  PlanCache* const cache = PlanCache::of_this_thread();
  PlanCache::Held entry = cache != nullptr ? cache->find(hash) : nullptr;
  if (entry && entry->operation == key && entry->setting == setting && entry->plan.suits(site)) {
    site.check_pointers(operation);
    if (entry->plan.run(site)) return;
  }

  operation.check(call);
  site.check_pointers(operation);
  entry = std::make_shared<PlanCache::Entry>(
      PlanCache::Entry{std::string(key), std::string(setting), CompiledPlan(operation, site)});
  if (cache != nullptr) cache->add(hash, entry);
  std::ignore = entry->plan.run(site);  // It was made for these very scalars.
}

}  // namespace transom::exec
