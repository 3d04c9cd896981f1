// Finds the vector loops of the instruction set in use. They share one file because Highway's headers take
// longer to parse than most of the loops do to compile.
#include <cstring>

#include "cpu/map/loops.hpp"
#include "cpu/reduce/loops.hpp"
#include "cpu/tile/targets.hpp"
#include "cpu/tile/with_constant.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/map/vector_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Where Highway would only emulate vectors, everything is left to the scalar loops.
#if TRANSOM_TARGET_HAS_VECTORS
#include "cpu/map/arithmetic-inl.hpp"
#include "cpu/map/casts-inl.hpp"
#include "cpu/map/chain-inl.hpp"
#include "cpu/reduce/loops-inl.hpp"
#endif

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

#if !TRANSOM_TARGET_HAS_VECTORS
std::optional<Loop> find_arithmetic(Op /*op*/, Type /*type*/) { return std::nullopt; }
std::optional<Loop> find_cast(Type /*from*/, Type /*to*/) { return std::nullopt; }
std::optional<ReduceLoops> find_reduce_loops(Signature /*signature*/) { return std::nullopt; }
ChainLoop find_chain_loop() { return nullptr; }
#endif

template <std::int64_t Size>
void fill(std::byte* to, std::byte const* element, std::int64_t count) {
  std::int64_t const bytes = count * Size;
#if TRANSOM_TARGET_HAS_VECTORS
  constexpr std::int64_t width = hn::MaxLanes(FullTag<Byte>());
  if (bytes >= width) {
    auto const copies = [&]() HWY_ATTR {
      if constexpr (Size == 16) {
        return hn::LoadDup128(FullTag<Byte>(), reinterpret_cast<Byte const*>(element));
      } else {
        hwy::UnsignedFromSize<Size> bits = 0;
        std::memcpy(&bits, element, Size);
        return hn::Set(FullTag<decltype(bits)>(), bits);
      }
    }();
    store<width>(copies, to);
    // The rest are aligned, as far as the elements are.
    std::int64_t at = width - offset_in_line(to) % width / Size * Size;
#pragma GCC unroll 4
    for (; at < bytes - width; at += width) store<width>(copies, to + at);
    return store<width>(copies, to + bytes - width);
  }
#endif
  for (std::int64_t at = 0; at < bytes; at += Size) std::memcpy(to + at, element, Size);
}

Fill find_fill(int element_size) {
  return with_one_of<Fill, 1, 2, 4, 8, 16>(element_size, [](auto size) { return fill<size>; });
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace transom::cpu {

HWY_EXPORT(find_arithmetic);
HWY_EXPORT(find_cast);
HWY_EXPORT(find_chain_loop);
HWY_EXPORT(find_fill);
HWY_EXPORT(find_reduce_loops);

std::optional<Loop> arithmetic_loop(Signature signature) {
  return HWY_DYNAMIC_DISPATCH(find_arithmetic)(signature.op, signature.argument);
}

std::optional<Loop> cast_loop(Type from, Type to) { return HWY_DYNAMIC_DISPATCH(find_cast)(from, to); }

ChainLoop chain_loop() { return HWY_DYNAMIC_DISPATCH(find_chain_loop)(); }

Fill fill_loop(std::int64_t element_size) {
  return HWY_DYNAMIC_DISPATCH(find_fill)(static_cast<int>(element_size));
}

std::optional<ReduceLoops> reduce_loops(Signature signature) {
  return HWY_DYNAMIC_DISPATCH(find_reduce_loops)(signature);
}

}  // namespace transom::cpu
#endif
