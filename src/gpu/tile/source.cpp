#include "gpu/tile/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "gpu/tile/lanes.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

std::string fields(std::initializer_list<std::string> parts) {
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

#define TRANSOM_FIELD(of, name) fmt::format("." #name " = {}", (of).name)
#define TRANSOM_LIST(of, name, count) \
  fmt::format("." #name " = {{{}}}", fmt::join(std::span((of).name, count), ", "))

std::string describe(Tile const& /*tile*/, Edge const& edge) {
  return fields({TRANSOM_FIELD(edge, extent), TRANSOM_FIELD(edge, halo), TRANSOM_FIELD(edge, cut)});
}

std::string describe(Tile const& tile, Walk const& walk) {
  constexpr std::array access_names{"words", "aligned", "shifted"};
  constexpr std::array feed_names{"staged", "consecutive", "repeated", "scattered"};
  Lanes const& lanes = walk.lanes;
  return fields(
      {TRANSOM_FIELD(walk, word), fmt::format(".feed = Feed::{}", feed_names[static_cast<int>(walk.feed)]),
       fmt::format(".access = Access::{}", access_names[static_cast<int>(walk.access)]),
       TRANSOM_FIELD(walk, run_rank), TRANSOM_LIST(walk, order, tile.rank),
       TRANSOM_LIST(walk, parts, max_cuts), TRANSOM_LIST(walk, inner_words, walk.run_rank),
       TRANSOM_FIELD(walk, run_bytes), TRANSOM_FIELD(walk, step_bytes), TRANSOM_FIELD(walk, halo_bytes),
       TRANSOM_FIELD(walk, rows), TRANSOM_FIELD(walk, access_bytes), TRANSOM_FIELD(walk, accesses),
       ".lanes = " + fields({TRANSOM_FIELD(lanes, along), TRANSOM_FIELD(lanes, down),
                             TRANSOM_FIELD(lanes, passes_along), TRANSOM_FIELD(lanes, passes_down),
                             TRANSOM_FIELD(lanes, steady), TRANSOM_FIELD(lanes, spread),
                             TRANSOM_FIELD(lanes, stacked)}),
       TRANSOM_FIELD(walk, idle_passes)});
}

std::string describe(Tile const& tile, Staging const& staging) {
  return fields({TRANSOM_LIST(staging, stride, tile.rank), TRANSOM_FIELD(staging, padded_edge),
                 TRANSOM_FIELD(staging, padding_shift), TRANSOM_FIELD(staging, padding_bytes),
                 TRANSOM_FIELD(staging, piece_bytes), TRANSOM_FIELD(staging, pass_bytes),
                 TRANSOM_FIELD(staging, store_bytes), TRANSOM_FIELD(staging, offset)});
}

std::string describe(Tile const& /*tile*/, Exchange const& exchange) {
  return fields({TRANSOM_FIELD(exchange, stage), TRANSOM_FIELD(exchange, spans),
                 TRANSOM_FIELD(exchange, kept_threads), TRANSOM_FIELD(exchange, kept_words),
                 TRANSOM_FIELD(exchange, shuffled), TRANSOM_FIELD(exchange, count),
                 TRANSOM_FIELD(exchange, owners), TRANSOM_FIELD(exchange, parts),
                 TRANSOM_FIELD(exchange, pitch), TRANSOM_FIELD(exchange, first_thread),
                 TRANSOM_FIELD(exchange, overhangs), TRANSOM_FIELD(exchange, crosses),
                 TRANSOM_FIELD(exchange, is_private), TRANSOM_FIELD(exchange, operands)});
}

std::string describe(Tile const& /*tile*/, Place const& place) {
  return fields({TRANSOM_FIELD(place, exchange), TRANSOM_FIELD(place, bytes), TRANSOM_FIELD(place, offset)});
}

template <class Item>
std::string one_a_line(char const* name, Tile const& tile, Item const* items, int count) {
  std::string text = fmt::format("\n  .{} = {{", name);
  for (Item const& item : std::span(items, count)) text += fmt::format("\n    {},", describe(tile, item));
  return text + "}";
}

std::string describe(Tile const& tile, Chain const& chain) {
  if (chain.stages == 0) return "{}";
  return fields(
      {TRANSOM_FIELD(chain, stages), TRANSOM_FIELD(chain, exchange_count), TRANSOM_FIELD(chain, total_count),
       TRANSOM_FIELD(chain, broadcast_count), TRANSOM_FIELD(chain, cluster), TRANSOM_FIELD(chain, sweeps),
       TRANSOM_FIELD(chain, dead_passes), TRANSOM_FIELD(chain, cut_passes), TRANSOM_FIELD(chain, kept_count),
       TRANSOM_LIST(chain, kept_stage, chain.kept_count), TRANSOM_FIELD(chain, kept_registers),
       TRANSOM_FIELD(chain, span_wide), TRANSOM_FIELD(chain, shared_bytes),
       one_a_line("exchanges", tile, chain.exchanges, chain.exchange_count),
       one_a_line("totals", tile, chain.totals, chain.total_count),
       one_a_line("broadcasts", tile, chain.broadcasts, chain.broadcast_count)});
}

}  // namespace

std::string tile_source(Tile const& tile) {
  ReduceMasks const& reduction = tile.reduction;
  return fields(
      {TRANSOM_FIELD(tile, threads), TRANSOM_FIELD(tile, warp_size), TRANSOM_FIELD(tile, index_bits),
       TRANSOM_FIELD(tile, grid_rank), TRANSOM_FIELD(tile, mirror), TRANSOM_FIELD(tile, window),
       TRANSOM_FIELD(tile, elastic), TRANSOM_FIELD(tile, shared_bytes), TRANSOM_FIELD(tile, rank),
       one_a_line("edges", tile, tile.edges, tile.rank), TRANSOM_FIELD(tile, operand_count),
       TRANSOM_FIELD(tile, stores), one_a_line("walks", tile, tile.walks, tile.operand_count),
       one_a_line("staging", tile, tile.staging, tile.operand_count),
       "\n  .reduction = " +
           fields({TRANSOM_FIELD(reduction, totals), TRANSOM_LIST(reduction, accumulator_bytes, max_totals),
                   TRANSOM_LIST(reduction, output_bytes, reduction.totals),
                   TRANSOM_FIELD(reduction, kept_threads), TRANSOM_FIELD(reduction, kept_words),
                   TRANSOM_FIELD(reduction, rounding), TRANSOM_FIELD(reduction, ragged),
                   TRANSOM_FIELD(reduction, aligned_to), TRANSOM_FIELD(reduction, packed_rows),
                   TRANSOM_FIELD(reduction, prefetched)}),
       "\n  .chain = " + describe(tile, tile.chain)});
}

#undef TRANSOM_FIELD
#undef TRANSOM_LIST

std::vector<void const*> address_fields(Tile const& tile, TileArguments<> const& arguments) {
  std::vector<void const*> found;
  for (TileOperand const& operand : std::span(arguments.operands, tile.operand_count))
    found.push_back(&operand.base);
  return found;
}

}  // namespace transom::gpu
