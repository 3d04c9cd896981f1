// A library with a thread pool of its own, for a test to load and unload.
#include "cpu/threads/thread_pool.hpp"

extern "C" [[gnu::visibility("default")]] void run_on_three_threads() {
  transom::cpu::parallel_for(3, 3, [](std::int64_t) {});
}
