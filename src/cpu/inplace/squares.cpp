#include "cpu/inplace/squares.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "cpu/threads/thread_pool.hpp"
#include "cpu/tile/gather.hpp"
#include "cpu/tile/tuning.hpp"
#include "cpu/tile/workspace.hpp"
#include "math/arithmetic.hpp"

namespace transom::cpu {
namespace {

using IndexPair = math::CirclePair<std::int64_t>;

/// An element this long is swapped as it is.
constexpr std::int64_t long_element_bytes = 256;

Tuning tuning_for(Squares const& squares) {
  return tune_here(squares.count * squares.side * squares.side * squares.element_bytes);
}

/// Two stretches of memory that change places.
struct RunPair {
  std::byte* one = nullptr;
  std::byte* other = nullptr;
  std::int64_t bytes = 0;
};

/// The processor's own prefetcher would only find each run when it is half over.
void swap_runs(RunPair runs, RunPair next) {
  std::array<std::byte, line_bytes> held;
  std::int64_t done = 0;
  for (; done + line_bytes <= runs.bytes; done += line_bytes) {
    if (done < next.bytes) {
      __builtin_prefetch(next.one + done, 1, 2);
      __builtin_prefetch(next.other + done, 1, 2);
    }
    std::memcpy(held.data(), runs.one + done, line_bytes);
    std::memcpy(runs.one + done, runs.other + done, line_bytes);
    std::memcpy(runs.other + done, held.data(), line_bytes);
  }
  std::size_t const rest = runs.bytes - done;
  std::memcpy(held.data(), runs.one + done, rest);
  std::memcpy(runs.one + done, runs.other + done, rest);
  std::memcpy(runs.other + done, held.data(), rest);
}

void swap_elements(Squares const& squares) {
  constexpr std::int64_t part_bytes = 4096;
  std::int64_t const parts = divide_up(squares.element_bytes, part_bytes);
  std::int64_t const distances = squares.side / 2;
  auto const runs_at = [&](std::int64_t number) -> RunPair {
    auto const [begin, end] = part_of(squares.element_bytes, number % parts, parts);
    number /= parts;
    std::byte* const matrix =
        squares.data + number / distances % squares.count * squares.stack_stride + begin;
    IndexPair const pair(squares.side, number / distances / squares.count, 1 + number % distances);
    return {matrix + pair.first * squares.row_stride + pair.second * squares.column_stride,
            matrix + pair.second * squares.row_stride + pair.first * squares.column_stride,
            pair.is_repeat ? 0 : end - begin};
  };
  Tuning const tuning = tuning_for(squares);
  parallel_for(tuning.tasks, tuning.threads, [&](std::int64_t task) {
    auto const [begin, end] = part_of(parts * distances * squares.count * squares.side, task, tuning.tasks);
    RunPair next = begin < end ? runs_at(begin) : RunPair();
    for (std::int64_t number = begin; number < end; ++number) {
      RunPair const runs = std::exchange(next, number + 1 < end ? runs_at(number + 1) : RunPair());
      swap_runs(runs, next);
    }
  });
}

struct SquaresPlan {
  explicit SquaresPlan(Squares const& given) : squares(given) {
    std::int64_t const size = squares.element_bytes;
    constexpr std::int64_t tile_bytes = 16 << 10;  // The fastest on Zen 4.
    while (side * side * size * 4 <= tile_bytes) side *= 2;
    side = std::min(side, squares.side);
    tiles = divide_up(squares.side, side);
    pitch = round_up(side * size, 2 * line_bytes) + line_bytes;
    for (int const short_rows : {0, 1}) {
      for (int const short_columns : {0, 1}) {
        Dims const box{extent(short_rows * (tiles - 1)), extent(short_columns * (tiles - 1))};
        gathers[short_rows][short_columns] =
            plan_gather(box, {nullptr, size, {squares.row_stride, size}}, {size, pitch}, vector_bytes());
      }
    }
  }

  [[nodiscard]] std::int64_t extent(std::int64_t tile) const {
    return std::min(side, squares.side - tile * side);
  }

  Squares squares;
  std::int64_t side = 1;
  std::int64_t tiles;
  std::int64_t pitch;  ///< Of a tile in the cache. An odd number of lines spreads a column over all its sets.
  /// By whether the tile is in the last row of tiles, and in the last column.
  std::array<std::array<GatherPlan, 2>, 2> gathers;
};

/// Gathers a tile and its image into the cache, and writes each over the other while it fetches the next two.
/// To fetch during the gathers instead is a tenth slower.
class alignas(2 * line_bytes) TileSwapper {
 public:
  static std::int64_t scratch_bytes(SquaresPlan const& plan) { return 2 * plan.side * plan.pitch; }

  TileSwapper(SquaresPlan const& plan, Arena arena, std::byte* data) : plan_(plan), data_(data) {
    for (auto& stage : stages_) stage = arena.take(plan.side * plan.pitch);
  }

  void run(IndexRange numbers) {
    for (std::int64_t number = numbers.begin; number < numbers.end; ++number) {
      auto const tiles = tiles_at(number);
      if (!tiles) continue;
      auto const next = number + 1 < numbers.end ? tiles_at(number + 1) : std::nullopt;
      int const count = (*tiles)[0].corner == (*tiles)[1].corner ? 1 : 2;
      for (int at = 0; at < count; ++at) gather(*(*tiles)[at].gather, stages_[at], (*tiles)[at].corner);
      for (int at = 0; at < count; ++at)
        write((*tiles)[count - 1 - at], stages_[at], next ? (*next)[at] : Tile());
    }
  }

 private:
  struct Tile {
    std::byte* corner = nullptr;
    std::int64_t rows = 0;
    std::int64_t row_bytes = 0;
    GatherPlan const* gather = nullptr;
  };

  [[nodiscard]] std::optional<std::array<Tile, 2>> tiles_at(std::int64_t number) const {
    Squares const& squares = plan_.squares;
    std::int64_t const distances = plan_.tiles / 2 + 1;
    IndexPair const pair(plan_.tiles, number / distances % plan_.tiles, number % distances);
    if (pair.is_repeat) return std::nullopt;
    std::byte* const matrix = data_ + number / distances / plan_.tiles * squares.stack_stride;
    auto const tile = [&](std::int64_t row, std::int64_t column) {
      return Tile{matrix + plan_.side * (row * squares.row_stride + column * squares.element_bytes),
                  plan_.extent(row), plan_.extent(column) * squares.element_bytes,
                  &plan_.gathers[row == plan_.tiles - 1 ? 1 : 0][column == plan_.tiles - 1 ? 1 : 0]};
    };
    return {{tile(pair.first, pair.second), tile(pair.second, pair.first)}};
  }

  void write(Tile const& tile, std::byte const* stage, Tile const& ahead) const {
    std::int64_t const stride = plan_.squares.row_stride;
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      if (row < ahead.rows) {
        std::byte const* const wanted = ahead.corner + row * stride;
        for (std::int64_t byte = 0; byte < ahead.row_bytes; byte += line_bytes)
          __builtin_prefetch(wanted + byte, 1, 2);
        __builtin_prefetch(wanted + ahead.row_bytes - 1, 1, 2);
      }
      std::memcpy(tile.corner + row * stride, stage + row * plan_.pitch, tile.row_bytes);
    }
  }

  SquaresPlan const& plan_;
  std::byte* data_;
  std::array<std::byte*, 2> stages_{};
};

}  // namespace

bool transposes_well(Squares const& squares) {
  return squares.side * squares.side * squares.element_bytes >= 1024;
}

expr::InPlaceTuning in_place_tuning(std::int64_t array_bytes) {
  return {.scratch_bytes = expr::usual_scratch_bytes(array_bytes),
          .cached_bytes = 4 << 20,
          .step_bytes = 256 << 10,
          .transposes_well = transposes_well};
}

Task plan_squares(Squares const& squares) {
  if (!squares.has_dense_rows() || squares.element_bytes >= long_element_bytes) {
    return [squares](Bindings const& bind, ScratchSource const& /*scratch*/) {
      Squares bound = squares;
      bound.data = bind(squares.data);
      swap_elements(bound);
    };
  }
  return [plan = SquaresPlan(squares), tuning = tuning_for(squares)](Bindings const& bind,
                                                                     ScratchSource const& /*scratch*/) {
    Workers<TileSwapper> workers(plan, tuning.threads, bind(plan.squares.data));
    std::int64_t const pairs = plan.squares.count * plan.tiles * (plan.tiles / 2 + 1);
    parallel_for(tuning.tasks, tuning.threads,
                 [&](std::int64_t task, int slot) { workers[slot].run(part_of(pairs, task, tuning.tasks)); });
  };
}

}  // namespace transom::cpu
