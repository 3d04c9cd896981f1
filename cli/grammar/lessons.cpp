// The commands that show why a kernel is fast.
#include "check/command.hpp"
#include "grammar/grammar.hpp"
#include "learn/commands.hpp"

namespace transom::cli {
namespace {

void add_ladder(Grammar& grammar) {
  auto const [command, arguments] =
      add_command(grammar, "ladder", "Check and time the textbook kernels beside Transom's", run_ladder);
  command.add_option("LADDER", arguments.ladder, "transpose, fused, matmul, add or sum")
      ->type_name("")
      ->required();
  command
      .add_option(
          "--size,--shape", arguments.sizes,
          "N or MxN; for matmul also MxNxK; for add and sum, the\nnumber of elements. May be repeated")
      ->type_name("SIZE")
      ->allow_extra_args(false);
  command.add_option("--kernel", arguments.rungs, "Only this rung. May be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
  add_launch_options(command, arguments.launch);
  add_arch_option(command, arguments.arch)
      ->description("Use the emulator, and predict for this GPU, such as sm_80");
  command.add_flag("--check-only", arguments.check_only,
                   "Run each rung once and time nothing, as for a profiler");
  command.footer(
      "With no GPU, or with --device cpu, the GPU's rungs run on an emulator.\n\n"
      "Examples:\n"
      "  transom ladder transpose --size 4096\n"
      "  transom ladder fused --size 3000x2000 --kernel per-element --block 32x8");
}

void add_explain(Grammar& grammar) {
  auto const [command, arguments] =
      add_command(grammar, "explain", "Show the kernels that a GPU would run, and what their accesses cost",
                  run_explain, CommandKind::question);
  command
      .add_option("EXPR", arguments.expression, "An expression or a product. With none, it is a transpose")
      ->type_name("");
  command.add_option("OPERAND", arguments.operands, "NAME=SHAPE, or NAME=SHAPE:DTYPE")->type_name("");
  command
      .add_option("--shape,--size", arguments.shape,
                  "Of every operand that has none of its own; with --kernel,\nthe ladder's --size")
      ->type_name("4096x1024");
  command
      .add_option("--axes", arguments.axes,
                  "The input's axes in their new order. With none, they are reversed")
      ->type_name("2,0,1");
  command.add_option("--dtype", arguments.dtype, "What operands are, or are cast to. With none, float32")
      ->type_name("T");
  add_arch_option(command, arguments.arch);
  command.add_option("--kernel", arguments.kernel.name, "A rung of a ladder, as NAME or LADDER/NAME")
      ->type_name("NAME");
  add_launch_options(command, arguments.kernel);
  command.add_flag("--source", arguments.source, "Print what is compiled");
  command.add_flag("--every-block", arguments.every_block,
                   "Count in every block, not in a sample; this is slow");
  command.footer(
      "It needs no GPU, and allocates no arrays.\n\n"
      "Examples:\n"
      "  transom explain --shape 64x224x224x3 --axes 0,3,1,2 --dtype uint8\n"
      "  transom explain '(A + B.T) * (B.T - A)' A=8191x8193 B=8193x8191 --dtype int64\n"
      "  transom explain 'A @ B' --shape 8192x8192 --dtype int32\n"
      "  transom explain --kernel shared --shape 4096x4096");
}

void add_check(Grammar& grammar) {
  auto const [command, arguments] = add_command(
      grammar, "check", "Run your own CUDA or HIP kernel with no GPU, and find what is slow or wrong",
      run_check, CommandKind::question);
  auto const add_list = [&app = command](char const* name, auto& list, char const* type, char const* help) {
    app.add_option(name, list, help)->type_name(type)->allow_extra_args(false);
  };
  command.add_option("FILE", arguments.source.file, "A .cu or .hip file, as it is")
      ->type_name("")
      ->required();
  command.add_option("KERNEL", arguments.source.kernel, "A name, or an instantiation such as 'gemm<64,8>'")
      ->type_name("")
      ->required();
  command
      .add_option("ARG", arguments.words,
                  "A number, a .npy file, float32[64,64] for noise,\nzeros:int32[8], empty:int32[8], or "
                  "{a,b} for a struct")
      ->type_name("");
  command.add_option("--grid", arguments.grid, "The blocks. With none, 1")->type_name("XxYxZ");
  command.add_option("--block", arguments.block, "The threads of each")->type_name("XxYxZ")->required();
  command.add_option("--shared", arguments.shared_bytes, "Dynamic shared memory")
      ->type_name("BYTES")
      ->transform(whole_number(0));
  add_list("-D", arguments.source.defines, "X=1", "Define a macro");
  add_list("-I", arguments.source.folders, "DIR", "Look for headers there too");
  add_list("--set", arguments.settings, "NAME=ARG", "Give a __constant__ or __device__ variable a value");
  CLI::Option* const arch = add_arch_option(command, arguments.arch);
  add_list("--save", arguments.saves, "INDEX=out.npy", "Run every block, and save that ARG, counting from 0");
  command.add_flag("--every-block", arguments.every_block, "Do not sample a large grid");
  command.add_option("--limit", arguments.most_steps, "The steps after which a block is stopped")
      ->type_name("N")
      ->transform(whole_number(1, 2'000'000'000));
  command.add_flag("--annotate", arguments.annotate, "Print the file with the findings as comments")
      ->excludes("--json");
  command.add_option("--html", arguments.html, "Also write a page that draws each access")->type_name("FILE");
  command
      .add_option("--device", grammar.options.device,
                  "gpu or cuda[:N]: also run it there, compare and time it")
      ->type_name("DEVICE")
      ->excludes(arch);
  command.footer(
      "The status is 1 if it finds an error.\n\n"
      "Example:\n"
      "  transom check transpose.cu tiled 'zeros:float32[256,256]' 'float32[256,256]' 256 --grid 8x8 --block "
      "32x8");
}

}  // namespace

void add_launch_options(CLI::App& command, KernelArguments& kernel) {
  command.add_option("--grid", kernel.grid, "The grid of that kernel, in place of its own")->type_name("XxY");
  command.add_option("--block", kernel.block, "Its block, in place of its own")->type_name("XxY");
}

void add_lessons(Grammar& grammar) {
  add_check(grammar);
  add_ladder(grammar);
  add_explain(grammar);
}

}  // namespace transom::cli
