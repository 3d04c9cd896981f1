#include "transom/threads.hpp"

#include <pthread.h>

#include <atomic>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "os/fail.hpp"
#include "os/limits.hpp"

namespace transom {
namespace {

// Atomics rather than a function's static: a `fork` in the middle of initialising one would leave its guard
// locked in the child for ever. 0 means "not set".
std::atomic<int> chosen_count = 0;
std::atomic<int> default_count = 0;

/// Children are often pinned to fewer processors than their parent, so they look again.
[[maybe_unused]] int const forget_default_in_child =
    pthread_atfork(nullptr, nullptr, [] { default_count = 0; });

int count_from_environment() {
  char const* const variable = std::getenv("TRANSOM_NUM_THREADS");  // NOLINT(concurrency-mt-unsafe)
  if (variable == nullptr || *variable == '\0') return 0;
  std::string_view const text = variable;
  int count = 0;
  auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size() || count < 0) {
    fail(ErrorCode::invalid_argument, "TRANSOM_NUM_THREADS must be a number of threads, but it is '{}'",
         text);
  }
  return count;
}

}  // namespace

int num_threads() {
  if (int const count = chosen_count; count > 0) return count;
  if (int const count = default_count; count > 0) return count;
  int const asked = count_from_environment();
  int const count = asked > 0 ? asked : os::usable_processors();
  default_count = count;
  return count;
}

void set_num_threads(int count) {
  if (count < 0) fail(ErrorCode::invalid_argument, "set_num_threads: the count {} is negative", count);
  chosen_count = count;
  default_count = 0;
}

}  // namespace transom
