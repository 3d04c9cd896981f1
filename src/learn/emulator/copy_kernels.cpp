#include "learn/emulator/backend.hpp"

#include "learn/emulator/current_tile.hpp"
#include "learn/emulator/platform.hpp"

#include "gpu/copy/direct_copy.cuh"
#include "gpu/copy/tile_copy.cuh"
#include "gpu/inplace/square_tiles.cuh"
#include "gpu/inplace/swap_elements.cuh"

namespace transom::emulator {

using math::Uint64;

void run(gpu::TilePlan const& plan, std::uint64_t seed) {
  auto const lock = set_tile(plan.tile);
  constexpr int operands = kernels::max_tile_operands;
  auto const kernel = current_tile.index_bits == 32 ? kernels::tile_copy<current_tile, unsigned, operands>
                                                    : kernels::tile_copy<current_tile, Uint64, operands>;
  launch({plan.blocks, static_cast<unsigned>(current_tile.threads),
          static_cast<unsigned>(current_tile.shared_bytes), static_cast<unsigned>(current_tile.warp_size)},
         seed, [&](char* shared) { kernel(plan.arguments, shared); });
}

void run(gpu::DirectPlan const& plan, std::uint64_t seed) {
  constexpr int axes = kernels::max_direct_rank;
  auto const kernel = plan.direct.index_bits == 32 ? kernels::direct_copy<unsigned, axes>
                                                   : kernels::direct_copy<Uint64, axes>;
  launch({plan.blocks, static_cast<unsigned>(plan.direct.threads), 0}, seed,
         [&](char* /*shared*/) { kernel(plan.direct, plan.arguments, current_block()); });
}

void run(gpu::PiecesPlan const& plan, std::uint64_t seed) {
  constexpr int pieces = kernels::max_pieces;
  auto const kernel = plan.direct.index_bits == 32 ? kernels::direct_pieces<unsigned, pieces>
                                                   : kernels::direct_pieces<Uint64, pieces>;
  launch({plan.blocks, static_cast<unsigned>(plan.direct.threads), 0}, seed,
         [&](char* /*shared*/) { kernel(plan.direct, plan.arguments); });
}

void run(gpu::SquareTileSwap const& work, std::uint64_t seed) {
  launch({work.blocks, work.threads, work.constants.shared_bytes()}, seed,
         [&](char* shared) { kernels::square_tiles(work.constants, work.arguments, shared); });
}

void run(gpu::ElementSwap const& work, std::uint64_t seed) {
  launch({work.blocks, work.threads, 0}, seed,
         [&](char* /*shared*/) { kernels::swap_elements(work.constants, work.arguments); });
}

}  // namespace transom::emulator
