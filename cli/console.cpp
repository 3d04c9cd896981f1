#include "console.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <system_error>
#include <utility>

#include "os/fail.hpp"

namespace transom::cli {
namespace {

/// Returns 0 or an `errno`.
int write_all(int descriptor, std::string_view text) noexcept {
  while (!text.empty()) {
    ssize_t const written = ::write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // The parent may have left the descriptor non-blocking.
      pollfd writable{.fd = descriptor, .events = POLLOUT, .revents = 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

std::mutex status_mutex;
std::size_t status_length = 0;
std::atomic<bool> has_status_ended = false;
std::atomic<bool> is_pipe_broken = false;

}  // namespace

void hold_closed_streams() {
  for (int const stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void print(std::string_view text) {
  static bool const on_terminal = ::isatty(STDOUT_FILENO) != 0;
  if (on_terminal && !has_status_ended.exchange(true)) erase_status();
  if (int const error = write_all(STDOUT_FILENO, text)) {
    is_pipe_broken = error == EPIPE;
    fail(ErrorCode::io_failure, "cannot write standard output: {}", std::generic_category().message(error));
  }
}

bool has_reader_gone() { return is_pipe_broken; }

void print_aside(std::string_view text) noexcept { write_all(STDERR_FILENO, text); }

void show_status(std::string_view line) {
  std::scoped_lock const lock(status_mutex);
  if (has_status_ended) return;
  print_aside(fmt::format("\r{:{}}", line, status_length));
  status_length = std::max(status_length, line.size());
}

void erase_status() {
  std::scoped_lock const lock(status_mutex);
  if (status_length != 0) print_aside(fmt::format("\r{:{}}\r", "", std::exchange(status_length, 0)));
}

void note(std::string_view message) {
  erase_status();
  print_aside(fmt::format("transom: {}\n", message));
}

}  // namespace transom::cli
