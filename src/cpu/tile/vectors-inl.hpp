// What the gather kernels share. Like every "-inl" header, it is compiled once for each instruction set.
#if defined(TRANSOM_CPU_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_VECTORS_INL
#undef TRANSOM_CPU_VECTORS_INL
#else
#define TRANSOM_CPU_VECTORS_INL
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cpu/tile/arithmetic.hpp"
#include "cpu/tile/targets.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Byte = std::uint8_t;

/// Elements may lie at any address, so all memory is accessed as bytes.
template <std::size_t Bytes>
using ByteTag = hn::FixedTag<Byte, Bytes>;

/// Wider vectors would only make the blocks taller, and leave more axes too short for them.
inline constexpr std::size_t wide_bytes = std::min<std::size_t>(HWY_MAX_BYTES, 2 * lane_group_bytes);

/// A vector of at least 16 bytes that begins with the `Bytes` at `from`.
template <std::size_t Bytes>
HWY_INLINE auto load_first(std::byte const* from) {
  if constexpr (Bytes >= lane_group_bytes) {
    return hn::LoadU(ByteTag<Bytes>(), reinterpret_cast<Byte const*>(from));
  } else if constexpr (Bytes == lane_group_bytes / 2) {
    return hn::ZeroExtendVector(ByteTag<lane_group_bytes>(),
                                hn::LoadU(ByteTag<Bytes>(), reinterpret_cast<Byte const*>(from)));
  } else {
    hwy::UnsignedFromSize<Bytes> bits = 0;
    std::memcpy(&bits, from, Bytes);
    return hn::BitCast(ByteTag<lane_group_bytes>(), hn::Set(hn::Full128<decltype(bits)>(), bits));
  }
}

template <std::size_t Bytes, class Vector>
HWY_INLINE void store(Vector vector, std::byte* to) {
  hn::StoreU(hn::BitCast(ByteTag<Bytes>(), vector), ByteTag<Bytes>(), reinterpret_cast<Byte*>(to));
}

template <std::size_t HalfBytes, class Vector>
HWY_INLINE void store_halves(Vector vector, std::byte* lower, std::byte* upper) {
  auto const bytes = hn::BitCast(ByteTag<2 * HalfBytes>(), vector);
  store<HalfBytes>(hn::LowerHalf(ByteTag<HalfBytes>(), bytes), lower);
  store<HalfBytes>(hn::UpperHalf(ByteTag<HalfBytes>(), bytes), upper);
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
