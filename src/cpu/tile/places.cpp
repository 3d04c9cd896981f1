#include "cpu/tile/places.hpp"

#include <algorithm>
#include <cstdlib>

namespace transom::cpu {
namespace {

template <class Offset, class StrideOf>
std::vector<Offset> list_offsets(std::span<TileAxis const> axes, Offset origin, StrideOf stride_of) {
  std::int64_t count = 1;
  for (TileAxis const& axis : axes) count *= divide_up(axis.extent, axis.piece);
  std::vector<Offset> offsets(count, origin);
  std::int64_t listed = 1;
  for (TileAxis const axis : axes) {
    std::int64_t const pieces = divide_up(axis.extent, axis.piece);
    Offset const stride = stride_of(axis);
    for (std::int64_t inner = 0; inner < listed; ++inner) {
      Offset const first = offsets[inner];
      for (std::int64_t piece = 1; piece < pieces - 1; ++piece)
        offsets[piece * listed + inner] = first + piece * axis.piece * stride;
      offsets[(pieces - 1) * listed + inner] = first + (axis.extent - axis.piece) * stride;
    }
    listed *= pieces;
  }
  return offsets;
}

}  // namespace

std::vector<Offsets> list_places(std::span<TileAxis const> axes, Offsets origin) {
  return list_offsets(axes, origin, [](TileAxis const& axis) { return axis.stride; });
}

std::vector<std::int64_t> list_side(std::span<TileAxis const> axes, std::int64_t Offsets::* side,
                                    std::int64_t origin) {
  return list_offsets(axes, origin, [side](TileAxis const& axis) { return axis.stride.*side; });
}

OffsetTable split_places(TileAxes axes, std::int64_t inner_count) {
  sort_by_source(axes);
  TileAxes inner;
  std::int64_t count = 1;
  for (TileAxis& axis : axes) {
    std::int64_t const wanted = inner_count / count;
    if (wanted < 2) break;
    std::int64_t const pieces = divide_up(axis.extent, axis.piece);
    // Up to twice the wanted number is better than repeating work, so look for a share that divides the axis.
    std::int64_t share = std::min(wanted, pieces);
    for (std::int64_t other = share; other <= std::min(2 * wanted, pieces); ++other) {
      if (round_up(pieces, share) == pieces) break;
      if (round_up(pieces, other) < round_up(pieces, share)) share = other;
    }
    inner.push_back({std::min(share * axis.piece, axis.extent), axis.stride, axis.piece});
    axis.piece = inner.back().extent;
    count *= share;
  }
  return {.outer = list_places(axes), .inner = list_places(inner)};
}

void sort_by_source(TileAxes& axes) {
  std::ranges::sort(axes, {}, [](TileAxis const& axis) { return std::abs(axis.stride.from); });
}

}  // namespace transom::cpu
