#include "interruption.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <climits>
#include <csignal>
#include <string_view>
#include <thread>

#include "console.hpp"

namespace transom::cli {
namespace {

/// Held by whoever is ending the process, or by an `Uninterrupted`. A signal handler cannot take a mutex.
std::atomic_flag busy;
std::atomic<int> postponed_signal = 0;
/// Guarded by `busy`.
std::array<char, PATH_MAX> temporary_path{};

void take_turn() {
  while (busy.test_and_set()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

/// Uses only calls that are safe in a signal handler.
void clean_up(std::string_view message) {
  if (temporary_path[0] != '\0') ::unlink(temporary_path.data());
  // Standard error may be the very pipe that the process is stuck on.
  pollfd writable{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
  if (::poll(&writable, 1, 0) == 1) print_aside(message);
}

void on_stop_request(int number) {
  postponed_signal = number;
  if (busy.test_and_set()) return;
  clean_up("transom: interrupted\n");
  // Dying of the signal, rather than exiting, tells a shell to stop its loop too.
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_bus_error(int /*number*/) {
  // Several threads may fault at once. The others wait here for the first to end the process.
  while (busy.test_and_set()) ::poll(nullptr, 0, 1);
  clean_up("transom: an input file shrank or became unreadable while it was in use\n");
  ::_exit(1);
}

}  // namespace

void handle_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, on_bus_error);
  for (int const number : {SIGINT, SIGTERM, SIGHUP}) {
    // What nohup or a shell has chosen to ignore stays ignored.
    if (std::signal(number, SIG_IGN) != SIG_IGN) std::signal(number, on_stop_request);
  }
}

void limit_time(double seconds) {
  static constexpr double longest = 1e9;  // Thirty years, which still fits the clock's 64-bit nanoseconds.
  // A thread rather than an alarm, whose handler would wait for a driver call that ignores signals.
  std::thread([seconds, message = fmt::format("transom: the time limit of {} s has passed\n", seconds)] {
    std::this_thread::sleep_for(std::chrono::duration<double>(std::min(seconds, longest)));
    take_turn();
    clean_up(message);
    ::_exit(1);
  }).detach();
}

void remove_if_interrupted(std::string_view path) {
  Uninterrupted const guard;
  temporary_path[path.copy(temporary_path.data(), temporary_path.size() - 1)] = '\0';
}

Uninterrupted::Uninterrupted() { take_turn(); }

Uninterrupted::~Uninterrupted() {
  busy.clear();
  if (int const number = postponed_signal.exchange(0)) std::raise(number);
}

}  // namespace transom::cli
