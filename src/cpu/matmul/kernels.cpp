#include "cpu/matmul/kernels.hpp"

#include "cpu/tile/targets.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/matmul/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/matmul/packed-inl.hpp"
#include "cpu/matmul/unpacked-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

template <class Multiplier>
constexpr MatmulKernels packed_kernels() {
  return {.packed = PackedKernel<Multiplier>::multiply, .pack = PackedKernel<Multiplier>::pack};
}

template <class Lane, class Multiplier = PlainMultiplier<Lane>>
constexpr MatmulKernels all_kernels() {
  return {multiply_direct<Lane>, multiply_dots<Lane>, PackedKernel<Multiplier>::multiply,
          PackedKernel<Multiplier>::pack};
}

template <bool SignedA, bool SignedB>
MatmulKernels quad_kernels() {
#if TRANSOM_TARGET_MAY_HAVE_QUADS
  if (has_quads()) return packed_kernels<QuadMultiplier<SignedA, SignedB>>();
#endif
  return {};
}

MatmulKernels find_matmul_kernels(Arithmetic arithmetic) {
  switch (arithmetic) {
    case Arithmetic::int32:
      return all_kernels<std::uint32_t>();
    case Arithmetic::float32:
      return all_kernels<float>();
    case Arithmetic::float64:
      return all_kernels<double>();
    case Arithmetic::int64:
#if !TRANSOM_TARGET_HAS_VECTORS || HWY_TARGET <= HWY_AVX3
      return all_kernels<std::uint64_t>();
#else
      return all_kernels<std::uint64_t, SplitMultiplier>();
#endif
#if TRANSOM_TARGET_HAS_VECTORS
    case Arithmetic::int8_int8_quads:
      return quad_kernels<true, true>();
    case Arithmetic::int8_uint8_quads:
      return quad_kernels<true, false>();
    case Arithmetic::uint8_int8_quads:
      return quad_kernels<false, true>();
    case Arithmetic::uint8_uint8_quads:
      return quad_kernels<false, false>();
    case Arithmetic::int16_pairs:
      return packed_kernels<PairMultiplier>();
    case Arithmetic::int32_widened:
      return packed_kernels<WideningMultiplier>();
#endif
    default:
      return {};
  }
}

std::uint64_t or_of_vectors(std::byte const* from, std::int64_t words, bool changes) {
  hn::ScalableTag<std::uint64_t> const tag;
  constexpr std::int64_t lanes = hn::MaxLanes(decltype(tag)());
  std::uint64_t const mask = changes ? ~std::uint64_t{0} : 0;
  auto seen = hn::Zero(tag);
  std::int64_t at = 0;
  for (; at + lanes <= words; at += lanes) {
    auto const bits = load_vector(tag, from + 8 * at);
    seen = hn::Or(seen, hn::Xor(bits, hn::And(hn::Add(bits, bits), hn::Set(tag, mask))));
  }
  std::uint64_t each[lanes];
  hn::StoreU(seen, tag, each);
  std::uint64_t all = 0;
  for (std::uint64_t const bits : each) all |= bits;
  for (; at < words; ++at) {
    auto const bits = load_lane<std::uint64_t>(from + 8 * at);
    all |= bits ^ (bits << 1 & mask);
  }
  return all;
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace transom::cpu {

HWY_EXPORT(find_matmul_kernels);
HWY_EXPORT(or_of_vectors);

MatmulKernels matmul_kernels(Arithmetic arithmetic) {
  return HWY_DYNAMIC_DISPATCH(find_matmul_kernels)(arithmetic);
}

std::uint64_t or_of_words(std::byte const* from, std::int64_t words, bool changes) {
  return HWY_DYNAMIC_DISPATCH(or_of_vectors)(from, words, changes);
}

}  // namespace transom::cpu
#endif
