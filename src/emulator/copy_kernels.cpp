#include "emulator/copy_kernels.hpp"

#include "emulator/platform.hpp"

#include "gpu/kernels/direct_copy.cuh"
#include "gpu/kernels/tile_copy.cuh"
#include "gpu/plan/staging.hpp"

namespace transom::emulator {

using portable::Uint64;

void run(gpu::TilePlan const& plan, int warp_size, std::uint64_t seed) {
  portable::Tile const tile = gpu::with_staging(plan.tile, warp_size);
  auto const kernel = tile.index_bits == 32 ? kernels::tile_copy<unsigned> : kernels::tile_copy<Uint64>;
  launch({plan.blocks, static_cast<unsigned>(tile.threads), static_cast<unsigned>(tile.shared_bytes)}, seed,
         [&](char* shared) { kernel(tile, plan.arguments, shared); });
}

void run(gpu::DirectPlan const& plan, int /*warp_size*/, std::uint64_t seed) {
  constexpr int axes = portable::max_direct_rank;
  auto const kernel =
      plan.direct.index_bits == 32 ? kernels::direct_copy<unsigned, axes> : kernels::direct_copy<Uint64, axes>;
  launch({plan.blocks, static_cast<unsigned>(plan.direct.threads), 0}, seed,
         [&](char* /*shared*/) { kernel(plan.direct, plan.arguments); });
}

}  // namespace transom::emulator
