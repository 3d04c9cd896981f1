#include "gpu/tile/staging.hpp"
#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <random>
#include <vector>
#include "gpu/tile/tile_map.cuh"
#include "transom/hardware.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;

/// A layout depends on the GPU only through its warp size, so one GPU of each size stands for the rest.
hardware::Architecture const& banks_for(int warp_size) {
  static hardware::Architecture const narrow = hardware::architecture("sm_90");
  static hardware::Architecture const wide = hardware::architecture("gfx90a");
  return warp_size == wide.warp_size ? wide : narrow;
}

/// One warp of one operand's walk, in one array.
class SampledWarp {
 public:
  SampledWarp(Tile const& tile, int operand, std::minstd_rand& random)
      : tile_(tile), operand_(operand), first_word_(random()), row_stride_(random()) {
    Lanes const& lanes = tile.walks[operand].lanes;
    first_thread_ = random() % std::max(1, lanes.along * lanes.down / tile.warp_size) * tile.warp_size;
  }

  /// How far a row's run starts from a multiple of `alignment`.
  [[nodiscard]] unsigned shift(unsigned row, unsigned alignment) const {
    if (tile_.walks[operand_].access != Access::shifted) return 0;
    return (first_word_ + row * row_stride_) * tile_.walks[operand_].word % alignment;
  }

  /// `address(slot)` is where a lane goes, or negative if it stays idle.
  template <class Address>
  [[nodiscard]] int cycles(int bytes, Address const& address) const {
    // Inputs are stored to shared memory, and the output is loaded from it.
    hardware::Request request{.bytes = bytes, .is_store = operand_ != output};
    for (int lane = 0; lane < tile_.warp_size; ++lane) {
      int const wanted = address(slot_of(tile_, operand_, first_thread_ + lane, 0, 0));
      if (wanted < 0) continue;
      request.active |= std::uint64_t{1} << lane;
      request.addresses[lane] = wanted;
    }
    return hardware::shared_cost(banks_for(tile_.warp_size), request).wavefronts;
  }

 private:
  Tile const& tile_;
  int operand_;
  unsigned first_word_;
  unsigned row_stride_;
  unsigned first_thread_ = 0;
};

int staging_cycles(Tile const& tile, int operand, std::minstd_rand& random) {
  Walk const& walk = tile.walks[operand];
  Staging const& staging = tile.staging[operand];
  SampledWarp const warp(tile, operand, random);
  int const stores = walk.access_bytes / staging.store_bytes;
  unsigned const step = random() % stores * staging.store_bytes;
  return stores * warp.cycles(staging.store_bytes, [&](Slot slot) {
    auto const byte = static_cast<int>(slot.access * walk.access_bytes -
                                       warp.shift(slot.row, max_vector_bytes) / 4 * 4 + step);
    if (byte < 0 || byte >= walk.run_bytes) return -1;
    return staged_input_row(tile, operand, slot).varying + byte + gaps_in_run(staging, byte);
  });
}

int gathering_cycles(Tile const& tile, int operand, std::minstd_rand& random) {
  Staging const& staging = tile.staging[operand];
  SampledWarp const warp(tile, output, random);
  int const words = vector_words(tile);
  unsigned const capacity = tile.edges[tile.walks[output].order[0]].extent;
  FastDivmod const elastic_extent = FastDivmod::by(capacity - random() % (capacity / 2));
  auto const step = static_cast<int>(random() % words);
  return words * warp.cycles(tile.walks[operand].word, [&](Slot slot) {
    unsigned const word =
        position_of(tile, slot.access) + warp.shift(slot.row, sector_bytes) / tile.walks[output].word;
    auto const row = static_cast<int>(staged_row(tile, output, staging, slot.row));
    SharedOffset const place =
        staged_output_word(tile, staging, row, run_position(tile, elastic_extent, word), step);
    return place.varying + place.fixed;
  });
}

}  // namespace

BankCycles bank_cycles(Tile const& tile, int operand, int samples) {
  std::minstd_rand random(1);
  BankCycles squares{0, 0};
  for (int sample = 0; sample < samples; ++sample) {
    squares.staging += std::pow(staging_cycles(tile, operand, random), 2);
    squares.gathering += std::pow(gathering_cycles(tile, operand, random), 2);
  }
  return {std::sqrt(squares.staging / samples), std::sqrt(squares.gathering / samples)};
}

namespace {

using namespace kernels;

struct Padding {
  int row_bytes = 0;
  int padded_edge = none;
  int padding_period = 1;
  int padding_bytes = 0;
};

struct Layout {
  Staging staging;
  int bytes;
};

/// The narrowest store that an input is staged with. Every gap is a multiple of it.
int unit_bytes(Tile const& tile, int operand) {
  Walk const& walk = tile.walks[operand];
  return walk.access == Access::words ? walk.word : std::max(walk.word, 4);
}

/// Padding may add an eighth.
int byte_budget(Tile const& tile, int operand) {
  int const dense =
      tile.walks[operand].rows * round_up(tile.walks[operand].run_bytes, unit_bytes(tile, operand));
  return round_up(dense + dense / 8, max_vector_bytes);
}

/// The run keeps the input's order. Rows take the output's, so that a warp gathers at a steady stride.
std::optional<Layout> lay_out(Tile const& tile, int operand, Padding const& padding) {
  Walk const& walk = tile.walks[operand];
  int const unit = unit_bytes(tile, operand);
  Staging staging{};
  staging.padded_edge = padding.padded_edge;
  staging.padding_shift = std::countr_zero<unsigned>(padding.padding_period);
  staging.padding_bytes = padding.padding_bytes;
  int bytes = walk.word;
  auto const place = [&](int edge) {
    int const extent = staged_extent(tile.edges[edge]);
    staging.stride[edge] = bytes;
    bytes = bytes * extent +
            (edge == padding.padded_edge ? (extent - 1) / padding.padding_period * padding.padding_bytes : 0);
  };

  unsigned boundaries = tile.walks[operand].access_bytes | padding.padding_bytes;  // No store may cross one.
  for (int at = 0; at < walk.run_rank; ++at) {
    if (walk.order[at] == padding.padded_edge) {
      if (at != walk.run_rank - 1) return std::nullopt;
      staging.piece_bytes = bytes * padding.padding_period;
      boundaries |= staging.piece_bytes;
    }
    place(walk.order[at]);
  }
  bytes = round_up(bytes, unit) + padding.row_bytes;
  boundaries |= bytes;
  for (int at = 0; at < tile.rank; ++at) {
    if (int const edge = tile.walks[output].order[at]; staging.stride[edge] == 0) place(edge);
  }

  if (tile.rank - walk.run_rank == 1 &&
      (walk.order[walk.run_rank] != padding.padded_edge || walk.lanes.down % padding.padding_period == 0)) {
    staging.pass_bytes = static_cast<int>(staged_row(tile, operand, staging, walk.lanes.down));
  }

  int const widest = 1 << std::countr_zero(boundaries);
  if (widest < unit || bytes > byte_budget(tile, operand)) return std::nullopt;
  staging.store_bytes = walk.access == Access::shifted ? unit : widest;
  return Layout{staging, bytes};
}

std::vector<Padding> paddings(Tile const& tile, int operand) {
  std::vector<Padding> all;
  int const word = tile.walks[operand].word;
  int const words = std::max(max_vector_bytes / word, vector_words(tile));
  for (int const row_bytes : {0, 4, 8, 16}) {
    all.push_back({.row_bytes = row_bytes});
    // The lanes of a warp only spread over the output's first few edges.
    for (int at = 0, lanes = 1; at < std::min(tile.rank, 6) && lanes < tile.warp_size * words; ++at) {
      int const edge = tile.walks[output].order[at];
      for (int period = 1; period < staged_extent(tile.edges[edge]) && period * lanes <= 8 * words;
           period *= 2) {
        if (period * lanes * 8 < words) continue;
        for (int const bytes : {4, 8, 16}) {
          if (bytes >= word) all.push_back({row_bytes, edge, period, bytes});
        }
      }
      lanes *= tile.edges[edge].extent;
    }
  }
  return all;
}

/// What padding costs in instructions for each vector gathered, in the currency of bank cycles.
double padding_cost(Tile const& tile, Staging const& staging) {
  Walk const& walk = tile.walks[output];
  if (staging.padded_edge == none || staging.padding_shift == 0) return 0;
  if (tile.reduction.packed_rows != 0 && staging.padded_edge == walk.order[0])
    return 2.0 * vector_words(tile);
  if (walk.access != Access::shifted) return 0.5;
  return (walk.lanes.steady != 0 ? 0.2 : 1.5) * std::min(padding_period(staging), vector_words(tile));
}

/// Bank cycles for each vector; and between equals, fewer stores and less memory.
double layout_cost(Tile& tile, int operand, Layout const& layout, int samples) {
  tile.staging[operand] = layout.staging;
  BankCycles const cycles = bank_cycles(tile, operand, samples);
  return cycles.staging * max_vector_bytes / tile.walks[operand].access_bytes +
         cycles.gathering * max_vector_bytes / (vector_words(tile) * tile.walks[operand].word) +
         padding_cost(tile, layout.staging) + 2.0 / layout.staging.store_bytes +
         8.0 * layout.bytes / byte_budget(tile, operand);
}

/// A few samples weed out most paddings, and many decide among the rest, so that none wins by luck.
Layout best_layout(Tile tile, int operand) {
  constexpr std::size_t finalists = 10;
  std::vector<std::pair<double, Layout>> ranked;
  for (Padding const& padding : paddings(tile, operand)) {
    if (std::optional<Layout> const layout = lay_out(tile, operand, padding)) ranked.emplace_back(0, *layout);
  }
  for (int const samples : {3, 32}) {
    for (auto& [cost, layout] : ranked) cost = layout_cost(tile, operand, layout, samples);
    std::ranges::stable_sort(ranked, {}, &std::pair<double, Layout>::first);
    ranked.resize(std::min(ranked.size(), finalists));
  }
  return ranked.front().second;
}

}  // namespace

int max_shared_bytes(Tile const& tile) {
  int bytes = 0;
  for (int operand = 1; operand < tile.operand_count; ++operand) {
    if (is_staged(tile, operand)) bytes += byte_budget(tile, operand);
  }
  return bytes;
}

Tile with_staging(Tile tile) {
  int bytes = 0;
  for (int operand = 1; operand < tile.operand_count; ++operand) {
    if (!is_staged(tile, operand)) continue;
    Layout const best = best_layout(tile, operand);
    tile.staging[operand] = best.staging;
    tile.staging[operand].offset = bytes;
    bytes += round_up(best.bytes, max_vector_bytes);
  }
  tile.shared_bytes = std::max(tile.shared_bytes, bytes) + tile.chain.shared_bytes;
  return tile;
}

}  // namespace transom::gpu
