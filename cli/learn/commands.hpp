// The commands that teach how a GPU runs a kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "learn/rungs.hpp"
#include "shared_options.hpp"

namespace transom::cli {

/// `transom access`: what it costs when each thread of a block touches one element of an array.
struct AccessArguments {
  std::string memory;  ///< "shared" or "global".
  std::string index;
  std::optional<std::string> arch;
  // Each of these three must be given if the answer depends on it.
  std::optional<std::string> block;
  std::optional<std::string> grid;
  std::optional<std::string> block_index;
  int bytes = 4;
  bool is_store = false;
};

void run_access(AccessArguments const& arguments, SharedOptions const& options);

struct ExplainArguments {
  std::optional<std::string> expression;
  std::vector<std::string> operands;  ///< NAME=SHAPE, or NAME=SHAPE:DTYPE.
  std::optional<std::string> shape;
  std::optional<std::string> axes;
  std::optional<std::string> dtype;
  std::optional<std::string> arch;
  KernelArguments kernel;
  bool source = false;
  bool every_block = false;
};

void run_explain(ExplainArguments const& arguments, SharedOptions const& options);

struct LadderArguments {
  std::string ladder;
  std::vector<std::string> sizes;
  std::vector<std::string> rungs;
  KernelArguments launch;
  std::optional<std::string> arch;
  bool check_only = false;
};

void run_ladder(LadderArguments const& arguments, SharedOptions const& options);

/// `transom launch`: the grids and blocks that give each element a thread.
struct LaunchArguments {
  std::string data;
  std::optional<std::string> arch;
  std::optional<int> grid_rank;
  std::optional<int> block_rank;
  bool equal_sides = false;
  std::optional<std::string> block;
  std::size_t top = 8;
};

void run_launch(LaunchArguments const& arguments, SharedOptions const& options);

/// `transom occupancy`: how many blocks a multiprocessor holds, why no more, and which size does best.
struct OccupancyArguments {
  std::optional<std::string> arch;
  std::optional<std::string> block;
  int registers = 0;
  std::int64_t shared_bytes = 0;
  // These replace the architecture's own.
  std::optional<int> max_blocks_per_sm;
  std::optional<int> max_threads_per_sm;
  std::optional<int> max_threads_per_block;
};

void run_occupancy(OccupancyArguments const& arguments, SharedOptions const& options);

/// `transom thread-id`: one thread's number among all of a launch.
struct ThreadIdArguments {
  std::string grid = "1";
  std::string block;
  std::optional<std::string> block_index;
  std::string thread_index;
};

void run_thread_id(ThreadIdArguments const& arguments, SharedOptions const& options);

}  // namespace transom::cli
