// From a box to a tile: how each operand walks the box, and how wide its accesses can be.
#pragma once

#include <optional>

#include "gpu/tile/box.hpp"

namespace transom::gpu {

/// The tile for a box, without its threads, grid and staging; nothing if the box's window or elastic edge
/// is of no use on this nest. Edges keep their numbers.
std::optional<kernels::Tile> make_tile(WordNest const& nest, Box const& box);

/// The same for a box of cuts, with a word at a time from every operand. It depends on no stride or address.
kernels::Tile make_generic_tile(WordNest const& nest, Box const& box);

/// The same for a reduction. The output's walk only deals the words out to the threads: its run is edge 0.
kernels::Tile make_reducing_tile(WordNest const& nest, Box const& box);

/// The tiles along one edge.
std::int64_t tile_count(WordNest const& nest, Box const& box, kernels::Tile const& tile, int edge);

/// How many edges of its walk are contiguous in an operand's memory. Its run may stop sooner.
int contiguous_rank(WordNest const& nest, Box const& box, kernels::Tile const& tile, int operand);

/// The largest power of two, up to 256, on a multiple of which those contiguous stretches all start and end.
int run_alignment(WordNest const& nest, Box const& box, kernels::Tile const& tile, int operand);

}  // namespace transom::gpu
