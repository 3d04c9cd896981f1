#include "learn/emulator/fiber.hpp"

#include <array>
#include <cstdint>
#include <cstring>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

#if defined(__x86_64__)
// `swapcontext` also saves the signal mask, and that system call would be most of the emulator's time. This
// keeps only the six registers that a call must.
extern "C" void transom_swap_stacks(void** from, void* to);
asm(R"(
  .pushsection .text
  .hidden transom_swap_stacks
  .globl transom_swap_stacks
  .type transom_swap_stacks, @function
transom_swap_stacks:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .size transom_swap_stacks, . - transom_swap_stacks
  .popsection
)");
#endif

namespace transom::emulator {
namespace {

// AddressSanitizer has to be told when the stack changes.
#if defined(__SANITIZE_ADDRESS__)
void leave_for(Fiber const& to, void** memo) {
  __sanitizer_start_switch_fiber(memo, to.stack, to.stack_size);
}
void arrive_from(Fiber& from, void* memo) {
  __sanitizer_finish_switch_fiber(memo, &from.stack, &from.stack_size);
}
#else
void leave_for(Fiber const& /*to*/, void** /*memo*/) {}
void arrive_from(Fiber& /*from*/, void* /*memo*/) {}
#endif

}  // namespace

void prepare_fiber(Fiber& fiber, char* stack, std::size_t bytes, void (*start)()) {
  fiber.stack = stack;
  fiber.stack_size = bytes;
#if defined(__SANITIZE_ADDRESS__)
  __asan_unpoison_memory_region(stack, bytes);  // An earlier fiber's last frames never returned.
#endif
#if defined(__x86_64__)
  // The registers, where to go on, and a null return address, which leaves the stack aligned as a call does.
  std::array<std::uintptr_t, 8> const frame{0, 0, 0, 0, 0, 0, reinterpret_cast<std::uintptr_t>(start), 0};
  fiber.stack_pointer = std::memcpy(stack + bytes - sizeof frame, frame.data(), sizeof frame);
#else
  getcontext(&fiber.registers);
  fiber.registers.uc_stack.ss_sp = stack;
  fiber.registers.uc_stack.ss_size = bytes;
  makecontext(&fiber.registers, start, 0);
  fiber.registers.uc_stack = {};  // Or AddressSanitizer wipes what it knows of the stack at every switch.
#endif
}

void fiber_started(Fiber& from) { arrive_from(from, nullptr); }

void switch_fiber(Fiber& from, Fiber& to) {
  void* memo = nullptr;
  leave_for(to, &memo);
#if defined(__x86_64__)
  transom_swap_stacks(&from.stack_pointer, to.stack_pointer);
#else
  swapcontext(&from.registers, &to.registers);
#endif
  arrive_from(to, memo);
}

}  // namespace transom::emulator
