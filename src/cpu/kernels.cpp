#include <algorithm>
#include <cstdint>
#include <cstring>

#include "cpu/copy.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void stream_bytes(std::uint8_t* to, std::uint8_t const* from, std::size_t bytes) {
  hn::CappedTag<std::uint8_t, 64> const tag;
  std::size_t at = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % 64);
  std::memcpy(to, from, at);
  for (; at + 64 <= bytes; at += 64) {
    for (std::size_t lane = 0; lane < 64; lane += hn::Lanes(tag)) {
      hn::Stream(hn::LoadU(tag, from + at + lane), tag, to + at + lane);
    }
  }
  std::memcpy(to + at, from + at, bytes - at);
  hwy::FlushStream();
}

char const* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace transom::cpu {
HWY_EXPORT(stream_bytes);
HWY_EXPORT(target_name);

void stream_copy(void* to, void const* from, std::size_t bytes) {
  HWY_DYNAMIC_DISPATCH(stream_bytes)(static_cast<std::uint8_t*>(to), static_cast<std::uint8_t const*>(from), bytes);
}

std::string_view instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace transom::cpu
#endif
