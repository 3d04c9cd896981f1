#include "learn/emulator/launch.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <stdexcept>
#include <vector>

#include "cpu/threads/thread_pool.hpp"
#include "learn/emulator/fiber.hpp"
#include "learn/emulator/recorder.hpp"

namespace transom::emulator {
namespace {

/// The odd part keeps the tops of a thousand stacks from falling into the same few sets of the cache.
constexpr std::size_t stack_bytes = (160 << 10) + 320;

/// Memory that a thread keeps for its next launch, where each fiber would otherwise fault its pages in again.
class Stacks {
 public:
  explicit Stacks(std::size_t count) {
    auto const found = spare().lower_bound(count);
    block_ = spare().extract(
        found != spare().end()
            ? found
            : spare().emplace(count, std::make_unique_for_overwrite<char[]>(count * stack_bytes)));
  }
  ~Stacks() { spare().insert(std::move(block_)); }
  Stacks(Stacks const&) = delete;
  Stacks& operator=(Stacks const&) = delete;

  char* operator[](std::size_t fiber) const { return &block_.mapped()[fiber * stack_bytes]; }

 private:
  using Blocks = std::multimap<std::size_t, std::unique_ptr<char[]>>;

  static Blocks& spare() {
    thread_local Blocks blocks;
    return blocks;
  }

  Blocks::node_type block_;
};

/// One set of fibers, which runs block after block.
class Multiprocessor {
 public:
  Multiprocessor(Grid grid, std::function<void(char*)> const& kernel)
      : kernel_(kernel),
        warp_size_(grid.warp_size),
        shared_(grid.shared_bytes),
        stacks_(grid.threads),
        fibers_(grid.threads),
        threads_(grid.threads),
        order_(grid.threads) {
    std::iota(order_.begin(), order_.end(), 0U);
    for (unsigned const at : order_) prepare_fiber(fibers_[at], stacks_[at], stack_bytes, &fiber_main);
  }
  ~Multiprocessor() { running = nullptr; }
  Multiprocessor(Multiprocessor const&) = delete;
  Multiprocessor& operator=(Multiprocessor const&) = delete;

  /// Also at its end, after which other blocks must not read its memory.
  void scramble_shared(std::uint64_t seed) {
    std::ranges::generate(shared_, [noise = seed * 2 + 0x2545F491]() mutable {
      return static_cast<char>((noise *= 0x9E3779B97F4A7C15U) >> 56);
    });
  }

  /// Goes on with the block until it ends, or waits for its cluster. Returns whether it waits.
  bool run_block(unsigned number, std::minstd_rand& random) {
    run_phases(number, [&] {
      std::ranges::shuffle(order_, random);
      for (unsigned const next : order_) run_to_barrier(next);
    });
    if (std::max(finished_, waiting) != fibers_.size())
      fault = "some threads wait at a barrier that others never reach";
    if (fault != nullptr) throw std::logic_error(fault);
    return waiting != 0;
  }

  [[nodiscard]] char const* shared() const { return shared_.data(); }

  /// Warp by warp, so that the recorder holds the requests of only one.
  void record_block(unsigned number) {
    recorder->begin_block(shared_.data(), order_.size());
    run_phases(number, [&] {
      for (unsigned const next : order_) {
        run_to_barrier(next);
        if ((next + 1) % recorder->warp_size() == 0 || next + 1 == order_.size()) recorder->end_warp();
      }
    });
    recorder->end_block();
  }

  /// At a barrier, or at the end.
  void stop() {
    threads_[thread].stopped = true;
    switch_fiber(fibers_[thread], scheduler_);
  }

  unsigned shuffle(unsigned value, unsigned partner) {
    if (partner / warp_size_ != thread / warp_size_ || partner >= threads_.size()) {
      fault = "a shuffle reaches outside its warp";
      return 0;
    }
    Thread& self = threads_[thread];
    self.offers.push_back(value);
    self.partner = partner;
    switch_fiber(fibers_[thread], scheduler_);
    std::vector<unsigned> const& offers = threads_[partner].offers;
    if (offers.size() >= self.offers.size()) return offers[self.offers.size() - 1];
    fault = "a thread takes no part in a shuffle";
    return 0;
  }

  static inline thread_local Multiprocessor* running = nullptr;
  unsigned block = 0;
  unsigned thread = 0;
  char const* fault = nullptr;
  std::size_t waiting = 0;  ///< Threads, for the cluster.
  /// Empty in a trace, where each block runs alone.
  std::span<std::unique_ptr<Multiprocessor> const> cluster;

 private:
  /// Since the last barrier.
  struct Thread {
    bool stopped = false;
    std::vector<unsigned> offers;  ///< To each shuffle.
    unsigned partner = 0;          ///< In the latest.
  };

  /// A phase takes every thread to its next barrier.
  template <class Phase>
  void run_phases(unsigned number, Phase const& phase) {
    running = this;
    block = number;
    for (finished_ = waiting = 0; finished_ + waiting == 0;) {
      for (Thread& state : threads_) state = {};
      phase();
    }
  }

  void run_to_barrier(unsigned next) {
    while (!threads_[next].stopped) advance(next);
  }

  /// Runs a thread until it waits again; or, if it must wait on, its partner. So a shuffle holds back only
  /// the threads that meet in it, and cannot stand in for a missing barrier.
  void advance(unsigned next) {
    Thread const& self = threads_[next];
    Thread const& partner = threads_[self.partner];
    if (partner.offers.size() < self.offers.size() && !partner.stopped) return advance(self.partner);
    thread = next;
    switch_fiber(scheduler_, fibers_[next]);
  }

  [[noreturn]] static void fiber_main() {
    Multiprocessor& self = *running;
    fiber_started(self.scheduler_);
    while (true) {
      try {
        self.kernel_(self.shared_.data());
      } catch (Recorder::Enough const&) {  // NOLINT(bugprone-empty-catch): the thread just ends early.
      }
      ++self.finished_;
      self.stop();
    }
  }

  std::function<void(char*)> const& kernel_;
  unsigned warp_size_;
  std::vector<char> shared_;
  Stacks stacks_;
  Fiber scheduler_;
  std::vector<Fiber> fibers_;
  std::vector<Thread> threads_;
  std::vector<unsigned> order_;
  std::size_t finished_ = 0;
};

class Cluster {
 public:
  Cluster(Grid grid, std::function<void(char*)> const& kernel) : blocks_(grid.cluster), ranks_(grid.cluster) {
    for (auto& block : blocks_) {
      block = std::make_unique<Multiprocessor>(grid, kernel);
      block->cluster = blocks_;
    }
    std::iota(ranks_.begin(), ranks_.end(), 0U);
  }

  void run(unsigned number, std::uint64_t seed) {
    std::minstd_rand random(seed + number);
    for (auto const& block : blocks_) block->scramble_shared(random());
    for (std::size_t waiting = blocks_.size(); waiting != 0;) {
      waiting = 0;
      std::ranges::shuffle(ranks_, random);
      for (unsigned const rank : ranks_) {
        if (blocks_[rank]->run_block(number * blocks_.size() + rank, random)) {
          ++waiting;
        } else if (blocks_.size() > 1) {
          blocks_[rank]->scramble_shared(random());
        }
      }
      if (waiting % blocks_.size() != 0)
        throw std::logic_error("some blocks wait for others that have ended");
    }
  }

 private:
  std::vector<std::unique_ptr<Multiprocessor>> blocks_;
  std::vector<unsigned> ranks_;
};

/// Steps of the golden ratio spread any number of blocks evenly over the grid, and at last reach all.
void record_sample(Grid grid, std::function<void(char*)> const& kernel) {
  auto step = static_cast<std::uint64_t>(grid.blocks * 0.6180339887);
  while (std::gcd(step, grid.blocks) != 1) ++step;
  Multiprocessor multiprocessor(grid, kernel);
  recorder->begin_launch(grid.blocks);
  for (std::uint64_t at = 0; at < grid.blocks && recorder->wants_more(); ++at)
    multiprocessor.record_block(at * step % grid.blocks);
}

}  // namespace

void launch(Grid grid, std::uint64_t seed, std::function<void(char*)> const& kernel, int workers) {
  if (recorder != nullptr) return record_sample(grid, kernel);
  std::mt19937_64 random(seed);
  std::vector<unsigned> numbers(grid.blocks / grid.cluster);
  std::iota(numbers.begin(), numbers.end(), 0U);
  std::ranges::shuffle(numbers, random);
  std::vector<std::optional<Cluster>> clusters(workers);
  cpu::parallel_for(std::ssize(numbers), workers, [&, order = random()](std::int64_t at, int slot) {
    if (!clusters[slot]) clusters[slot].emplace(grid, kernel);
    clusters[slot]->run(numbers[at], order);
  });
}

unsigned current_thread() { return Multiprocessor::running->thread; }
unsigned current_block() { return Multiprocessor::running->block; }
void barrier() { Multiprocessor::running->stop(); }

void cluster_barrier() {
  Multiprocessor& self = *Multiprocessor::running;
  self.waiting += self.cluster.empty() ? 0 : 1;
  self.stop();
}

char const* in_block(unsigned rank, char const* shared) {
  Multiprocessor const& self = *Multiprocessor::running;
  return self.cluster.empty() ? shared : self.cluster[rank]->shared() + (shared - self.shared());
}

unsigned shuffle(unsigned value, unsigned partner) {
  return Multiprocessor::running->shuffle(value, partner);
}
void report_fault(char const* what) { Multiprocessor::running->fault = what; }

}  // namespace transom::emulator
