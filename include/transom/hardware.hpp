// What a GPU does with a kernel, worked out with no GPU: how many blocks it holds at once, which launch
// covers the data, and what one warp's access to memory costs.
//
// The names are CUDA's. On AMD a block is a workgroup, a warp a wavefront, shared memory the LDS, and a
// multiprocessor a compute unit, or from gfx10 a workgroup processor.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "transom/export.h"

namespace transom::hardware {

struct Dim3 {
  std::int64_t x = 1, y = 1, z = 1;
};

enum class Vendor : int { nvidia, amd };

/// Start from `architecture`, and change what differs, to ask about a GPU that is not in the table.
struct Architecture {
  std::string name;  ///< "sm_90", "gfx90a".
  Vendor vendor = Vendor::nvidia;
  int version = 0;  ///< 90 for sm_90, and 0x90a for gfx90a.
  int warp_size = 0;

  Dim3 max_grid;  ///< z is 1 where a grid has two axes.
  Dim3 max_block;
  int max_threads_per_block = 0;
  int max_threads_per_multiprocessor = 0;
  int max_blocks_per_multiprocessor = 0;

  int registers_per_multiprocessor = 0;
  int max_registers_per_block = 0;
  int max_registers_per_thread = 0;
  int register_unit = 0;        ///< A warp gets a multiple of so many; on sm_1x, a block does.
  int register_partitions = 0;  ///< The registers are in equal parts, and a warp's are all in one.

  int shared_bytes_per_multiprocessor = 0;
  int shared_bytes_per_block = 0;      ///< Without opting in to more.
  int max_shared_bytes_per_block = 0;  ///< With it.
  int reserved_shared_bytes = 0;       ///< What the driver adds to each block's.
  int shared_unit = 0;                 ///< A block gets a multiple of so many bytes.

  int banks = 0;         ///< Of shared memory, each 4 bytes wide.
  int sector_bytes = 0;  ///< The least that global memory moves. On AMD, a cache line.
};

/// Takes compute capabilities 1.0 to 12.x, as "sm_90", "sm_90a" or "9.0", and AMD's gfx9 to gfx12, as
/// "gfx90a". It takes well-known cards too, such as "RTX 4090". Any other name throws `invalid_argument`,
/// with a list of those that are known.
TRANSOM_API Architecture architecture(std::string_view name);

/// What one block of a kernel takes.
struct BlockUse {
  int threads = 0;
  int registers = 0;              ///< For each thread. 0 leaves them out of the count.
  std::int64_t shared_bytes = 0;  ///< Static and dynamic. More than 48 KiB counts as opted in.
};

enum class Limit : int { warps, blocks, registers, shared_memory };

/// The count of a limit that the block does not touch.
inline constexpr int unlimited = INT32_MAX;

struct Occupancy {
  bool launchable = false;
  int blocks_per_sm = 0;
  int warps_per_sm = 0;
  double occupancy = 0;             ///< Resident warps, as a fraction of the most there can be.
  Limit limited_by = Limit::warps;  ///< The first of those that allow the fewest blocks.
  /// How many blocks each limit alone allows: 0 if one block is already too much.
  int blocks_by_warps = 0;
  int blocks_by_blocks = 0;
  int blocks_by_registers = 0;
  int blocks_by_shared_memory = 0;
  /// What a block is given, after rounding up.
  std::int64_t allocated_registers = 0;
  std::int64_t allocated_shared_bytes = 0;
};

/// A block that is too large is an answer, not an error. One with no threads or a negative use throws
/// `invalid_argument`.
TRANSOM_API Occupancy occupancy(Architecture const& gpu, BlockUse const& block);

/// A thread's number among all of a launch: x runs fastest, and threads before blocks. Throws
/// `invalid_argument` for an index that is out of range, or 2^63 threads.
TRANSOM_API std::int64_t thread_id(Dim3 grid, Dim3 block, Dim3 block_index, Dim3 thread_index);

struct LaunchRules {
  int grid_rank = 1;         ///< The axes that the grid may use: 1 to 3.
  int block_rank = 1;        ///< Likewise.
  bool equal_sides = false;  ///< Only squares or cubes.
};

/// Gives one thread to each element. Axes of the data beyond both ranks are folded into the last that is
/// within one. The blocks then tile the data, and their axes beyond the grid's rank are folded likewise.
struct Launch {
  Dim3 grid;
  Dim3 block;
  std::int64_t idle_threads = 0;
  /// That grid was too long on some axis. So this one only has enough blocks, and a block must find its
  /// place from its flat number.
  bool is_reshaped = false;
};

/// Those with blocks of whole warps, best first: fewest idle threads, then largest block, then widest x.
/// Empty if no grid is large enough. Throws `invalid_argument` for a rank that the GPU lacks.
TRANSOM_API std::vector<Launch> launches(Architecture const& gpu, Dim3 data, LaunchRules const& rules);

/// The launch with a given block. Throws `invalid_argument` as well if the block breaks the GPU's limits or
/// the rules, or no grid is large enough.
TRANSOM_API Launch launch_with(Architecture const& gpu, Dim3 data, LaunchRules const& rules, Dim3 block);

/// One load or store instruction of one warp.
struct Request {
  int bytes = 4;  ///< For each lane: 1, 2, 4, 8 or 16.
  bool is_store = false;
  std::uint64_t active = 0;                      ///< Bit i is set if lane i takes part.
  std::array<std::uint64_t, 64> addresses = {};  ///< In bytes, and multiples of `bytes`.
};

struct SharedCost {
  int wavefronts = 0;         ///< The passes through the banks that the request takes.
  int fewest_wavefronts = 0;  ///< What it would take with no conflict.
  int conflict_ways = 0;      ///< The most words that lanes served together want of one bank; 1 is none.
};

struct GlobalCost {
  int sectors = 0;
  int fewest_sectors = 0;  ///< What the same bytes would take side by side, and aligned.
};

/// Both throw `invalid_argument` for another width, and for compute capabilities before 5.0.
TRANSOM_API SharedCost shared_cost(Architecture const& gpu, Request const& request);
TRANSOM_API GlobalCost global_cost(Architecture const& gpu, Request const& request);

}  // namespace transom::hardware
