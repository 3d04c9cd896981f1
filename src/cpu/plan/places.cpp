#include "cpu/plan/places.hpp"

#include <algorithm>
#include <cstdlib>

namespace transom::cpu {

std::vector<Offsets> list_places(std::span<TileAxis const> axes, Offsets origin) {
  std::int64_t count = 1;
  for (TileAxis const& axis : axes) count *= divide_up(axis.extent, axis.piece);
  std::vector<Offsets> places(count);
  places[0] = origin;
  std::size_t listed = 1;
  for (TileAxis const& axis : axes) {
    std::size_t const inner = listed;
    for (std::int64_t start = axis.piece; start < axis.extent; start += axis.piece) {
      std::int64_t const index = std::min(start, axis.extent - axis.piece);
      for (std::size_t at = 0; at < inner; ++at) {
        places[listed++] = {places[at].from + index * axis.stride.from,
                            places[at].to + index * axis.stride.to};
      }
    }
  }
  return places;
}

Places split_places(TileAxes axes, std::int64_t inner_count) {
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
