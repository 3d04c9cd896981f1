#pragma once

#include <cfenv>
#include <cstdint>

namespace transom::test {

/// While it lives, this thread flushes subnormals, rounds upwards, and traps on everything if the processor
/// can.
class OddFloatMode {
 public:
  OddFloatMode() {
    std::fegetenv(&before_);
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    asm volatile("msr fpcr, %0" ::"r"(controls() | 1 << 24));
#endif
    ::feenableexcept(FE_ALL_EXCEPT);
    own_ = controls();
  }
  ~OddFloatMode() { std::fesetenv(&before_); }
  OddFloatMode(OddFloatMode const&) = delete;
  OddFloatMode& operator=(OddFloatMode const&) = delete;

  [[nodiscard]] bool is_in_force() const { return controls() == own_ && std::fegetround() == FE_UPWARD; }

 private:
  static std::uint64_t controls() {
#if defined(__x86_64__)
    return __builtin_ia32_stmxcsr() >> 6;
#else
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
#endif
  }

  std::fenv_t before_{};
  std::uint64_t own_ = 0;
};

}  // namespace transom::test
