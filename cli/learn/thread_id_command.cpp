#include "learn/commands.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "arch/launches.hpp"
#include "architecture.hpp"
#include "console.hpp"

namespace transom::cli {

void run_thread_id(ThreadIdArguments const& arguments, SharedOptions const& options) {
  using hardware::Dim3;
  Dim3 const grid = parse_dim3("--grid", arguments.grid);
  Dim3 const block = parse_dim3("--block", arguments.block);
  if (!arguments.block_index && std::max({grid.x, grid.y, grid.z}) > 1)
    throw UsageError("the grid has more than one block, so the answer depends on which; give --block-index");
  Dim3 const block_index = parse_index3("--block-index", arguments.block_index.value_or("0"));
  Dim3 const thread_index = parse_index3("--thread-index", arguments.thread_index);
  std::int64_t const id =
      as_usage([&] { return hardware::thread_id(grid, block, block_index, thread_index); });
  std::int64_t const threads = arch::volume(block);
  if (threads > 1024)
    note(fmt::format("no GPU could launch this: {} threads is over the 1024 that a block may have", threads));

  if (options.json) {
    print(nlohmann::ordered_json{{"id", id}, {"block", id / threads}, {"thread", id % threads}}.dump(2) +
          '\n');
    return;
  }
  auto const worked = [](Dim3 const& index, Dim3 const& sizes) {
    return fmt::format("{} + {} * ({} + {} * {})", index.x, sizes.x, index.y, sizes.y, index.z);
  };
  print(fmt::format(
      "{0}\n\n"
      "x runs fastest, and threads before blocks:\n"
      "  block  = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)\n"
      "         = {1} = {2}\n"
      "  thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)\n"
      "         = {3} = {4}\n"
      "  id     = block * blockDim.x * blockDim.y * blockDim.z + thread\n"
      "         = {2} * {5} + {4} = {0}\n",
      id, worked(block_index, grid), id / threads, worked(thread_index, block), id % threads, threads));
}

}  // namespace transom::cli
