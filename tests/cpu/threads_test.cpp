#include "transom/threads.hpp"
#include "support/odd_float_mode.hpp"
#include "support/runtime_checks.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

#include "cpu/copy/copy.hpp"
#include "cpu/threads/thread_pool.hpp"
#include "fork.hpp"
#include "os/limits.hpp"
#include "support/random_copy.hpp"

namespace transom::cpu {
namespace {

using test::child_succeeds;
using test::Fork;

/// Returns only if that many threads really are inside one loop at the same time.
void meet(int threads, std::function<void(int slot)> const& then = [](int) {}) {
  std::latch all(threads);
  parallel_for(threads, threads, [&](std::int64_t, int slot) {
    all.arrive_and_wait();
    then(slot);
  });
}

bool copies_on_three_threads(bool staged = true) {
  Tuning tuning = tune(std::int64_t{1} << 30, {.threads = 3, .cache_bytes = 0});
  tuning.tile_bytes = 2048;
  tuning.staged = staged;
  return test::copies_correctly(
      test::permutation(2, {150, 130}, {1, 0}),
      [&](View const& out, ConstView const& in) { copy(make_copy_nest(out, in), tuning); });
}

/// qemu-user adds one of its own, so tests compare two counts.
std::ptrdiff_t running_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST(ParallelFor, RunsEachIndexOnce) {
  for (int const threads : {0, 1, 2, 7}) {
    for (int const count : {0, 1, 2, 1000}) {
      std::vector<int> runs(count);
      parallel_for(count, threads, [&](std::int64_t index) { ++runs[index]; });
      EXPECT_EQ(runs, std::vector(count, 1));
    }
  }
}

TEST(ParallelFor, GivesEachThreadItsOwnSlotAndTheCallerTheFirst) {
  meet(6);  // More workers than the next loop may use.
  std::vector<std::thread::id> owners(3);
  meet(3, [&](int slot) { owners.at(slot) = std::this_thread::get_id(); });
  EXPECT_EQ(owners[0], std::this_thread::get_id());
  EXPECT_EQ(std::ranges::count(owners, std::thread::id()), 0);
}

TEST(ParallelFor, RethrowsAWorkersException) {
  auto const throw_on_worker = [](int slot) {
    if (slot == 1) throw std::runtime_error("on a worker");
  };
  EXPECT_THROW(meet(2, throw_on_worker), std::runtime_error);
  meet(2);
}

TEST(ParallelFor, Nests) {
  std::atomic<int> runs = 0;
  parallel_for(20, 3, [&](std::int64_t) { parallel_for(30, 3, [&](std::int64_t) { ++runs; }); });
  EXPECT_EQ(runs, 600);
}

TEST(ParallelFor, LeavesSignalsToTheApplication) {
  meet(2, [](int slot) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    EXPECT_EQ(sigismember(&blocked, SIGINT), slot);
    EXPECT_EQ(sigismember(&blocked, SIGBUS), 0);
  });
}

TEST(ThreadPool, TakesCopiesFromManyThreadsAtOnce) {
  std::vector<std::jthread> callers(6);
  for (std::jthread& caller : callers) {
    caller = std::jthread([] {
      for (int round = 0; round < 10; ++round) EXPECT_TRUE(copies_on_three_threads(round % 2 == 0));
    });
  }
}

TEST_F(Fork, ChildAndGrandchildStartThreadsOfTheirOwn) {
  auto const threaded = [] {
    meet(3);
    return copies_on_three_threads();
  };
  ASSERT_TRUE(threaded());
  EXPECT_TRUE(child_succeeds([&] { return threaded() && child_succeeds(threaded); }));
  EXPECT_TRUE(threaded());
}

TEST_F(Fork, ChildExitsWithoutWaitingForItsParentsWorkers) {
  meet(3);
  EXPECT_TRUE(child_succeeds([] { return true; }));
}

TEST_F(Fork, WhileAnotherThreadIsInsideACall) {
  std::jthread const busy([](std::stop_token const& stop) {
    while (!stop.stop_requested()) parallel_for(3, 3, [](std::int64_t) {});
  });
  for (int round = 0; round < 40; ++round) {
    ASSERT_TRUE(child_succeeds([] {
      meet(2);
      return copies_on_three_threads();
    }));
  }
}

TEST_F(Fork, ChildThatCannotStartThreadsWorksAlone) {
  EXPECT_TRUE(child_succeeds([] {
    std::ptrdiff_t const before = running_threads();
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
    return pthread_setattr_default_np(&impossible) == 0 && copies_on_three_threads() &&
           running_threads() == before;
  }));
}

TEST_F(Fork, ChildExitsWhileAnotherThreadIsInsideACall) {
  for (int round = 0; round < 10; ++round) {
    ASSERT_TRUE(child_succeeds([] {
      std::thread([] {
        while (true) parallel_for(3, 3, [](std::int64_t) {});
      }).detach();
      meet(2);
      return true;
    }));
  }
}

TEST_F(Fork, ChildCountsItsOwnProcessors) {
  ASSERT_GE(num_threads(), 1);
  EXPECT_TRUE(child_succeeds([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    return unsetenv("TRANSOM_NUM_THREADS") == 0 && sched_setaffinity(0, sizeof one, &one) == 0 &&
           num_threads() == 1;
  }));
}

TEST_F(Fork, UnloadingTheLibraryEndsItsThreads) {
  EXPECT_TRUE(child_succeeds([] {
    std::ptrdiff_t const before = running_threads();
    void* const module = dlopen(TRANSOM_POOL_MODULE, RTLD_NOW);
    if (module == nullptr) return false;
    reinterpret_cast<void (*)()>(dlsym(module, "run_on_three_threads"))();
    if (running_threads() != before + 2 || dlclose(module) != 0) return false;
    while (running_threads() > before) std::this_thread::yield();  // /proc lags a little behind a join.
    return dlopen(TRANSOM_POOL_MODULE, RTLD_NOW | RTLD_NOLOAD) == nullptr &&
           child_succeeds([] { return true; });
  }));
}

class ThreadCount : public testing::Test {
 protected:
  static int count_with_variable(char const* value) {
    setenv("TRANSOM_NUM_THREADS", value, 1);
    set_num_threads(0);
    return num_threads();
  }
  void TearDown() override { count_with_variable(""); }
};

TEST_F(ThreadCount, IsWhatWasSetOrElseTheVariableOrElseTheProcessors) {
  EXPECT_EQ(count_with_variable("37"), 37);
  set_num_threads(5);
  EXPECT_EQ(num_threads(), 5);
  EXPECT_EQ(count_with_variable(""), os::usable_processors());
  EXPECT_EQ(count_with_variable("0"), os::usable_processors());
}

TEST_F(ThreadCount, RefusesNonsense) {
  EXPECT_THROW(set_num_threads(-1), Error);
  for (char const* const value : {"many", "-2", "4x", "99999999999999"})
    EXPECT_THROW(count_with_variable(value), Error) << value;
}

TEST(ThreadPoolDeathTest, WorkersDoNotInheritTheFloatingPointMode) {
  test::expect_in_new_process([] {
    auto const on_both_threads = [](auto const& body) {
      std::latch both(2);
      cpu::parallel_for(2, 2, [&](std::int64_t) {
        both.arrive_and_wait();
        body();
      });
    };
    {
      test::OddFloatMode const mode;
      on_both_threads([] {});
    }
    std::atomic<int> right = 0;
    on_both_threads([&] {
      float const volatile subnormal = 0x1p-140F;
      if (subnormal * 0x1p100F == 0x1p-40F && 1 + subnormal == 1) ++right;
    });
    return right == 2;
  });
}

}  // namespace
}  // namespace transom::cpu
