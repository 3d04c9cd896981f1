// The numbers in the GPU's cost models, as a named set for each architecture that has been measured.
#pragma once

#include <cstdint>

#include "arch/architectures.hpp"

namespace transom::gpu {

// The weights of tile/cost.cpp, whose terms are the hardware's reasons.
#define TRANSOM_TILE_WEIGHTS(ROW)                                              \
  /* What memory loses, as shares of a plain copy's time. */                   \
  ROW(split_sector)   /* A sector that two blocks write. */                    \
  ROW(write_run)      /* Short runs of the output. */                          \
  ROW(write_below_64) /* Those under 64 bytes. */                              \
  ROW(read_run)       /* Short runs of an input. */                            \
  ROW(read_below_128) /* Those under a cache line. */                          \
  ROW(halo_read)      /* Bytes that are staged twice. */                       \
  ROW(narrow_access)  /* Accesses under 16 bytes. */                           \
  ROW(large_tile)     /* Each doubling of the tile. */                         \
  ROW(many_loads)     /* Each doubling of a thread's loads. */                 \
  ROW(few_threads)    /* Small blocks. */                                      \
  /* A thread's instructions. */                                               \
  ROW(per_thread)                                                              \
  ROW(per_grid_axis)                                                           \
  ROW(per_row_load)                                                            \
  ROW(per_row_store)                                                           \
  ROW(per_division)                                                            \
  ROW(per_staged_load)                                                         \
  ROW(per_staged_division)                                                     \
  ROW(per_scattered_axis)                                                      \
  ROW(per_shifted_load)                                                        \
  ROW(per_staged_shift)                                                        \
  ROW(per_steady_funnel)                                                       \
  ROW(per_funnel)                                                              \
  ROW(funnel_setup)                                                            \
  ROW(per_gathered_word)                                                       \
  ROW(per_carry)                                                               \
  ROW(per_unsteady_word)                                                       \
  ROW(per_shifted_carry)                                                       \
  ROW(per_ragged_end)                                                          \
  /* From instructions to time. */                                             \
  ROW(instructions_per_vector_copied) /* What a plain copy leaves time for. */ \
  ROW(stalled_share)                  /* Of a block, while it waits. */        \
  ROW(bytes_in_flight)                /* Always on their way. */               \
  /* What the order of the blocks costs, as shares of a plain copy's time. */  \
  ROW(refetched_halo)  /* A halo that has left L2. */                          \
  ROW(write_stretch)   /* Short stretches written. */                          \
  ROW(long_writes)     /* The gain from long ones. */                          \
  ROW(refetched_line)  /* A line that has left L2. */                          \
  ROW(read_stretch)    /* Short stretches read. */                             \
  ROW(longest_stretch) /* The gain from the longest. */

struct TileTuning {
#define TRANSOM_ROW(name) double name;
  TRANSOM_TILE_WEIGHTS(TRANSOM_ROW)
#undef TRANSOM_ROW
};

/// The weights of reduce/cost.cpp, as shares of a plain copy's time. They were set by hand on an H200.
/// `tune_programs` times the shapes that they choose among.
struct FusionTuning {
  double run_below_64;  ///< Bytes on end, in an operand.
  double run_below_128;
  double run_below_256;
  double split_read;  ///< The share of sectors that two tiles have part of.
  double split_write;
  double lone_block;      ///< A chain with no other on its multiprocessor.
  double larger_block;    ///< Each doubling of the threads that wait at a chain's barriers.
  double more_words;      ///< Each doubling of a thread's words beyond 32.
  double fewer_words;     ///< Each halving.
  double recomputed;      ///< A long routine that runs again in each stage.
  double total_per_word;  ///< Beside such a routine.
  double narrow_access;   ///< Each halving below 16 bytes.
  double packed_rows;     ///< The way through shared memory.
  double short_vector;    ///< What a thread spends on each vector, for a vector of one word.
  double few_threads;     ///< Each halving of a multiprocessor's threads below 768.
  double spilled;         ///< The registers that a block lacks, as a share of those it has.
  double overhang;        ///< The words that are computed outside the array, for each one inside.
  double cluster_stage;
  double swept_stage;
  double plain_pass;  ///< What each of the passes costs that a chain replaces.
};

struct Tuning {
  TileTuning tile;
  FusionTuning fusion;

  // For matmuls, and to weigh a launch against a pass. Only their ratios matter.
  double bytes_per_microsecond;
  double cycles_per_microsecond;
  double launch_microseconds;

  // As in `expr::InPlaceTuning`.
  std::int64_t cached_bytes;
  std::int64_t step_bytes;
};

/// From some thousands of tiles on an H100 SXM. `tune_gpu --fit bench/permute.tsv` fits the tile's weights to
/// the GPU that it runs on, and prints them in this form.
inline constexpr Tuning h100_tuning{.tile = {.split_sector = 0.5,
                                             .write_run = 0.0041,
                                             .write_below_64 = 0.02,
                                             .read_run = 0.002,
                                             .read_below_128 = 0.02,
                                             .halo_read = 0.026,
                                             .narrow_access = 0.01,
                                             .large_tile = 0.0018,
                                             .many_loads = 0.0103,
                                             .few_threads = 0.0042,
                                             .per_thread = 58,
                                             .per_grid_axis = 8.7,
                                             .per_row_load = 4,
                                             .per_row_store = 8,
                                             .per_division = 3.1,
                                             .per_staged_load = 8,
                                             .per_staged_division = 6.0,
                                             .per_scattered_axis = 4.0,
                                             .per_shifted_load = 18,
                                             .per_staged_shift = 2,
                                             .per_steady_funnel = 25,
                                             .per_funnel = 45,
                                             .funnel_setup = 30,
                                             .per_gathered_word = 1.5,
                                             .per_carry = 0.8,
                                             .per_unsteady_word = 0.7,
                                             .per_shifted_carry = 2.2,
                                             .per_ragged_end = 64,
                                             .instructions_per_vector_copied = 300,
                                             .stalled_share = 0.82,
                                             .bytes_in_flight = 10350,
                                             .refetched_halo = 0.13,
                                             .write_stretch = 0.05,
                                             .long_writes = 0.0017,
                                             .refetched_line = 0.057,
                                             .read_stretch = 0.011,
                                             .longest_stretch = 0.0009},
                                    .fusion = {.run_below_64 = 0.6,
                                               .run_below_128 = 0.13,
                                               .run_below_256 = 0.01,
                                               .split_read = 0.2,
                                               .split_write = 1.5,
                                               .lone_block = 0.25,
                                               .larger_block = 0.025,
                                               .more_words = 0.025,
                                               .fewer_words = 0.05,
                                               .recomputed = 0.18,
                                               .total_per_word = 0.25,
                                               .narrow_access = 0.04,
                                               .packed_rows = 0.1,
                                               .short_vector = 0.3,
                                               .few_threads = 0.1,
                                               .spilled = 2,
                                               .overhang = 0.25,
                                               .cluster_stage = 0.08,
                                               .swept_stage = 0.3,
                                               .plain_pass = 1.2},
                                    .bytes_per_microsecond = 2.6e6,
                                    .cycles_per_microsecond = 1700,
                                    .launch_microseconds = 3,
                                    .cached_bytes = 24 << 20,
                                    .step_bytes = 3 << 20};

/// Every GPU takes the H100's set. One that was fitted on an H200 did no better there on other shapes.
constexpr Tuning const& tuning_for(arch::GpuLimits const& /*gpu*/) { return h100_tuning; }

}  // namespace transom::gpu
