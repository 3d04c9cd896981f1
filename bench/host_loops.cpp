#include "bench/host_loops.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <random>

#include "cpu/copy.hpp"
#include "cpu/thread_pool.hpp"
#include "reference/copy.hpp"
#include "transom/threads.hpp"

namespace transom::bench {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 20;
constexpr std::int64_t box_bytes = 32 << 10;

template <class Integer>
Integer divide_up(Integer count, Integer divisor) {
  return (count + divisor - 1) / divisor;
}

/// Calls `body(offset, size)` for pieces that cover `bytes`.
template <class Body>
void for_pieces(std::size_t bytes, std::size_t piece, Body const& body) {
  cpu::parallel_for(divide_up(bytes, piece), num_threads(), [&](std::int64_t index) {
    std::size_t const offset = index * piece;
    body(offset, std::min(piece, bytes - offset));
  });
}

/// Halves the axis whose runs are longest on its worse side, until the box is small.
Dims choose_box(View const& out, ConstView const& in) {
  Dims box = out.shape();
  auto const run_bytes = [&](std::size_t axis) {
    return box[axis] == 1 ? 0 : box[axis] * std::min(out.byte_strides()[axis], in.byte_strides()[axis]);
  };
  auto const element_size = static_cast<std::int64_t>(out.dtype().size());
  for (std::int64_t elements = out.size(); elements > 1 && elements * element_size > box_bytes;) {
    std::size_t longest = 0;
    for (std::size_t axis = 1; axis < box.size(); ++axis) {
      if (run_bytes(axis) > run_bytes(longest)) longest = axis;
    }
    elements /= box[longest];
    box[longest] = divide_up<std::int64_t>(box[longest], 2);
    elements *= box[longest];
  }
  return box;
}

}  // namespace

void fill_with_finite_numbers(std::byte* data, std::size_t bytes) {
  // In a float's top byte, bits 6 and 5 belong to the exponent. If they differ, it is neither 0 nor all ones.
  constexpr std::uint64_t bit_5_of_each_byte = 0x2020'2020'2020'2020;
  for_pieces(bytes, piece_bytes, [&](std::size_t offset, std::size_t size) {
    std::mt19937_64 random(offset);
    for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
      std::uint64_t const noise = random();
      std::uint64_t const bits = (noise & ~bit_5_of_each_byte) | (~noise >> 1 & bit_5_of_each_byte);
      std::memcpy(data + offset + at, &bits, std::min(sizeof bits, size - at));
    }
  });
}

void parallel_memcpy(std::byte* to, std::byte const* from, std::size_t bytes) {
  std::size_t const share = divide_up(bytes, piece_bytes * num_threads()) * piece_bytes;
  for_pieces(bytes, share,
             [&](std::size_t offset, std::size_t size) { std::memcpy(to + offset, from + offset, size); });
}

void parallel_stream_copy(std::byte* to, std::byte const* from, std::size_t bytes) {
  for_pieces(bytes, piece_bytes, [&](std::size_t offset, std::size_t size) {
    cpu::stream_copy(to + offset, from + offset, size);
  });
}

bool parallel_equal(std::byte const* a, std::byte const* b, std::size_t bytes) {
  std::atomic<bool> equal = true;
  for_pieces(bytes, piece_bytes, [&](std::size_t offset, std::size_t size) {
    if (std::memcmp(a + offset, b + offset, size) != 0) equal = false;
  });
  return equal;
}

void parallel_reference_copy(View const& out, ConstView const& in) {
  Dims const box = choose_box(out, in);
  std::int64_t boxes = 1;
  for (std::size_t axis = 0; axis < box.size(); ++axis) boxes *= divide_up(out.shape()[axis], box[axis]);

  cpu::parallel_for(boxes, num_threads(), [&](std::int64_t index) {
    auto* to = static_cast<std::byte*>(out.data());
    auto const* from = static_cast<std::byte const*>(in.data());
    Dims shape = box;
    for (std::size_t axis = box.size(); axis-- > 0;) {
      std::int64_t const count = divide_up(out.shape()[axis], box[axis]);
      std::int64_t const first = index % count * box[axis];
      index /= count;
      shape[axis] = std::min(box[axis], out.shape()[axis] - first);
      to += first * out.byte_strides()[axis];
      from += first * in.byte_strides()[axis];
    }
    reference::copy({to, out.dtype(), shape, out.byte_strides()},
                    {from, in.dtype(), shape, in.byte_strides()});
  });
}

}  // namespace transom::bench
