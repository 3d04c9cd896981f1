// A thread's floating-point mode belongs to whoever set it last: a framework that flushes subnormals, a
// program that traps on overflow, a library that was linked with -ffast-math. Results must not depend on
// that.
#pragma once

#include <cfenv>
#include <cstdint>

namespace transom::os {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps on nothing. Then the mode that
/// it found is put back. If that was the same, all it does is read a register or two.
class IeeeMode {
 public:
  IeeeMode() noexcept : before_(current()) {
    if (before_ != ieee) set(ieee);
  }
  ~IeeeMode() {
    if (current() != before_) set(before_);
  }
  IeeeMode(IeeeMode const&) = delete;
  IeeeMode& operator=(IeeeMode const&) = delete;

 private:
#if defined(__x86_64__)
  /// The x87's control word, which `long double` and the C library follow, above MXCSR without its flags.
  static constexpr std::uint64_t ieee = std::uint64_t{0x037F} << 32 | 0x1F80;
  static constexpr std::uint32_t flags = 0x3F;

  static std::uint64_t current() noexcept {
    std::uint32_t sse = 0;
    std::uint16_t x87 = 0;
    asm volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87)::"memory");
    return std::uint64_t{x87} << 32 | (sse & ~flags);
  }

  static void set(std::uint64_t mode) noexcept {
    std::uint32_t const sse = static_cast<std::uint32_t>(mode) | (__builtin_ia32_stmxcsr() & flags);
    auto const x87 = static_cast<std::uint16_t>(mode >> 32);
    asm volatile("ldmxcsr %0" ::"m"(sse) : "memory");
    // The x87 would trap on an old flag as soon as that was unmasked.
    if (current() != mode) asm volatile("fnclex; fldcw %0" ::"m"(x87) : "memory");
  }
#elif defined(__aarch64__)
  static constexpr std::uint64_t ieee = 0;

  static std::uint64_t current() noexcept {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode)::"memory");
    return mode;
  }

  static void set(std::uint64_t mode) noexcept { asm volatile("msr fpcr, %0" ::"r"(mode) : "memory"); }
#else
  static constexpr std::uint64_t ieee = FE_TONEAREST;

  static std::uint64_t current() noexcept { return std::fegetround(); }
  static void set(std::uint64_t mode) noexcept { std::fesetround(static_cast<int>(mode)); }
#endif

  std::uint64_t before_;
};

}  // namespace transom::os
