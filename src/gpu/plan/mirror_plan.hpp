// Chooses between the two kernels that mirror squares, and gives their launches and their source.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "core/squares.hpp"
#include "portable/mirror.hpp"

namespace transom::gpu {

/// For each size of element, the fastest on an H100 of those whose pair fits in 48 KiB.
inline constexpr std::array<portable::MirrorTile, 5> mirror_tiles{
    {{1, 128, 512}, {2, 96, 384}, {4, 64, 512}, {8, 32, 256}, {16, 32, 512}}};

template <class Constants, class Arguments>
struct MirrorLaunchOf {
  Constants constants;
  Arguments arguments;
  unsigned blocks;
  unsigned threads;
};

using TileMirror = MirrorLaunchOf<portable::MirrorTile, portable::MirrorTileArguments>;
using ElementSwap = MirrorLaunchOf<portable::SwapWords, portable::SwapArguments>;
using MirrorLaunch = std::variant<TileMirror, ElementSwap>;

/// Whether a kernel does it faster than two copies would. Any squares can be done.
bool mirrors_well(Squares const& squares);

/// A launch of swaps has fewer than `swap_limit` of them, unless one word of each element in a row is more.
std::vector<MirrorLaunch> plan_mirror(Squares const& squares,
                                      std::int64_t swap_limit = portable::Divider::limit);

std::string kernel_source(portable::MirrorTile const& tile);
std::string kernel_source(portable::SwapWords const& words);

}  // namespace transom::gpu
