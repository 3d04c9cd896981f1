#include "gpu/plan/kernel_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <span>

#include "gpu/plan/lanes.hpp"

namespace transom::gpu {
namespace {

using namespace portable;

std::string_view index_type(int bits) { return bits == 32 ? "unsigned" : "Uint64"; }

std::string list(int const* values, int count) {
  return fmt::format("{{{}}}", fmt::join(values, values + count, ", "));
}

std::string edges_source(Tile const& tile) {
  std::string text;
  for (Edge const& edge : std::span(tile.edges, tile.rank)) {
    text += fmt::format("\n      {{.extent = {}, .halo = {}, .cut = {}}},", edge.extent, edge.halo, edge.cut);
  }
  return text;
}

std::string walks_source(Tile const& tile) {
  constexpr std::array access_names{"words", "aligned", "shifted"};
  std::string text;
  for (Walk const& walk : std::span(tile.walks, tile.operand_count)) {
    text += fmt::format(
        "\n      {{.access = Access::{}, .run_rank = {}, .order = {}, .parts = {}, .inner_words = {},"
        "\n       .run_bytes = {}, .step_bytes = {}, .halo_bytes = {}, .rows = {}, .access_bytes = {}, "
        ".accesses = {},"
        "\n       .lanes = {{.along = {}, .down = {}, .passes_along = {}, .passes_down = {}, .steady = "
        "{}}}}},",
        access_names[static_cast<int>(walk.access)], walk.run_rank, list(walk.order, tile.rank),
        list(walk.parts, max_cuts), list(walk.inner_words, walk.run_rank), walk.run_bytes, walk.step_bytes,
        walk.halo_bytes, walk.rows, walk.access_bytes, walk.accesses, walk.lanes.along, walk.lanes.down,
        walk.lanes.passes_along, walk.lanes.passes_down, walk.lanes.steady);
  }
  return text;
}

std::string staging_source(Tile const& tile) {
  std::string text = "{},";
  for (Staging const& staging : std::span(tile.staging, tile.operand_count).subspan(1)) {
    text += fmt::format(
        "\n      {{.stride = {}, .skew_edge = {}, .skew_shift = {}, .skew_bytes = {}, .piece_bytes = {}, "
        ".pass_bytes = {}, .store_bytes = {}, .offset = {}}},",
        list(staging.stride, tile.rank), staging.skew_edge, staging.skew_shift, staging.skew_bytes,
        staging.piece_bytes, staging.pass_bytes, staging.store_bytes, staging.offset);
  }
  return text;
}

}  // namespace

std::string kernel_source(Tile const& tile, arch::GpuLimits const& gpu) {
  return fmt::format(R"(#include "gpu/kernels/tile_copy.cuh"
using namespace transom::kernels;

__device__ constexpr Tile tile{{
    .word = {0}, .threads = {1}, .index_bits = {2}, .grid_rank = {3}, .window = {4}, .elastic = {5},
    .shared_bytes = {6}, .rank = {7},
    .edges = {{{8}}},
    .operand_count = {9},
    .walks = {{{10}}},
    .staging = {{{11}}}}};

TRANSOM_KERNEL(tile.threads, {13}, TileArguments) {{
  TRANSOM_SHARED(shared, tile.shared_bytes);
  tile_copy<tile, {12}>(arguments, shared);
}}
)",
                     tile.word, tile.threads, tile.index_bits, tile.grid_rank, tile.window, tile.elastic,
                     tile.shared_bytes, tile.rank, edges_source(tile), tile.operand_count, walks_source(tile),
                     staging_source(tile), index_type(tile.index_bits), resident_blocks(tile, gpu));
}

std::string kernel_source(Direct const& direct) {
  return fmt::format(R"(#include "gpu/kernels/direct_copy.cuh"
using namespace transom::kernels;

TRANSOM_KERNEL({1}, 2, DirectArguments<{3}>) {{
  constexpr Direct direct{{.word = {0}, .threads = {1}, .index_bits = {2}, .rank = {3}, .words_per_thread = {4}}};
  direct_copy<{5}>(direct, arguments);
}}
)",
                     direct.word, direct.threads, direct.index_bits, direct.rank, direct.words_per_thread,
                     index_type(direct.index_bits));
}

}  // namespace transom::gpu
