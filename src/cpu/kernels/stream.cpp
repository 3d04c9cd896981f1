#include "cpu/kernels/stream.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/copy.hpp"
#include "cpu/kernels/elements.hpp"
#include "cpu/kernels/targets.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/stream.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Byte = std::uint8_t;
using Tag = hn::CappedTag<Byte, line_bytes>;
constexpr std::int64_t lanes = hn::MaxLanes(Tag());

std::int64_t offset_in_line(void const* address) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) % line_bytes);
}

HWY_INLINE auto load(void const* from) { return hn::LoadU(Tag(), static_cast<Byte const*>(from)); }

HWY_INLINE void stream_line(std::byte* to, void const* from) {
#pragma GCC unroll 4
  for (std::int64_t at = 0; at < line_bytes; at += lanes) {
    hn::Stream(load(static_cast<Byte const*>(from) + at), Tag(), reinterpret_cast<Byte*>(to + at));
  }
}

/// Keeps the first `kept` bytes of the image and takes the rest from `from`, which points at the line's
/// start. Whole vectors are stored, since only those can be forwarded to the loads that follow.
HWY_INLINE void fill_line(PartLine& part, std::int64_t kept, std::byte const* from) {
#pragma GCC unroll 4
  for (std::int64_t at = 0; at < line_bytes; at += lanes) {
    auto const keep = hn::FirstN(Tag(), std::clamp<std::int64_t>(kept - at, 0, lanes));
    hn::StoreU(hn::IfThenElse(keep, load(&part.line[at]), load(from + at)), Tag(), &part.line[at]);
  }
}

void stream_row(std::byte* to, std::byte const* from, std::int64_t bytes, PartLine& held,
                PartLineQueue& loose) {
  if (held.end != to) {
    if (held.begin != held.end) loose.push(held);
    held.begin = to;
  }
  held.end = to + bytes;

  std::int64_t at = 0;
  if (std::int64_t const lead = offset_in_line(to); lead != 0) {
    fill_line(held, lead, from - lead);
    at = line_bytes - lead;
    if (bytes < at) return;
    if (offset_in_line(held.begin) == 0) {
      stream_line(held.begin, held.line.data());
    } else {
      held.end = to + at;
      loose.push(held);
      held.end = to + bytes;
    }
  }
  for (; at + line_bytes <= bytes; at += line_bytes) stream_line(to + at, from + at);
  held.begin = to + at;
  if (at == bytes) return;
#pragma GCC unroll 4
  for (std::int64_t lane = 0; lane < line_bytes; lane += lanes) {
    hn::StoreU(load(from + at + lane), Tag(), &held.line[lane]);
  }
}

void stream_bytes(std::byte* to, std::byte const* from, std::int64_t bytes) {
  // The hardware's prefetcher starts afresh on every 4 KiB page.
  constexpr std::int64_t prefetch_distance = 2048;
  std::int64_t at = std::min(bytes, (line_bytes - offset_in_line(to)) % line_bytes);
  std::memcpy(to, from, at);
  for (; at + prefetch_distance < bytes; at += line_bytes) {
    __builtin_prefetch(from + at + prefetch_distance, 0, 2);
    stream_line(to + at, from + at);
  }
  for (; at + line_bytes <= bytes; at += line_bytes) stream_line(to + at, from + at);
  std::memcpy(to + at, from + at, bytes - at);
}

StreamRow target_stream_row() { return stream_row; }

char const* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace transom::cpu {
namespace {

void store(PartLine& part) {
  if (part.begin == part.end) return;
  auto const* const from = &part.line[reinterpret_cast<std::uintptr_t>(part.begin) % line_bytes];
  with_element_move(part.end - part.begin,
                    [&](auto move) { move(part.begin, reinterpret_cast<std::byte const*>(from)); });
  part.begin = part.end;
}

}  // namespace

HWY_EXPORT(stream_bytes);
HWY_EXPORT(target_stream_row);
HWY_EXPORT(target_name);

void PartLineQueue::push(PartLine const& part) {
  __builtin_prefetch(part.begin, 1);
  store(waiting_[oldest_]);
  waiting_[oldest_] = part;
  oldest_ = (oldest_ + 1) % waiting_.size();
}

void PartLineQueue::drain() {
  for (PartLine& part : waiting_) store(part);
}

StreamRow stream_row_kernel() { return HWY_DYNAMIC_DISPATCH(target_stream_row)(); }

void finish_streaming() { hwy::FlushStream(); }

void stream_copy(void* to, void const* from, std::size_t bytes) {
  if (bytes == 0) return;
  HWY_DYNAMIC_DISPATCH(stream_bytes)(static_cast<std::byte*>(to), static_cast<std::byte const*>(from),
                                     static_cast<std::int64_t>(bytes));
  finish_streaming();
}

std::string_view instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace transom::cpu
#endif
