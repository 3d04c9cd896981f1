// A tile as the constant that a kernel's source begins with, and as that kernel's arguments.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpu/tile/tile.cuh"

namespace transom::gpu {

/// A designated initialiser, so that the source reads as the struct does. The tile has its staging.
std::string tile_source(kernels::Tile const& tile);

inline std::string_view index_type(int bits) { return bits == 32 ? "unsigned" : "Uint64"; }

/// Where the pointers of the tile's operands are.
std::vector<void const*> address_fields(kernels::Tile const& tile, kernels::TileArguments<> const& arguments);

/// The bytes at the end of the arguments that its kernel does not declare.
inline std::size_t unused_argument_bytes(kernels::Tile const& tile) {
  return (kernels::max_tile_operands - tile.operand_count) * sizeof(kernels::TileOperand);
}

}  // namespace transom::gpu
