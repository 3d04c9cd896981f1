#include "cpu/kernels/gather.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "cpu/kernels/elements.hpp"
#include "cpu/kernels/targets.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/gather.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Byte = std::uint8_t;

#if HWY_TARGET != HWY_SCALAR

constexpr std::int64_t bytes_between_advances = 1024;

/// Transposes, within each 16 bytes of the vectors, a square of `Side` rows. Interleaving the first half of
/// the rows with the second rotates the bits of an element's (row, column) index by one, so after log2(Side)
/// rounds the row and the column have changed places.
template <class Tag, std::size_t Side>
HWY_INLINE void transpose_square(Tag tag, hn::Vec<Tag> (&rows)[Side]) {
#pragma GCC unroll 4
  for (std::size_t round = 1; round < Side; round *= 2) {
    hn::Vec<Tag> mixed[Side];
#pragma GCC unroll 8
    for (std::size_t row = 0; row < Side / 2; ++row) {
      mixed[2 * row] = hn::InterleaveLower(tag, rows[row], rows[row + Side / 2]);
      mixed[2 * row + 1] = hn::InterleaveUpper(tag, rows[row], rows[row + Side / 2]);
    }
#pragma GCC unroll 16
    for (std::size_t row = 0; row < Side; ++row) rows[row] = mixed[row];
  }
}

/// Loads `LoadBytes` from each of a square's worth of rows, and stores 16 bytes to each column they cross.
template <class Element, std::size_t LoadBytes>
HWY_INLINE void transpose_block(std::byte* to, std::int64_t const* HWY_RESTRICT columns,
                                std::byte const* from, std::int64_t const* HWY_RESTRICT rows) {
  constexpr std::size_t side = lane_group_bytes / sizeof(Element);
  hn::FixedTag<Element, LoadBytes / sizeof(Element)> const tag;
  hn::FixedTag<Byte, LoadBytes> const
      bytes;  // Elements may lie at any address, so memory is accessed as bytes.
  hn::Full128<Byte> const group;

  hn::Vec<decltype(tag)> block[side];
#pragma GCC unroll 16
  for (std::size_t row = 0; row < side; ++row) {
    block[row] = hn::BitCast(tag, hn::LoadU(bytes, reinterpret_cast<Byte const*>(from + rows[row])));
  }
  transpose_square(tag, block);
#pragma GCC unroll 16
  for (std::size_t column = 0; column < side; ++column) {
    auto const vector = hn::BitCast(bytes, block[column]);
    if constexpr (LoadBytes == lane_group_bytes) {
      hn::StoreU(vector, group, reinterpret_cast<Byte*>(to + columns[column]));
    } else {
      hn::StoreU(hn::LowerHalf(group, vector), group, reinterpret_cast<Byte*>(to + columns[column]));
      hn::StoreU(hn::UpperHalf(group, vector), group, reinterpret_cast<Byte*>(to + columns[side + column]));
    }
  }
}

template <class Element, std::size_t LoadBytes>
HWY_NOINLINE void gather_blocks_of(BlockGather const& plan, std::byte* to, std::byte const* from,
                                   Background background) {
  constexpr std::int64_t size = sizeof(Element);
  constexpr std::int64_t height = lane_group_bytes / size;
  constexpr std::int64_t width = LoadBytes / size;
  std::int64_t const* const rows = plan.rows.data();
  std::int64_t const* const columns = plan.columns.data();
  std::int64_t const last_row = std::ssize(plan.rows) - height;
  std::int64_t const last_column = std::ssize(plan.columns) - width;
  std::int64_t produced = 0;
  for (Offsets const place : plan.places) {
    for (std::int64_t next_row = 0; next_row < last_row + height; next_row += height) {
      std::int64_t const row = std::min(next_row, last_row);
      for (std::int64_t next_column = 0; next_column < last_column + width; next_column += width) {
        std::int64_t const column = std::min(next_column, last_column);
        transpose_block<Element, LoadBytes>(to + place.to + row * size, columns + column,
                                            from + place.from + column * size, rows + row);
        produced += height * width * size;
        if (produced >= bytes_between_advances)
          background.advance(background.state, std::exchange(produced, 0));
      }
    }
  }
}

template <std::size_t LoadBytes>
void gather_blocks_by(BlockGather const& plan, std::byte* to, std::byte const* from, Background background) {
  switch (plan.element_size) {
    case 1:
      return gather_blocks_of<std::uint8_t, LoadBytes>(plan, to, from, background);
    case 2:
      return gather_blocks_of<std::uint16_t, LoadBytes>(plan, to, from, background);
    case 4:
      return gather_blocks_of<std::uint32_t, LoadBytes>(plan, to, from, background);
    default:
      return gather_blocks_of<std::uint64_t, LoadBytes>(plan, to, from, background);
  }
}

void gather_blocks(BlockGather const& plan, std::byte* to, std::byte const* from, Background background) {
  constexpr std::size_t widest = std::min<std::size_t>(HWY_MAX_BYTES, 2 * lane_group_bytes);
  if (plan.load_bytes == lane_group_bytes)
    return gather_blocks_by<lane_group_bytes>(plan, to, from, background);
  return gather_blocks_by<widest>(plan, to, from, background);
}

/// A vector that begins with the `LoadBytes` at `from`.
template <std::size_t LoadBytes>
HWY_INLINE auto load_first(std::byte const* from) {
  hn::Full128<Byte> const group;
  if constexpr (LoadBytes == lane_group_bytes) {
    return hn::LoadU(group, reinterpret_cast<Byte const*>(from));
  } else {
    hwy::UnsignedFromSize<LoadBytes> bits = 0;
    std::memcpy(&bits, from, LoadBytes);
    return hn::BitCast(group, hn::Set(hn::Full128<decltype(bits)>(), bits));
  }
}

/// Builds one vector of a pattern at each of `places`. The number of picks is a constant, so that their
/// shuffles and offsets stay in registers.
template <std::size_t LoadBytes, std::size_t Picks>
void build_vectors(ShuffleGather::Pick const* picks, std::vector<Offsets> const& places, std::byte* to,
                   std::byte const* from) {
  hn::Full128<Byte> const group;
  hn::Vec<decltype(group)> shuffles[Picks];
  std::byte const* sources[Picks];
#pragma GCC unroll 16
  for (std::size_t pick = 0; pick < Picks; ++pick) {
    shuffles[pick] = hn::LoadU(group, picks[pick].bytes.data());
    sources[pick] = from + picks[pick].from;
  }
  for (Offsets const place : places) {
    auto vector = hn::Zero(group);
#pragma GCC unroll 16
    for (std::size_t pick = 0; pick < Picks; ++pick) {
      auto const loaded = load_first<LoadBytes>(sources[pick] + place.from);
      vector = hn::Or(vector, hn::TableLookupBytesOr0(loaded, shuffles[pick]));
    }
    hn::StoreU(vector, group, reinterpret_cast<Byte*>(to + place.to));
  }
}

using BuildVectors = decltype(&build_vectors<1, 1>);

/// The kernels for 1, 2, ... picks.
template <std::size_t LoadBytes, std::size_t... Index>
BuildVectors const* kernels_by_picks(std::index_sequence<Index...> /*indices*/) {
  static constexpr BuildVectors kernels[] = {build_vectors<LoadBytes, Index + 1>...};
  return kernels;
}

BuildVectors const* kernels_by_picks(std::int64_t load_bytes) {
  std::make_index_sequence<2> const up_to_two;  // A short load is more than half of all there is to load.
  switch (load_bytes) {
    case 1:
      return kernels_by_picks<1>(up_to_two);
    case 2:
      return kernels_by_picks<2>(up_to_two);
    case 4:
      return kernels_by_picks<4>(up_to_two);
    case 8:
      return kernels_by_picks<8>(up_to_two);
    default:
      return kernels_by_picks<lane_group_bytes>(std::make_index_sequence<lane_group_bytes>());
  }
}

void gather_shuffles(ShuffleGather const& plan, std::byte* to, std::byte const* from, Background background) {
  BuildVectors const* const kernels = kernels_by_picks(plan.load_bytes);
  for (Offsets const place : plan.places.outer) {
    for (ShuffleGather::Vector const& vector : plan.pattern) {
      kernels[vector.picks.size() - 1](vector.picks.data(), plan.places.inner, to + place.to + vector.to,
                                       from + place.from);
      background.advance(background.state, std::ssize(plan.places.inner) * lane_group_bytes);
    }
  }
}

#endif  // HWY_TARGET != HWY_SCALAR

void gather_elements(ElementGather const& plan, std::byte* to, std::byte const* from, Background background) {
  with_element_move(plan.element_size, [&plan, to, from, background](auto move) {
    for (Offsets const outer : plan.places.outer) {
      std::byte* const outer_to = to + outer.to;
      std::byte const* const outer_from = from + outer.from;
      for (Offsets const inner : plan.places.inner) move(outer_to + inner.to, outer_from + inner.from);
      background.advance(background.state, std::ssize(plan.places.inner) * plan.element_size);
    }
  });
}

void gather_tile(GatherPlan const& plan, std::byte* to, std::byte const* from, Background background) {
#if HWY_TARGET != HWY_SCALAR
  if (auto const* blocks = std::get_if<BlockGather>(&plan))
    return gather_blocks(*blocks, to, from, background);
  if (auto const* shuffles = std::get_if<ShuffleGather>(&plan))
    return gather_shuffles(*shuffles, to, from, background);
#endif
  gather_elements(std::get<ElementGather>(plan), to, from, background);
}

std::int64_t target_vector_bytes() { return static_cast<std::int64_t>(hn::Lanes(hn::ScalableTag<Byte>())); }

}  // namespace
}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace transom::cpu {

HWY_EXPORT(gather_tile);
HWY_EXPORT(target_vector_bytes);

void gather(GatherPlan const& plan, std::byte* to, std::byte const* from, Background background) {
  HWY_DYNAMIC_DISPATCH(gather_tile)(plan, to, from, background);
}

std::int64_t vector_bytes() { return HWY_DYNAMIC_DISPATCH(target_vector_bytes)(); }

}  // namespace transom::cpu
#endif
