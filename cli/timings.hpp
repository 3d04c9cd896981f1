// The seconds that each step of a command took, for `--time`.
#pragma once

#include <chrono>

namespace transom::cli {

struct Timings {
  double start_up = 0;  ///< Starting a driver, and allocating.
  double read = 0;
  double transfer = 0;  ///< To a GPU and back.
  double warm_up = 0;   ///< A first run, which compiles the kernel, starts threads and touches fresh pages.
  double compute = 0;
  double verify = 0;
  double write = 0;
};

/// Calls `work`, adds the time that it took to `seconds`, and returns what it returned.
template <class Work>
auto timed(double& seconds, Work const& work) {
  using Clock = std::chrono::steady_clock;
  struct Stopwatch {
    double& total;
    Clock::time_point start;
    ~Stopwatch() { total += std::chrono::duration<double>(Clock::now() - start).count(); }
  } const stopwatch{seconds, Clock::now()};
  return work();
}

}  // namespace transom::cli
