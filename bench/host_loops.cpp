#include "bench/host_loops.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <random>

#include "core/dtypes.hpp"
#include "cpu/copy/copy.hpp"
#include "cpu/threads/thread_pool.hpp"
#include "math/arithmetic.hpp"
#include "math/value.hpp"
#include "reference/backend.hpp"
#include "reference/estimate.hpp"
#include "transom/threads.hpp"

namespace transom::bench {
namespace {

using math::divide_up;

constexpr std::size_t piece_bytes = std::size_t{1} << 20;
constexpr std::int64_t box_bytes = 32 << 10;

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

/// Fills with `shape(noise)`, eight bytes at a time.
template <class Shape>
void fill_with_noise(std::byte* data, std::size_t bytes, std::uint64_t seed, Shape const& shape) {
  for_pieces(bytes, piece_bytes, [&](std::size_t offset, std::size_t size) {
    std::mt19937_64 random(seed + offset);
    for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
      std::uint64_t const bits = shape(random());
      std::memcpy(data + offset + at, &bits, std::min(sizeof bits, size - at));
    }
  });
}

/// Which bits of eight bytes are not random, and what they are.
struct FixedBits {
  std::uint64_t mask = 0;
  std::uint64_t value = 0;
};

/// A float from 1/8 to 1/2 has any mantissa, and an exponent that is fixed but for its last bit.
FixedBits fixed_bits(DType dtype) {
  if (dtype == boolean) return {0xFEFE'FEFE'FEFE'FEFE, 0};
  if (dtype == float16) return {0x7800'7800'7800'7800, 0x3000'3000'3000'3000};
  if (dtype == bfloat16) return {0x7F00'7F00'7F00'7F00, 0x3E00'3E00'3E00'3E00};
  if (dtype == float32 || dtype == complex64) return {0x7F00'0000'7F00'0000, 0x3E00'0000'3E00'0000};
  if (dtype == float64 || dtype == complex128) return {0x7FE0'0000'0000'0000, 0x3FC0'0000'0000'0000};
  return {};
}

bool floats_close(std::byte const* actual, std::byte const* expected, std::size_t bytes, Type type) {
  std::size_t const size = math::size_of(type);
  auto const load = [&](std::byte const* place) {
    expr::Value value{};
    std::memcpy(&value, place, size);
    return value;
  };
  auto const length = [](std::complex<double> number) {
    return std::abs(number.real()) + std::abs(number.imag());
  };
  double largest = 0;
  double farthest = 0;
  for (std::size_t at = 0; at < bytes; at += size) {
    expr::Value const right = load(expected + at);
    std::complex<double> const number = reference::to_number(type, right);
    if (std::isfinite(length(number))) largest = std::max(largest, length(number));
    if (reference::identical(type, load(actual + at), right)) continue;
    double const distance = length(reference::to_number(type, load(actual + at)) - number);
    if (std::isnan(distance)) return false;
    farthest = std::max(farthest, distance);
  }
  return farthest <= largest * std::sqrt(reference::precision_of(type).epsilon);
}

}  // namespace

void fill_with_finite_numbers(std::byte* data, std::size_t bytes) {
  // In a float's top byte, bits 6 and 5 belong to the exponent. If they differ, it is neither 0 nor all ones.
  constexpr std::uint64_t bit_5_of_each_byte = 0x2020'2020'2020'2020;
  fill_with_noise(data, bytes, 0, [](std::uint64_t noise) {
    return (noise & ~bit_5_of_each_byte) | (~noise >> 1 & bit_5_of_each_byte);
  });
}

void fill_with_operands(std::byte* data, std::size_t bytes, DType dtype, std::uint64_t seed) {
  FixedBits const fixed = fixed_bits(dtype);
  fill_with_noise(data, bytes, seed,
                  [=](std::uint64_t noise) { return (noise & ~fixed.mask) | fixed.value; });
}

void fill_with_small_integers(std::byte* data, std::size_t bytes, DType dtype, std::uint64_t largest,
                              std::uint64_t seed) {
  std::uint64_t const below_zero = math::is_signed(to_type(dtype).value()) ? largest : 0;
  std::size_t const bits = 8 * dtype.size();
  std::uint64_t const mask = ~std::uint64_t{0} >> (64 - bits);
  fill_with_noise(data, bytes, seed, [=](std::uint64_t noise) {
    std::uint64_t elements = 0;
    for (std::size_t shift = 0; shift < 64; shift += bits)
      elements |= (((noise >> shift & mask) % (below_zero + largest + 1) - below_zero) & mask) << shift;
    return elements;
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

bool parallel_close(std::byte const* actual, std::byte const* expected, std::size_t bytes, DType dtype) {
  Type const type = to_type(dtype).value();
  std::atomic<bool> close = true;
  for_pieces(bytes, piece_bytes, [&](std::size_t offset, std::size_t size) {
    if (std::memcmp(actual + offset, expected + offset, size) == 0) return;
    if (!is_inexact(type) || !floats_close(actual + offset, expected + offset, size, type)) close = false;
  });
  return close;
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
