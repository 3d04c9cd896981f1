// Brings a tile of each input to a program, strip by strip. The gathers come first, one after another, and
// then the rows. Each input is prefetched while it is being read, so that memory is never left idle.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/loop_nest.hpp"
#include "cpu/map/evaluator.hpp"
#include "cpu/map/program.hpp"
#include "cpu/map/read_plan.hpp"
#include "cpu/map/strips.hpp"
#include "cpu/tile/tile_prefetcher.hpp"
#include "cpu/tile/tiling.hpp"
#include "cpu/tile/workspace.hpp"

namespace transom::cpu {

/// What the threads' readers share.
struct Reading {
  LoopNest const& nest;
  Dims const& box;
  ReadPlan const& plan;
  LoopProgram const& program;
  std::span<expr::Value const> scalars = {};
};

/// One for each thread.
class TileReader {
 public:
  static std::int64_t scratch_bytes(Reading const& reading);

  /// `row_strides` give each `Strip` its `row`.
  TileReader(Reading const& reading, Dims const& row_strides, Arena& arena);

  /// Leaves it to the visitor to prefetch one input whose elements have this size, if there is one.
  void leave_prefetching(std::int64_t element_size) { ahead_.leave(element_size); }

  /// Calls `visit(strip, evaluator)` for all of the tile but what it repeats, with the evaluator's inputs
  /// set to the strip. It ends early if that returns true, which needs `upcoming` to be empty.
  template <class Visit>
  void read(Tile const& tile, std::optional<Tile> const& upcoming, Visit const& visit) {
    for (load(tile, upcoming); !walk_.done(); walk_.next()) {
      std::byte const* const ahead = ahead_.advance();
      for (std::size_t index = 0; index < inputs_; ++index) evaluator_.set_input(index, strip_of(index));
      Strip const strip{walk_.offset(inputs_), walk_.start(), walk_.count(), walk_.stack(), ahead};
      if constexpr (std::is_void_v<decltype(visit(strip, evaluator_))>) {
        visit(strip, evaluator_);
      } else if (visit(strip, evaluator_)) {
        return;
      }
    }
  }

 private:
  struct Source {
    Access access;
    std::int64_t element_size;
    std::byte const* corner;            ///< Of the tile, where its rows are read.
    std::byte* buffer;                  ///< A stage, or a strip to fill.
    std::byte const* loaded = nullptr;  ///< What the buffer was last made from.
    Fill fill;
    std::optional<TilePrefetcher> prefetcher;  ///< If it is gathered.
  };

  std::byte const* strip_of(std::size_t index) {
    Source& source = sources_[index];
    std::byte const* const row = source.corner + walk_.offset(index);
    if (source.access != Access::repeated) return row + walk_.start() * source.element_size;
    if (std::exchange(source.loaded, row) != row) source.fill(source.buffer, row, plan_.rows.strip);
    return source.buffer;
  }

  void load(Tile const& tile, std::optional<Tile> const& upcoming);

  LoopNest const& nest_;
  ReadPlan const& plan_;
  std::size_t inputs_;
  Evaluator evaluator_;
  std::array<Source, max_inputs> sources_;
  StripWalk walk_;  ///< It tracks the inputs, and then the row strides.
  StripPrefetcher ahead_;
};

/// The longest strip with which the program's registers stay in the first-level cache.
std::int64_t longest_strip(LoopProgram const& program);

}  // namespace transom::cpu
