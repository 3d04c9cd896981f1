// Chooses between the two kernels that transpose squares in place, and gives their launches and their source.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "core/permutation.hpp"
#include "gpu/inplace/arguments.cuh"
#include "gpu/runtime/kernel_call.hpp"

namespace transom::gpu {

/// For each size of element, the fastest on an H100 of those whose pair fits in 48 KiB.
inline constexpr std::array<kernels::SquareTile, 5> square_tiles{
    {{1, 128, 512}, {2, 96, 384}, {4, 64, 512}, {8, 32, 256}, {16, 32, 512}}};

template <class Constants, class Arguments>
struct SquaresLaunchOf {
  Constants constants;
  Arguments arguments;
  unsigned blocks;
  unsigned threads;
};

using SquareTileSwap = SquaresLaunchOf<kernels::SquareTile, kernels::SquareTileArguments>;
using ElementSwap = SquaresLaunchOf<kernels::SwapWords, kernels::SwapArguments>;
using SquaresLaunch = std::variant<SquareTileSwap, ElementSwap>;

/// Whether a kernel does it faster than two copies would. Any squares can be done.
bool transposes_well(Squares const& squares);

/// A launch of swaps has fewer than `swap_limit` of them, unless one word of each element in a row is more.
std::vector<SquaresLaunch> plan_squares(Squares const& squares,
                                        std::int64_t swap_limit = math::FastDivmod::limit);

std::string kernel_source(kernels::SquareTile const& tile);
std::string kernel_source(kernels::SwapWords const& words);

KernelCall kernel_call(SquareTileSwap const& work, arch::GpuLimits const& gpu);
KernelCall kernel_call(ElementSwap const& work, arch::GpuLimits const& gpu);

}  // namespace transom::gpu
