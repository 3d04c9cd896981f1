// One step of each `Arithmetic`: a vector of products, added to a vector of sums. Integer lanes are unsigned,
// so that they wrap even where Highway falls back on plain C++.
#if defined(TRANSOM_CPU_MULTIPLIERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_MULTIPLIERS_INL
#undef TRANSOM_CPU_MULTIPLIERS_INL
#else
#define TRANSOM_CPU_MULTIPLIERS_INL
#endif

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cpu/tile/targets.hpp"

#include <hwy/highway.h>

#if HWY_ARCH_ARM_A64
#include <sys/auxv.h>
#elif HWY_ARCH_X86
#include <cpuid.h>
#endif

#undef TRANSOM_TARGET_MAY_HAVE_QUADS
#define TRANSOM_TARGET_MAY_HAVE_QUADS \
  (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || (HWY_ARCH_ARM_A64 && TRANSOM_TARGET_HAS_VECTORS))

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Tag>
HWY_INLINE auto load_vector(Tag tag, std::byte const* from) {
  return hn::LoadU(tag, reinterpret_cast<hn::TFromD<Tag> const*>(from));
}

template <class Lane>
HWY_INLINE Lane load_lane(std::byte const* from) {
  Lane lane;
  std::memcpy(&lane, from, sizeof lane);
  return lane;
}

template <class Tag>
HWY_INLINE auto load_copies(Tag tag, std::byte const* from) {
  return hn::Set(tag, load_lane<hn::TFromD<Tag>>(from));
}

template <class Tag>
HWY_INLINE void store_sums(Tag tag, hn::Vec<Tag> sums, std::byte* to, bool add) {
  if (add) sums = hn::Add(sums, load_vector(tag, to));
  hn::StoreU(sums, tag, reinterpret_cast<hn::TFromD<Tag>*>(to));
}

template <class Lane>
HWY_INLINE void store_sum(Lane sum, std::byte* to, bool add) {
  if (add) sum += load_lane<Lane>(to);
  std::memcpy(to, &sum, sizeof sum);
}

template <class Vector>
HWY_INLINE Vector multiply_add(Vector a, Vector b, Vector sums) {
  if constexpr (std::is_floating_point_v<hn::TFromV<Vector>>) {
    return hn::MulAdd(a, b, sums);
  } else {
    return hn::Add(sums, hn::Mul(a, b));
  }
}

/// The others differ from this one in what they name again.
template <class T>
struct PlainMultiplier {
  using Lane = T;
  using Tag = hn::ScalableTag<Lane>;
  using Vector = hn::Vec<Tag>;
  static constexpr std::int64_t terms = 1;  ///< In a lane.
  static constexpr bool uses_spare = false;
  static constexpr int offset = 0;  ///< Is added to each element of `b` as it is packed.

  static HWY_INLINE void step(Vector a, Vector b, Vector& sums, Vector& /*spare*/) {
    sums = multiply_add(a, b, sums);
  }
  static HWY_INLINE Vector finish(Vector sums, Vector /*spare*/) { return sums; }
};

#if TRANSOM_TARGET_MAY_HAVE_QUADS

inline bool has_quads() {
#if HWY_ARCH_ARM_A64
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#elif HWY_TARGET == HWY_AVX3
  return __builtin_cpu_supports("avx512vnni");
#else
  // Older compilers have no name for AVX-VNNI, and a virtual machine takes microseconds to answer.
  static constinit std::atomic<int> known = -1;
  if (unsigned a = 0, b = 0, c = 0, d = 0; known < 0)
    known = __get_cpuid_count(7, 1, &a, &b, &c, &d) != 0 && (a & 16) != 0 ? 1 : 0;
  return known != 0;
#endif
}

#if HWY_ARCH_ARM_A64
asm(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
    ".equ .Lnumber_v\\n, \\n\n"
    ".endr");
#endif

/// VNNI multiplies unsigned bytes by signed ones, and Arm's dot products take two of a kind. Where `b` is of
/// the wrong kind it is moved by 128, and the kernel takes that many times the sum of each row of `a` off
/// again. The instructions are in assembly, since each would otherwise need one more compilation of every
/// kernel.
template <bool SignedA, bool SignedB>
struct QuadMultiplier : PlainMultiplier<std::uint32_t> {
  static constexpr std::int64_t terms = 4;
  static constexpr int offset = (SignedA == SignedB) != (HWY_ARCH_X86 == 1) ? 0 : SignedB ? 128 : -128;
  using Factor = std::conditional_t<SignedA, std::int8_t, std::uint8_t>;

  static HWY_INLINE void step(Vector a, Vector b, Vector& sums, Vector& /*spare*/) {
#if HWY_ARCH_ARM_A64
    // `sdot` or `udot`, by its bits: GNU's assembler takes their names only for Armv8.2.
    asm(".inst %c3 | (.Lnumber_%2 << 16) | (.Lnumber_%1 << 5) | .Lnumber_%0"
        : "+w"(sums.raw)
        : "w"(a.raw), "w"(b.raw), "i"(SignedA ? 0x4e809400 : 0x6e809400));
#elif HWY_TARGET == HWY_AVX3
    asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"((SignedA ? b : a).raw), "v"((SignedA ? a : b).raw));
#else
    asm("%{vex%} vpdpbusd %2, %1, %0"
        : "+x"(sums.raw)
        : "x"((SignedA ? b : a).raw), "x"((SignedA ? a : b).raw));
#endif
  }

  /// What the offset adds to each sum of a row of `a`.
  static HWY_INLINE Lane excess(std::byte const* row, std::int64_t length) {
    constexpr std::int64_t vector_size = 4 * hn::MaxLanes(Tag());
    Vector sums = hn::Zero(Tag());
    std::int64_t at = 0;
    for (; at + vector_size <= length; at += vector_size)
      step(load_vector(Tag(), row + at), hn::Set(Tag(), 0x01010101), sums, sums);
    Lane sum = hn::GetLane(hn::SumOfLanes(Tag(), sums));
    for (; at < length; ++at) sum += static_cast<Lane>(load_lane<Factor>(row + at));
    return sum * static_cast<Lane>(offset);
  }
};

#endif

#if TRANSOM_TARGET_HAS_VECTORS

/// The one pair of products that does not fit int32, both of them -32768 squared, wraps like any other sum.
struct PairMultiplier : PlainMultiplier<std::uint32_t> {
  using Sums = hn::RebindToSigned<Tag>;
  static constexpr std::int64_t terms = 2;
  static constexpr bool uses_spare = !HWY_ARCH_X86;

  static HWY_INLINE void step(Vector a, Vector b, Vector& sums, Vector& spare) {
    hn::Repartition<std::int16_t, Tag> const halves;
    auto others = hn::BitCast(Sums(), spare);
    sums = hn::BitCast(Tag(),
                       hn::ReorderWidenMulAccumulate(Sums(), hn::BitCast(halves, a), hn::BitCast(halves, b),
                                                     hn::BitCast(Sums(), sums), others));
    spare = hn::BitCast(Tag(), others);
  }
  static HWY_INLINE Vector finish(Vector sums, Vector spare) {
    return hn::BitCast(Tag(),
                       hn::RearrangeToOddPlusEven(hn::BitCast(Sums(), sums), hn::BitCast(Sums(), spare)));
  }
};

struct WideningMultiplier : PlainMultiplier<std::uint64_t> {
  static HWY_INLINE void step(Vector a, Vector b, Vector& sums, Vector& /*spare*/) {
    hn::Repartition<std::int32_t, Tag> const halves;
    sums = hn::Add(sums, hn::BitCast(Tag(), hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b))));
  }
};

/// For processors that cannot multiply 64-bit lanes. Of the two products of a low half with a high one only
/// 32 bits matter, so one multiplication gives both, and they are shifted into place once at the end.
struct SplitMultiplier : PlainMultiplier<std::uint64_t> {
  using Halves = hn::Repartition<std::uint32_t, Tag>;
  static constexpr bool uses_spare = true;

  static HWY_INLINE void step(Vector a, Vector b, Vector& sums, Vector& crossed) {
    auto const a_halves = hn::BitCast(Halves(), a);
    auto const b_halves = hn::BitCast(Halves(), b);
    sums = hn::Add(sums, hn::MulEven(a_halves, b_halves));
    crossed =
        hn::BitCast(Tag(), multiply_add(a_halves, hn::Shuffle2301(b_halves), hn::BitCast(Halves(), crossed)));
  }
  static HWY_INLINE Vector finish(Vector sums, Vector crossed) {
    return hn::Add(sums, hn::ShiftLeft<32>(hn::Add(crossed, hn::ShiftRight<32>(crossed))));
  }
};

#endif

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
