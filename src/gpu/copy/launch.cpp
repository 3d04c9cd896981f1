// The few lines that are compiled for each kernel of a copy, and their arguments.
#include <fmt/core.h>

#include "gpu/copy/plan.hpp"
#include "gpu/tile/lanes.hpp"
#include "gpu/tile/source.hpp"
#include "gpu/tile/staging.hpp"

namespace transom::gpu {

std::string kernel_source(kernels::Tile const& tile, arch::GpuLimits const& gpu) {
  return fmt::format(R"(#include "gpu/copy/tile_copy.cuh"
using namespace transom::kernels;

__device__ constexpr Tile tile{};

TRANSOM_KERNEL(transom_tile_copy_b{}, tile.threads, {}, TileArguments<2>) {{
  TRANSOM_SHARED(shared, tile.shared_bytes);
  tile_copy<tile, {}>(arguments, shared);
}}
)",
                     tile_source(tile), 8 * tile.walks[kernels::output].word, resident_blocks(tile, gpu),
                     index_type(tile.index_bits));
}

std::string kernel_source(kernels::Direct const& direct, int pieces) {
  auto const [word, threads, index_bits, rank, words_per_thread] = direct;
  return fmt::format(
      R"(#include "gpu/copy/direct_copy.cuh"
using namespace transom::kernels;

TRANSOM_KERNEL(transom_{7}_b{5}, {1}, 2, {8}) {{
  constexpr Direct direct{{.word = {0}, .threads = {1}, .index_bits = {2}, .rank = {3}, .words_per_thread = {4}}};
  {7}<{6}>(direct, arguments{9});
}}
)",
      word, threads, index_bits, rank, words_per_thread, 8 * word, index_type(index_bits),
      pieces == 1 ? "direct_copy" : "direct_pieces",
      pieces == 1 ? fmt::format("DirectArguments<{}>", rank) : fmt::format("PiecesArguments<{}>", pieces),
      pieces == 1 ? ", block_index()" : "");
}

KernelCall kernel_call(TilePlan const& plan, arch::GpuLimits const& gpu) {
  std::string key;
  append_bytes(key, plan.tile);
  return {"tile_copy",
          key,
          [tile = plan.tile, gpu] { return kernel_source(with_staging(tile), gpu); },
          {plan.blocks, plan.threads()},
          {plan.arguments, address_fields(plan.tile, plan.arguments),
           sizeof plan.arguments - unused_argument_bytes(plan.tile)}};
}

KernelCall kernel_call(DirectPlan const& plan, arch::GpuLimits const& /*gpu*/) {
  std::size_t const unused = (kernels::max_direct_rank - plan.direct.rank) * sizeof(kernels::DirectAxis);
  return call_of("direct_copy", kernel_source(plan.direct), {plan.blocks, plan.threads()},
                 {plan.arguments, {&plan.arguments.out, &plan.arguments.in}, sizeof plan.arguments - unused});
}

KernelCall kernel_call(PiecesPlan const& plan, arch::GpuLimits const& /*gpu*/) {
  std::vector<void const*> addresses;
  for (auto const& piece : std::span(plan.arguments.pieces, plan.count))
    addresses.insert(addresses.end(), {&piece.out, &piece.in});
  std::size_t const unused = (kernels::max_pieces - plan.count) * sizeof plan.arguments.pieces[0];
  return call_of("direct_pieces", kernel_source(plan.direct, plan.count),
                 {plan.blocks, static_cast<unsigned>(plan.direct.threads)},
                 {plan.arguments, addresses, sizeof plan.arguments - unused});
}

}  // namespace transom::gpu
