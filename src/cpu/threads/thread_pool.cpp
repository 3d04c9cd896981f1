#include "cpu/threads/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstddef>
#include <exception>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

#include "os/float_mode.hpp"

namespace transom::cpu {
namespace {

/// One call of `parallel_for`. It lives on the caller's stack.
struct SharedLoop {
  std::int64_t count;
  int threads;
  detail::LoopBody body;
  void const* closure;

  std::atomic<std::int64_t> next_index = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;  ///< Written by whoever set `failed`.

  int slots_taken = 1;  ///< Guarded by the pool's mutex, as is a rise of the next.
  std::atomic<int> workers_inside = 0;

  void work(int slot) noexcept {
    try {
      for (std::int64_t index = next_index++; index < count && !failed; index = next_index++) {
        body(closure, index, slot);
      }
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }
};

/// A new thread inherits its creator's signal mask. Signals sent to the process belong to the application's
/// own threads, so workers start with all of them blocked, except those that a fault raises.
class SignalsBlocked {
 public:
  SignalsBlocked() noexcept {
    sigset_t blocked;
    sigfillset(&blocked);
    for (int const fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGPROF}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsBlocked(SignalsBlocked const&) = delete;
  SignalsBlocked& operator=(SignalsBlocked const&) = delete;

 private:
  sigset_t before_{};
};

/// Waking a thread takes tens of microseconds, and the next loop often comes sooner than that.
template <class Condition>
bool spin_until(Condition const& holds) {
  auto const deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(60);
  do {
    for (int turn = 0; turn < 16; ++turn) {
      if (holds()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#endif
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

class Pool {
 public:
  void run(SharedLoop& loop) {
    std::unique_lock lock = take_mutex();
    grow_to(static_cast<std::size_t>(loop.threads) - 1);
    if (!stopped_) {
      open_loops_.push_back(&loop);
      free_slots_ += loop.threads - 1;
    }
    lock.unlock();
    wake(1);
    loop.work(0);

    lock = take_mutex();
    close(loop);
    lock.unlock();
    auto const is_left = [&] { return loop.workers_inside == 0; };
    if (spin_until(is_left)) return;
    lock.lock();
    ++waiting_callers_;
    worker_left_.wait(lock, is_left);
    --waiting_callers_;
  }

  /// Ends the workers for good. Later loops run on their callers alone.
  void stop() {
    std::vector<std::thread> workers;
    {
      std::scoped_lock const lock(mutex_);
      stopped_ = true;
      workers.swap(workers_);
      open_loops_ = std::vector<SharedLoop*>();
      free_slots_ = 0;
    }
    loop_opened_.notify_all();
    for (std::thread& worker : workers) worker.join();
  }

 private:
  /// It is held only for moments, so to sleep on it would be a waste.
  std::unique_lock<std::mutex> take_mutex() {
    if (!spin_until([&] { return mutex_.try_lock(); })) mutex_.lock();
    return {mutex_, std::adopt_lock};
  }

  /// Each that joins a loop wakes more, so that the caller need not.
  void wake(int most) {
    for (int wanted = std::min(most, free_slots_ - spinning_); wanted > 0; --wanted)
      loop_opened_.notify_one();
  }

  void close(SharedLoop& loop) {
    if (std::erase(open_loops_, &loop) != 0) free_slots_ -= loop.threads - loop.slots_taken;
  }

  void grow_to(std::size_t count) noexcept {
    if (stopped_ || workers_.size() >= count) return;
    SignalsBlocked const blocked;
    try {
      while (workers_.size() < count) workers_.emplace_back([this] { serve(); });
    } catch (std::exception const&) {
      return;  // Out of threads or memory. The loop runs on those there are, and the next one tries again.
    }
  }

  void serve() {
    pthread_setname_np(pthread_self(), "transom");
    os::IeeeMode const ieee;  // A new thread inherits its creator's mode too.
    while (true) {
      ++spinning_;
      bool const has_mutex = spin_until([&] { return free_slots_ != 0 && mutex_.try_lock(); });
      --spinning_;
      if (!has_mutex) mutex_.lock();
      std::unique_lock lock(mutex_, std::adopt_lock);
      if (!has_mutex) loop_opened_.wait(lock, [&] { return stopped_ || !open_loops_.empty(); });
      if (stopped_) return;
      if (open_loops_.empty()) continue;
      SharedLoop& loop = *open_loops_.front();
      int const slot = loop.slots_taken++;
      --free_slots_;
      if (loop.slots_taken == loop.threads || loop.next_index >= loop.count) close(loop);
      ++loop.workers_inside;
      lock.unlock();
      wake(3);
      loop.work(slot);
      // The loop may be gone as soon as this is counted. A caller counts itself before it looks, and both
      // counts are sequentially consistent, so one of the two sees the other.
      if (--loop.workers_inside != 0 || waiting_callers_ == 0) continue;
      lock.lock();
      worker_left_.notify_all();
    }
  }

  std::atomic<int> free_slots_ = 0;  ///< In the open loops.
  std::atomic<int> spinning_ = 0;
  std::atomic<int> waiting_callers_ = 0;
  alignas(2 * line_bytes) std::mutex mutex_;
  std::condition_variable loop_opened_;
  std::condition_variable worker_left_;
  std::vector<SharedLoop*> open_loops_;  ///< Those with room for another worker, oldest first.
  std::vector<std::thread> workers_;
  bool stopped_ = false;
};

/// Null until the library is initialised. The pool is never destroyed, since other threads may still call in
/// while the process exits.
std::atomic<Pool*> the_pool = nullptr;

/// Ties the pool to the life of the library and of the process.
struct PoolLifetime {
  PoolLifetime() noexcept {
    if (pthread_atfork(nullptr, nullptr, start_afresh) == 0) start_afresh();
  }
  /// Runs at exit and at `dlclose`, which is about to unmap the code that the workers are asleep in.
  ~PoolLifetime() {
    if (Pool* const pool = the_pool) pool->stop();
  }
  PoolLifetime(PoolLifetime const&) = delete;
  PoolLifetime& operator=(PoolLifetime const&) = delete;

  /// A forked child has none of the workers, and its copy of the mutex may be held by a thread that does not
  /// exist there. Nothing of the old pool can be trusted, so it is built over without being destroyed.
  static void start_afresh() noexcept {
    alignas(Pool) static std::array<std::byte, sizeof(Pool)> storage;
    the_pool = new (storage.data()) Pool;
  }
} const pool_lifetime;

}  // namespace

void detail::run_loop(std::int64_t count, int threads, LoopBody body, void const* closure) {
  Pool* const pool = the_pool;
  if (count <= 1 || threads <= 1 || pool == nullptr) {
    for (std::int64_t index = 0; index < count; ++index) body(closure, index, 0);
    return;
  }
  SharedLoop loop{count, static_cast<int>(std::min<std::int64_t>(threads, count)), body, closure};
  pool->run(loop);
  if (loop.error) std::rethrow_exception(loop.error);
}

}  // namespace transom::cpu
