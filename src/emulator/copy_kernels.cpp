#include "emulator/copy_kernels.hpp"

#include <mutex>

#include "emulator/platform.hpp"

#include "gpu/kernels/direct_copy.cuh"
#include "gpu/kernels/tile_copy.cuh"
#include "gpu/plan/staging.hpp"

namespace transom::emulator {

namespace {

using portable::Uint64;

// The kernels take their tile as a template argument, which can refer to a variable but not a thread's own.
portable::Tile tile;
std::mutex tile_mutex;

}  // namespace

void run(gpu::TilePlan const& plan, int warp_size, std::uint64_t seed) {
  std::scoped_lock const lock(tile_mutex);
  tile = gpu::with_staging(plan.tile, warp_size);
  auto const kernel =
      tile.index_bits == 32 ? kernels::tile_copy<tile, unsigned> : kernels::tile_copy<tile, Uint64>;
  launch({plan.blocks, static_cast<unsigned>(tile.threads), static_cast<unsigned>(tile.shared_bytes)}, seed,
         [&](char* shared) { kernel(plan.arguments, shared); });
}

void run(gpu::DirectPlan const& plan, int /*warp_size*/, std::uint64_t seed) {
  constexpr int axes = portable::max_direct_rank;
  auto const kernel = plan.direct.index_bits == 32 ? kernels::direct_copy<unsigned, axes>
                                                   : kernels::direct_copy<Uint64, axes>;
  launch({plan.blocks, static_cast<unsigned>(plan.direct.threads), 0}, seed,
         [&](char* /*shared*/) { kernel(plan.direct, plan.arguments); });
}

}  // namespace transom::emulator
