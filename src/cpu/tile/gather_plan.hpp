// A gather brings one tile of an operand into the output's order. Since all tiles have one shape, its index
// arithmetic is done here, once, and the kernels only follow tables of byte offsets. None of them reads
// outside the span of the tile's own elements, or writes a byte that is not one of them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "core/loop_nest.hpp"
#include "cpu/tile/arithmetic.hpp"

namespace transom::cpu {

/// The places at which a kernel does its piece of work: every sum of an outer and an inner offset.
struct OffsetTable {
  std::vector<Offsets> outer;
  std::vector<Offsets> inner;
};

/// Moves whole elements. For elements that fill a vector by themselves, and the last resort.
struct ElementGather {
  std::int64_t element_size;
  OffsetTable places;
  std::int64_t count = 1;  ///< At each place. They go side by side.
  std::int64_t step = 0;   ///< Between those in the source.
};

/// Transposes a matrix at each place, in square blocks held in registers. Its rows are contiguous in the
/// source and its columns in the destination; each may be several short axes strung together.
struct BlockGather {
  std::int64_t element_size;          ///< 1, 2, 4 or 8.
  std::int64_t load_bytes;            ///< 16; for 1- and 2-byte elements 32 too, and for bytes 8.
  std::int64_t store_bytes;           ///< 16 or 32; for bytes 8 too.
  std::vector<std::int64_t> rows;     ///< Where each begins in the source.
  std::vector<std::int64_t> columns;  ///< Where each begins in the destination.
  std::vector<Offsets> places;
  std::int64_t band;  ///< So many columns are finished before the next are begun.
};

/// Builds each 16 bytes of the destination by loading the stretches of the source that hold them and picking
/// the bytes out with a shuffle. That needs no structure at all, so it takes what blocks cannot: axes shorter
/// than a vector, odd element sizes, steps, reversals and broadcasts.
struct ShuffleGather {
  static constexpr std::uint8_t no_byte = 0x80;

  struct Pick {
    std::int64_t from;
    std::array<std::uint8_t, lane_group_bytes> bytes;  ///< Indices into what was loaded, or `no_byte`.
  };
  struct Vector {
    std::int64_t to;
    std::vector<Pick> picks;
  };

  std::int64_t load_bytes;      ///< 16; 32 with twins; less if the pattern's whole source is shorter.
  std::vector<Vector> pattern;  ///< Consecutive vectors of the destination, built at each place.
  OffsetTable places;
  /// If set, each place has a twin this far away, which the upper half of a 32-byte vector serves.
  std::optional<Offsets> twin;
};

using GatherPlan = std::variant<ElementGather, BlockGather, ShuffleGather>;

/// The cheapest way to copy `box` of `source` to a destination whose strides are positive and rise.
/// `vector_bytes` is the processor's, and less than 16 if it has no vectors. A direct gather is one to the
/// output itself, which is not padded as a stage is, and from a source that is not being prefetched.
GatherPlan plan_gather(Dims const& box, LoopNest::Operand const& source, Dims const& destination_strides,
                       std::int64_t vector_bytes, bool is_direct = false);

}  // namespace transom::cpu
