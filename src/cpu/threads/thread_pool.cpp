#include "cpu/threads/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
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

  // Guarded by the pool's mutex.
  int slots_taken = 1;
  int workers_inside = 0;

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

class Pool {
 public:
  void run(SharedLoop& loop) {
    {
      std::scoped_lock const lock(mutex_);
      grow_to(static_cast<std::size_t>(loop.threads) - 1);
      open_loops_.push_back(&loop);
    }
    for (int woken = 1; woken < loop.threads; ++woken) loop_opened_.notify_one();
    loop.work(0);

    std::unique_lock lock(mutex_);
    std::erase(open_loops_, &loop);
    worker_left_.wait(lock, [&] { return loop.workers_inside == 0; });
  }

  /// Ends the workers for good. Later loops run on their callers alone.
  void stop() {
    std::vector<std::thread> workers;
    {
      std::scoped_lock const lock(mutex_);
      stopped_ = true;
      workers.swap(workers_);
      open_loops_ = std::vector<SharedLoop*>();
    }
    loop_opened_.notify_all();
    for (std::thread& worker : workers) worker.join();
  }

 private:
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
    std::unique_lock lock(mutex_);
    while (true) {
      loop_opened_.wait(lock, [&] { return stopped_ || !open_loops_.empty(); });
      if (stopped_) return;
      SharedLoop& loop = *open_loops_.front();
      int const slot = loop.slots_taken++;
      if (loop.slots_taken == loop.threads) std::erase(open_loops_, &loop);
      ++loop.workers_inside;
      lock.unlock();
      loop.work(slot);
      lock.lock();
      std::erase(open_loops_, &loop);  // Its indices are used up.
      if (--loop.workers_inside == 0) worker_left_.notify_all();
    }
  }

  std::mutex mutex_;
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
