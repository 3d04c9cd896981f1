#include "emulator/launch.hpp"

#include <ucontext.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/common_interface_defs.h>
#endif

namespace transom::emulator {
namespace {

constexpr std::size_t stack_bytes = std::size_t{96} << 10;

struct Context {
  ucontext_t registers{};
  void const* stack = nullptr;
  std::size_t stack_size = 0;
};

// AddressSanitizer has to be told when the stack changes.
#if defined(__SANITIZE_ADDRESS__)
void leave_for(Context const& to, void** memo) {
  __sanitizer_start_switch_fiber(memo, to.stack, to.stack_size);
}
void arrive_from(Context& from, void* memo) {
  __sanitizer_finish_switch_fiber(memo, &from.stack, &from.stack_size);
}
#else
void leave_for(Context const& /*to*/, void** /*memo*/) {}
void arrive_from(Context& /*from*/, void* /*memo*/) {}
#endif

void switch_context(Context& from, Context& to) {
  void* memo = nullptr;
  leave_for(to, &memo);
  swapcontext(&from.registers, &to.registers);
  arrive_from(to, memo);
}

/// One set of fibers, which runs block after block.
class Multiprocessor {
 public:
  Multiprocessor(Grid grid, std::function<void(char*)> const& kernel)
      : kernel_(kernel),
        shared_(grid.shared_bytes),
        stacks_(std::make_unique_for_overwrite<char[]>(grid.threads * stack_bytes)),
        fibers_(grid.threads),
        threads_(grid.threads),
        order_(grid.threads) {
    std::iota(order_.begin(), order_.end(), 0U);
    for (unsigned const at : order_) prepare(fibers_[at], &stacks_[at * stack_bytes]);
    running = this;
  }
  ~Multiprocessor() { running = nullptr; }
  Multiprocessor(Multiprocessor const&) = delete;
  Multiprocessor& operator=(Multiprocessor const&) = delete;

  void run_block(unsigned number, std::mt19937_64& random) {
    block = number;
    std::ranges::generate(shared_, [noise = random()]() mutable {
      return static_cast<char>((noise *= 0x9E3779B97F4A7C15U) >> 56);
    });
    for (finished_ = 0; finished_ == 0;) {
      std::ranges::shuffle(order_, random);
      for (Thread& state : threads_) state = {};
      for (unsigned const next : order_) {
        while (!threads_[next].stopped) advance(next);
      }
    }
    if (finished_ != fibers_.size()) fault = "some threads wait at a barrier that others never reach";
    if (fault != nullptr) throw std::logic_error(fault);
  }

  /// At a barrier, or at the end.
  void stop() {
    threads_[thread].stopped = true;
    switch_context(fibers_[thread], scheduler_);
  }

  unsigned shuffle(unsigned value, unsigned partner) {
    Thread& self = threads_[thread];
    self.offers.push_back(value);
    self.partner = partner;
    switch_context(fibers_[thread], scheduler_);
    std::vector<unsigned> const& offers = threads_[partner].offers;
    if (offers.size() >= self.offers.size()) return offers[self.offers.size() - 1];
    fault = "a thread takes no part in a shuffle";
    return 0;
  }

  static inline thread_local Multiprocessor* running = nullptr;
  unsigned block = 0;
  unsigned thread = 0;
  char const* fault = nullptr;

 private:
  /// Since the last barrier.
  struct Thread {
    bool stopped = false;
    std::vector<unsigned> offers;  ///< To each shuffle.
    unsigned partner = 0;          ///< In the latest.
  };

  /// Runs a thread until it waits again; or, if it must wait on, its partner. So a shuffle holds back only
  /// the threads that meet in it, and cannot stand in for a missing barrier.
  void advance(unsigned next) {
    Thread const& self = threads_[next];
    Thread const& partner = threads_[self.partner];
    if (partner.offers.size() < self.offers.size() && !partner.stopped) return advance(self.partner);
    thread = next;
    switch_context(scheduler_, fibers_[next]);
  }

  static void prepare(Context& fiber, char* stack) {
    getcontext(&fiber.registers);
    fiber.stack = fiber.registers.uc_stack.ss_sp = stack;
    fiber.stack_size = fiber.registers.uc_stack.ss_size = stack_bytes;
    makecontext(&fiber.registers, &fiber_main, 0);
    fiber.registers.uc_stack = {};  // Or AddressSanitizer wipes what it knows of the stack at every switch.
  }

  [[noreturn]] static void fiber_main() {
    Multiprocessor& self = *running;
    arrive_from(self.scheduler_, nullptr);
    while (true) {
      self.kernel_(self.shared_.data());
      ++self.finished_;
      self.stop();
    }
  }

  std::function<void(char*)> const& kernel_;
  std::vector<char> shared_;
  std::unique_ptr<char[]> stacks_;
  Context scheduler_;
  std::vector<Context> fibers_;
  std::vector<Thread> threads_;
  std::vector<unsigned> order_;
  std::size_t finished_ = 0;
};

}  // namespace

void launch(Grid grid, std::uint64_t seed, std::function<void(char*)> const& kernel) {
  std::mt19937_64 random(seed);
  std::vector<unsigned> blocks(grid.blocks);
  std::iota(blocks.begin(), blocks.end(), 0U);
  std::ranges::shuffle(blocks, random);
  Multiprocessor multiprocessor(grid, kernel);
  for (unsigned const block : blocks) multiprocessor.run_block(block, random);
}

unsigned current_thread() { return Multiprocessor::running->thread; }
unsigned current_block() { return Multiprocessor::running->block; }
void barrier() { Multiprocessor::running->stop(); }
unsigned shuffle(unsigned value, unsigned partner) {
  return Multiprocessor::running->shuffle(value, partner);
}
void report_fault(char const* what) { Multiprocessor::running->fault = what; }

}  // namespace transom::emulator
