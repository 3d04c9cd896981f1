// The commands that describe and time this machine.
#include "commands.hpp"
#include "grammar/grammar.hpp"

namespace transom::cli {
namespace {

void add_devices(Grammar& grammar) {
  auto const [command, arguments] =
      add_command(grammar, "devices", "List the processors and GPUs", run_devices);
  add_arch_option(command, arguments.arch)
      ->description("List the limits of an architecture instead, such as sm_13 or gfx90a");
}

void add_bench(Grammar& grammar) {
  auto const [command, arguments] =
      add_command(grammar, "bench", "Time verified transposes, expressions and products", run_bench);
  command.add_option("--cases", arguments.cases, "A table of cases to use in place of the standard ones")
      ->type_name("FILE");
  command
      .add_option("--suite", arguments.suite,
                  "Only this suite; matrix, tensor and ttc run by default,\nand inplace, fused, sum and "
                  "matmul do not")
      ->type_name("NAME");
}

}  // namespace

void add_machine_commands(Grammar& grammar) {
  add_devices(grammar);
  add_bench(grammar);
}

}  // namespace transom::cli
