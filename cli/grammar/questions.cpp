// The commands that answer questions about GPUs, and need none.
#include "grammar/grammar.hpp"
#include "learn/commands.hpp"

namespace transom::cli {
namespace {

template <class Number>
CLI::Option* add_number(CLI::App& command, char const* name, Number& value, char const* help,
                        std::int64_t least, std::int64_t most = INT32_MAX) {
  return command.add_option(name, value, help)->type_name("N")->transform(whole_number(least, most));
}

void add_occupancy(Grammar& grammar) {
  auto const [command, arguments] =
      add_command(grammar, "occupancy", "How many blocks a multiprocessor holds, and why no more",
                  run_occupancy, CommandKind::question);
  add_arch_option(command, arguments.arch);
  command.add_option("--block", arguments.block, "Such as 256 or 16x16. With none, the best size")
      ->type_name("SIZES");
  add_number(command, "--registers", arguments.registers, "For each thread, as nvcc -Xptxas -v prints them",
             0);
  add_number(command, "--shared", arguments.shared_bytes, "Shared memory for each block, static and dynamic",
             0)
      ->type_name("BYTES");
  constexpr int most = 1 << 16;
  char const* const group = "In place of the architecture's limits";
  add_number(command, "--max-blocks-per-sm", arguments.max_blocks_per_sm, "Blocks on a multiprocessor", 1,
             most)
      ->group(group);
  add_number(command, "--max-threads-per-sm", arguments.max_threads_per_sm, "Threads on a multiprocessor", 1,
             most)
      ->group(group);
  add_number(command, "--max-threads-per-block", arguments.max_threads_per_block, "Threads in a block", 1,
             most)
      ->group(group);
  command.footer(
      "Examples:\n"
      "  transom occupancy --arch sm_90 --block 256 --registers 64 --shared 16384\n"
      "  transom occupancy --max-blocks-per-sm 8 --max-threads-per-sm 1024 \\\n"
      "      --max-threads-per-block 512 --block 8x8");
}

void add_launch(Grammar& grammar) {
  auto const [command, arguments] =
      add_command(grammar, "launch", "The grid and block that give each element a thread", run_launch,
                  CommandKind::question);
  command.add_option("SHAPE", arguments.data, "The data's sizes, x first, such as 1440x1280x24")
      ->type_name("")
      ->required();
  add_arch_option(command, arguments.arch);
  add_number(command, "--grid-rank", arguments.grid_rank, "The grid's axes. With none, the data's", 1, 3);
  add_number(command, "--block-rank", arguments.block_rank, "The block's axes. With none, the data's", 1, 3);
  command.add_flag("--equal-sides", arguments.equal_sides, "Only blocks that are squares or cubes");
  command.add_option("--block", arguments.block, "Score this block, such as 8x64")->type_name("SIZES");
  add_number(command, "--top", arguments.top, "List so many launches; 8 by default", 1);
  command.footer(
      "Example:\n"
      "  transom launch 1440x1280x24 --arch sm_13 --grid-rank 2 --block-rank 2");
}

void add_thread_id(Grammar& grammar) {
  auto const [command, arguments] = add_command(
      grammar, "thread-id", "A thread's number among all of a launch", run_thread_id, CommandKind::question);
  command.add_option("--grid", arguments.grid, "gridDim, such as 4x3. With none, one block")
      ->type_name("SIZES");
  command.add_option("--block", arguments.block, "blockDim, such as 8x4x2")->type_name("SIZES")->required();
  command.add_option("--block-index", arguments.block_index, "blockIdx, if the grid has more than one block")
      ->type_name("X,Y,Z");
  command.add_option("--thread-index", arguments.thread_index, "threadIdx")->type_name("X,Y,Z")->required();
  command.footer(
      "Example:\n"
      "  transom thread-id --grid 4x3 --block 8x4x2 --block-index 2,1 --thread-index 3,2,1");
}

void add_access(Grammar& grammar) {
  auto const [command, arguments] =
      add_command(grammar, "access", "The bank conflicts or the coalescing of an access", run_access,
                  CommandKind::question);
  command.add_option("MEMORY", arguments.memory, "Where the array is")
      ->type_name("")
      ->check(CLI::IsMember({"shared", "global"}))
      ->required();
  command.add_option("INDEX", arguments.index, "The element that a thread touches, as in C")
      ->type_name("")
      ->required();
  add_arch_option(command, arguments.arch);
  command.add_option("--block", arguments.block, "blockDim, such as 32x8")->type_name("SIZES");
  add_number(command, "--bytes", arguments.bytes, "The size of an element, 1 to 16; 4 by default", 1, 16);
  command.add_flag("--store", arguments.is_store, "The threads write; by default they read");
  command.add_option("--block-index", arguments.block_index, "blockIdx")->type_name("X,Y,Z");
  command.add_option("--grid", arguments.grid, "gridDim, such as 64x64")->type_name("SIZES");
  command.footer(
      "An index may use tx, ty, tz, bx, by, bz, tid, lane, warp and warpSize; threadIdx,\n"
      "blockIdx, blockDim and gridDim with .x, .y or .z; and C's integer operators.\n"
      "--block, --grid and --block-index are needed only where the answer depends on them.\n\n"
      "Examples:\n"
      "  transom access shared 'tx * 32 + ty' --block 32x8 --bytes 4\n"
      "  transom access global 'tx * 4096 + ty' --block 32x8 --bytes 4");
}

}  // namespace

void add_questions(Grammar& grammar) {
  add_occupancy(grammar);
  add_launch(grammar);
  add_thread_id(grammar);
  add_access(grammar);
}

}  // namespace transom::cli
