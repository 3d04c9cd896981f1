// A stack of its own for each emulated thread, and the switch from one to another.
#pragma once

#include <cstddef>

#if !defined(__x86_64__)
#include <ucontext.h>
#endif

namespace transom::emulator {

/// A default one stands for the calling thread itself.
struct Fiber {
#if defined(__x86_64__)
  void* stack_pointer = nullptr;
#else
  ucontext_t registers{};
#endif
  void const* stack = nullptr;
  std::size_t stack_size = 0;
};

/// The first switch to it calls `start`, which calls `fiber_started` and never returns.
void prepare_fiber(Fiber& fiber, char* stack, std::size_t bytes, void (*start)());
void fiber_started(Fiber& from);

/// Returns when `to` switches back.
void switch_fiber(Fiber& from, Fiber& to);

}  // namespace transom::emulator
