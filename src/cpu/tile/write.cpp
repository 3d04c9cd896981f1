#include "cpu/tile/write.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/copy/copy.hpp"
#include "cpu/tile/elements.hpp"
#include "cpu/tile/targets.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/tile/write.cpp"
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

HWY_INLINE auto load(void const* from) { return hn::LoadU(Tag(), static_cast<Byte const*>(from)); }

HWY_INLINE void stream_line(std::byte* to, void const* from) {
#pragma GCC unroll 4
  for (std::int64_t at = 0; at < line_bytes; at += lanes) {
    hn::Stream(load(static_cast<Byte const*>(from) + at), Tag(), reinterpret_cast<Byte*>(to + at));
  }
}

/// Streams the whole lines between `at` and `end`, and returns where they stop.
HWY_INLINE std::int64_t stream_lines(std::byte* to, std::byte const* from, std::int64_t at,
                                     std::int64_t end) {
  for (; at + 4 * line_bytes <= end; at += 4 * line_bytes) {
#pragma GCC unroll 4
    for (std::int64_t line = 0; line < 4; ++line)
      stream_line(to + at + line * line_bytes, from + at + line * line_bytes);
  }
#pragma GCC unroll 3
  for (int line = 0; line < 3; ++line, at += line_bytes) {
    if (at + line_bytes > end) break;
    stream_line(to + at, from + at);
  }
  return at;
}

/// The vector at `at` of a line whose first `kept` bytes come from `part` and whose others come from `from`.
HWY_INLINE auto join(PartLine const& part, std::int64_t kept, std::byte const* from, std::int64_t at) {
  static constexpr auto ones_then_zeros = [] {
    std::array<Byte, 2 * line_bytes> bytes{};
    std::fill_n(bytes.begin(), line_bytes, 0xFF);
    return bytes;
  }();
  auto const keep = hn::MaskFromVec(load(&ones_then_zeros[line_bytes - kept + at]));
  return hn::IfThenElse(keep, load(&part.line[at]), load(from + at));
}

/// Deals with the line in which a row begins, `lead` bytes into it. Returns false if the row ends there too.
HWY_INLINE bool begin_row(std::byte* to, std::byte const* from, std::int64_t bytes, std::int64_t lead,
                          PartLine& tail, PartLineQueue& loose) {
  if (tail.end != to) [[unlikely]] {
    if (tail.begin != tail.end) loose.push(tail);
    tail.begin = to;
  }
  bool const reaches_next_line = lead + bytes >= line_bytes;
  if (tail.begin == to - lead && reaches_next_line) [[likely]] {
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < line_bytes; at += lanes) {
      hn::Stream(join(tail, lead, from - lead, at), Tag(), reinterpret_cast<Byte*>(to - lead + at));
    }
  } else {
    for (std::int64_t at = 0; at < line_bytes; at += lanes)
      hn::StoreU(join(tail, lead, from - lead, at), Tag(), &tail.line[at]);
    tail.end = to + std::min(line_bytes - lead, bytes);
    if (!reaches_next_line) return false;
    loose.push(tail);
  }
  tail.begin = tail.end = nullptr;
  return true;
}

/// Holds back the bytes after a row's last whole line.
HWY_INLINE void end_row(std::byte* to, std::byte const* from, std::int64_t bytes, PartLine& tail,
                        PartLineQueue& loose) {
  if (tail.begin != tail.end) [[unlikely]]
    loose.push(tail);
  tail.begin = to;
  tail.end = to + bytes;
#pragma GCC unroll 4
  for (std::int64_t at = 0; at < line_bytes; at += lanes) hn::StoreU(load(from + at), Tag(), &tail.line[at]);
}

void stream_pieces(WriteCursor& cursor, std::int64_t bytes) {
  std::int64_t credit = cursor.credit + bytes;
  WritePlan::Piece const* piece = cursor.next;
  for (; credit > 0 && piece != cursor.end; ++piece) {
    std::byte* const to = cursor.to + piece->to;
    std::byte const* const from = cursor.from + piece->from;
    std::int64_t const length = piece->bytes;
    credit -= length;
    // In the middle of a row, the start of the line is still in the stage.
    std::int64_t at = -offset_in_line(to);
    if (at != 0 && piece->starts_row) {
      if (!begin_row(to, from, length, -at, cursor.tails[piece->run], cursor.loose)) continue;
      at += line_bytes;
    }
    at = stream_lines(to, from, at, length);
    if (at != length && piece->ends_row)
      end_row(to + at, from + at, length - at, cursor.tails[piece->run], cursor.loose);
  }
  cursor.next = piece;
  cursor.credit = credit;
}

void stream_strip(std::byte* to, std::byte const* from, std::int64_t bytes, std::byte const* ahead,
                  PartLine& tail, PartLineQueue& loose) {
  std::int64_t at = -offset_in_line(to);
  __builtin_prefetch(ahead, 0, 2);
  if (at != 0) {
    if (!begin_row(to, from, bytes, -at, tail, loose)) return;
    at += line_bytes;
  }
#pragma GCC unroll 2
  for (; at + line_bytes <= bytes; at += line_bytes) {
    __builtin_prefetch(ahead + at + line_bytes - 1, 0, 2);
    stream_line(to + at, from + at);
  }
  __builtin_prefetch(ahead + bytes - 1, 0, 2);
  if (at != bytes) end_row(to + at, from + at, bytes - at, tail, loose);
}

void stream_run(StreamedRun const& run) {
  auto const [to, from, ahead, bytes, follows, next] = run;
  std::int64_t at = (line_bytes - offset_in_line(to)) % line_bytes;
  if (!follows && at != 0) std::memcpy(to, from, at);
  __builtin_prefetch(ahead, 0, 2);
  for (; at + line_bytes <= bytes; at += line_bytes) {
    __builtin_prefetch(ahead + at + line_bytes - 1, 0, 2);
    stream_line(to + at, from + at);
  }
  if (at == bytes) return;
  __builtin_prefetch(ahead + bytes - 1, 0, 2);
  if (next == nullptr) {
    std::memcpy(to + at, from + at, bytes - at);
    return;
  }
  __builtin_prefetch(ahead + (next - from), 0, 2);
  __builtin_prefetch(ahead + (next - from) + line_bytes - 1, 0, 2);
  alignas(line_bytes) std::array<std::byte, 2 * line_bytes> both;
  std::memcpy(both.data(), from + bytes - line_bytes, line_bytes);
  std::memcpy(both.data() + line_bytes, next, line_bytes);
  stream_line(to + at, both.data() + line_bytes - (bytes - at));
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
  at = stream_lines(to, from, at, bytes);
  std::memcpy(to + at, from + at, bytes - at);
}

WriteKernel streaming_kernel() { return stream_pieces; }

StripKernel target_strip_kernel() { return stream_strip; }

RunKernel target_run_kernel() { return stream_run; }

char const* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace transom::cpu {
namespace {

void store(PartLine& part) {
  if (part.begin == part.end) return;
  auto const* const from = &part.line[offset_in_line(part.begin)];
  with_element_move(part.end - part.begin,
                    [&](auto move) { move(part.begin, reinterpret_cast<std::byte const*>(from)); });
  part.begin = part.end;
}

void store_pieces(WriteCursor& cursor, std::int64_t bytes) {
  for (cursor.credit += bytes; cursor.credit > 0 && cursor.next != cursor.end; ++cursor.next) {
    WritePlan::Piece const& piece = *cursor.next;
    cursor.credit -= piece.rows * piece.bytes;
    with_element_move(piece.bytes, [to = cursor.to + piece.to, from = cursor.from + piece.from,
                                    count = piece.rows, stride = cursor.row_stride](auto move) {
#pragma GCC unroll 4
      for (std::int64_t row = 0; row < count; ++row) move(to + row * stride.to, from + row * stride.from);
    });
  }
}

}  // namespace

HWY_EXPORT(stream_bytes);
HWY_EXPORT(streaming_kernel);
HWY_EXPORT(target_name);
HWY_EXPORT(target_run_kernel);
HWY_EXPORT(target_strip_kernel);

void PartLineQueue::push(PartLine const& part) {
  __builtin_prefetch(part.begin, 1);
  store(waiting_[oldest_]);
  waiting_[oldest_].begin = part.begin;
  waiting_[oldest_].end = part.end;
  waiting_[oldest_].line = part.line;
  oldest_ = (oldest_ + 1) % waiting_.size();
}

void PartLineQueue::drain() {
  for (PartLine& part : waiting_) store(part);
}

WriteKernel write_kernel(bool streaming) {
  return streaming ? HWY_DYNAMIC_DISPATCH(streaming_kernel)() : store_pieces;
}

StripKernel strip_kernel() { return HWY_DYNAMIC_DISPATCH(target_strip_kernel)(); }

RunKernel run_kernel() { return HWY_DYNAMIC_DISPATCH(target_run_kernel)(); }

void finish_streaming(std::span<PartLine> tails, PartLineQueue& loose) {
  for (PartLine& tail : tails) {
    if (tail.begin != tail.end) loose.push(tail);
    tail.begin = tail.end = nullptr;
  }
  loose.drain();
  hwy::FlushStream();
}

void stream_copy(void* to, void const* from, std::size_t bytes) {
  if (bytes == 0) return;
  HWY_DYNAMIC_DISPATCH(stream_bytes)(static_cast<std::byte*>(to), static_cast<std::byte const*>(from),
                                     static_cast<std::int64_t>(bytes));
  hwy::FlushStream();
}

std::string_view instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace transom::cpu
#endif
