// What a tile kernel is told. A block moves one tile, which is a box over a few axes of the loop nest.
//
// `Tile` is the part that is compiled in: its numbers turn divisions into multiplications and addresses into
// immediate offsets. `TileArguments` is the rest, so one kernel serves every array that the same box suits.
#pragma once

#include "math/arithmetic.hpp"

namespace transom::kernels {

using namespace math;

/// The widest access of one thread. Narrower ones run out of instructions before they fill the memory bus.
inline constexpr int max_vector_bytes = 16;

/// The unit in which global memory is read and written.
inline constexpr int sector_bytes = 32;

inline constexpr int line_bytes = 128;  ///< Of L1 and L2.

inline constexpr int max_box_rank = 14;
inline constexpr int max_cuts = 3;
inline constexpr int max_parts = 4;
inline constexpr int max_grid_rank = 24;
inline constexpr int max_tile_operands = 7;
inline constexpr int max_passes = 16;
inline constexpr int max_totals = 8;
inline constexpr int max_exchanges = 4;
inline constexpr int max_broadcasts = 8;
inline constexpr int max_kept = 4;
inline constexpr int none = -1;
inline constexpr int output = 0;  ///< Its number among the operands.

/// One axis of the box. It either holds a whole axis of the nest, or is a *cut*: a range of a longer one.
/// A cut can range over several axes of the nest, its *parts*, as if they were one.
struct Edge {
  int extent;
  int halo;  ///< Indices before the range that are staged too, so that output windows can start early.
  int cut;   ///< Its number among the cuts, or `none`.
};

enum class Access : int {
  words,    ///< A word at a time: the operand has no useful contiguous run.
  aligned,  ///< A vector at a time; every run starts and ends on a vector boundary.
  shifted,  ///< A vector at a time, at aligned addresses, although runs start anywhere.
};

/// How an input reaches the thread that computes with it. All but the first need no shared memory: they go
/// through the box as the output does, and differ in where the words of one of its runs lie.
enum class Feed : int {
  staged,       ///< Read along its own runs, and gathered from shared memory.
  consecutive,  ///< One after another.
  repeated,     ///< All in one place: the input is broadcast along the run.
  scattered,    ///< Anywhere.
};

/// How the threads of a block are laid over an operand's rows. Neighbouring threads take neighbouring
/// accesses of a run, so that a warp's request is coalesced. In each *pass* the whole pattern moves along or
/// down.
struct Lanes {
  int along;  ///< Threads on one run.
  int down;   ///< Rows in one pass.
  int passes_along;
  int passes_down;
  int steady;  ///< Whether all the rows of one thread are aligned alike, so that it works its shift out once.
  int spread;  ///< Whether neighbouring threads' rows are 4 apart, which puts rows of bytes into different
               ///< banks.
  /// If not 0, a thread's rows are so many apart, and not `down`. At 1 it has a small block of a matrix.
  int stacked;
};

/// How one operand goes through the box: as *rows*, each of which is one contiguous *run* in its memory.
struct Walk {
  int word;  ///< Bytes that always move together: 1, 2, 4, 8 or 16. A copy's wider element is an edge of
             ///< words.
  Feed feed;
  Access access;
  int run_rank;             ///< The first so many edges of `order` form the run; the others number the rows.
  int order[max_box_rank];  ///< The edges, from this operand's smallest stride to its largest.
  int parts[max_cuts];      ///< For each cut, the digits that its index has here: 1 if it is evenly spaced.
  int inner_words[max_box_rank];  ///< For each edge of the run, the words in the edges before it.
  int run_bytes;                  ///< Halo included.
  int step_bytes;                 ///< From one index to the next along the run's last edge.
  int halo_bytes;                 ///< At the start of the run.
  int rows;
  int access_bytes;
  int accesses;  ///< That cover a run, wherever it starts.
  Lanes lanes;
  int idle_passes;  ///< The bits of a pass's number along which a broadcast input stays the same.
};

/// Where an input's tile lies in shared memory. Runs stay contiguous. Along one edge a gap follows every
/// 2^`padding_shift` indices, which spreads the lanes of a warp over the banks.
struct Staging {
  int stride[max_box_rank];  ///< Bytes, by edge.
  int padded_edge;           ///< Or `none`. In the run, it can only be the last.
  int padding_shift;
  int padding_bytes;
  int piece_bytes;  ///< Of the run between two gaps; 0 if it has none.
  int pass_bytes;   ///< From one pass's rows to the next one's; 0 if that varies.
  int store_bytes;  ///< The widest store that this layout keeps aligned.
  int offset;       ///< From the start of shared memory.
};

/// In a reduction every extent is padded to a power of two, so each bit of a thread's number, and of a word's
/// number among those of its thread, belongs to one edge. These masks have the bits of the edges that are
/// kept.
struct ReduceMasks {
  int totals;  ///< How many reductions are results of the launch. All keep the same edges.
  int accumulator_bytes[max_totals];  ///< Of those, and then of the inner ones.
  int output_bytes[max_totals];
  unsigned kept_threads;
  unsigned kept_words;
  unsigned rounding;  ///< A bit for each total that rounds, and so takes each tile's terms as one.
  int ragged;         ///< Whether a run can end inside a vector.
  /// If not 0, each row of the tile moves back to where that operand's vectors are aligned. A run can then
  /// begin inside a vector too.
  int aligned_to;
  /// Whether the tile has short rows whole and unpadded, and stages them as one long run. The threads of a
  /// row then share its words out evenly, in vectors of any length.
  int packed_rows;
  unsigned prefetched;  ///< A bit for each input of which a block asks L2 for a later tile.
};

/// Where threads meet to finish the inner reductions of one stage that have the same spans.
struct Exchange {
  int stage;
  int spans;  ///< The first exchange that has the same.
  unsigned kept_threads;
  unsigned kept_words;
  unsigned shuffled;  ///< The bits of a lane that shuffles reduce. The rest go through shared memory.
  int count;          ///< Spans in a tile.
  int owners;         ///< Threads that are all in different ones.
  int parts;          ///< Partial totals of each.
  int pitch;          ///< From one part to the next.
  int first_thread;   ///< The one that finishes the first span.
  int overhangs;      ///< Whether a span's tiles reach outside the array.
  int crosses;        ///< Whether a span lies in several tiles.
  int is_private;     ///< Whether each lies in one thread, which then meets no other.
  unsigned operands;  ///< A bit for each that is loaded or stored here, a word for each span.
};

/// An array in shared memory, with an item for each span of an exchange.
struct Place {
  int exchange;
  int bytes;
  int offset;
};

/// The reductions that the program itself goes on with. One that needs another is of a later *stage*.
struct Chain {
  int stages;
  int exchange_count;
  int total_count;
  int broadcast_count;
  int cluster;  ///< So many blocks share a span. If that is 0, one block may sweep its tiles in each stage.
  int sweeps;
  /// A bit for each pass that lies past the end of the spans in every thread, and is left out.
  unsigned dead_passes;
  unsigned cut_passes;  ///< And for each that does so in any thread.
  /// How many values each word keeps for later stages. With none, each starts again from the inputs.
  int kept_count;
  int kept_stage[max_kept];  ///< That computes each.
  int kept_registers;        ///< The most that a word needs for them.
  unsigned span_wide;        ///< A bit for each operand that only exchanges touch.
  int shared_bytes;          ///< At the end of the tile's.
  Exchange exchanges[max_exchanges];
  Place totals[max_totals];
  Place broadcasts[max_broadcasts];  ///< What is worked out once for a span, and handed to all its words.
};

struct Tile {
  int threads;
  int warp_size;   ///< 32, or 64 on some AMD GPUs. A shuffle reaches this far.
  int index_bits;  ///< 32 or 64: the width of offsets into global memory.
  int grid_rank;
  int mirror;   ///< The first of the three digits of the grid that pair mirrored tiles, or `none`.
  int window;   ///< With a halo, each output run moves back to start on a multiple of so many bytes.
  int elastic;  ///< Whether the output's run goes on past its first edge, a cut that holds its whole axis.
  int shared_bytes;
  int rank;
  Edge edges[max_box_rank];
  int operand_count;  ///< The output, then the inputs, then the stores.
  int stores;         ///< Further outputs. Each goes through the tile as an input would, but backwards.
  Walk walks[max_tile_operands];
  Staging staging[max_tile_operands];  ///< The output's is unused.
  ReduceMasks reduction;
  Chain chain;
};

/// Offsets are unsigned and count from `base`. Negative strides work because the arithmetic wraps.
struct TileOperand {
  /// At or below the lowest byte, and aligned to every window. But that of an input that is staged, shifted
  /// or in rows that move back is the address of its first aligned access that is wholly inside the array.
  char* base;
  Uint64 first;                 ///< The offset of the element at index 0.
  Uint64 last_load;             ///< The offset of the last shifted load that is wholly inside the array.
  Uint64 stride[max_box_rank];  ///< By edge; not for cuts.
  Uint64 part_stride[max_cuts][max_parts];
  Uint64 grid_stride[max_grid_rank];
};

/// One digit of the block's number. It steps along an axis outside the box, or along a cut.
struct GridDigit {
  FastDivmod radix;
  unsigned cut_step[max_cuts];
};

struct Extents {
  Uint64 cut[max_cuts];
  FastDivmod part[max_cuts][max_parts];
  GridDigit grid[max_grid_rank];
};

/// A kernel declares only the operands that it has, because a launch costs more the more bytes it passes.
template <int Operands = max_tile_operands>
struct TileArguments {
  Extents extents;
  TileOperand operands[Operands];
};

}  // namespace transom::kernels
