// For tests of what works in a forked child.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <functional>

// ThreadSanitizer refuses to start a thread in the child of a process that has several, and the allocators of
// both sanitizers can be left locked by a fork.
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define TRANSOM_SANITIZED 1
#elif defined(__has_feature)
#define TRANSOM_SANITIZED (__has_feature(thread_sanitizer) || __has_feature(address_sanitizer))
#else
#define TRANSOM_SANITIZED 0
#endif

namespace transom::test {

/// Runs `work` in a forked child, which then exits in the ordinary way. A child that hangs is killed.
inline bool child_succeeds(std::function<bool()> const& work) {
  std::fflush(nullptr);
  pid_t const child = fork();
  if (child == 0) {
    alarm(120);
    std::exit(work() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

class Fork : public testing::Test {
  void SetUp() override {
    if (TRANSOM_SANITIZED) GTEST_SKIP() << "sanitizers do not support threads together with fork";
  }
};

}  // namespace transom::test
