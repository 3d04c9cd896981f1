// The command line: its grammar, its help and its exit statuses. Each command's work is in a file of its own.
#include <CLI/CLI.hpp>

#include <charconv>
#include <new>
#include <sstream>
#include <string>

#include "bench_command.hpp"
#include "console.hpp"
#include "device/choice.hpp"
#include "devices_command.hpp"
#include "interruption.hpp"
#include "shared_options.hpp"
#include "transom/threads.hpp"
#include "transpose_command.hpp"

namespace transom::cli {
namespace {

constexpr int status_failure = 1;
constexpr int status_bad_usage = 2;

std::string check_device(std::string const& text) {
  if (device::is_device_name(text)) return {};
  return "'" + text + "' is not auto, cpu, gpu, cuda[:N] or hip[:N]";
}

template <class Number>
std::string check_positive(std::string const& text) {
  Number value = 0;
  char const* const end = text.data() + text.size();
  auto const parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec == std::errc{} && parsed.ptr == end && value > 0) return {};
  return "'" + text + "' is not a " + (std::is_integral_v<Number> ? "whole " : "") + "number above 0";
}

/// Adds a command that takes the shared options.
CLI::App& add_command(CLI::App& app, char const* name, char const* summary, SharedOptions& options) {
  CLI::App& command = *app.add_subcommand(name, summary);
  std::string const group = "Shared options";
  command.add_option("--device", options.device, "auto (the default), cpu, gpu, cuda[:N] or hip[:N]")
      ->type_name("DEVICE")
      ->check(check_device)
      ->group(group);
  command.add_option("--threads", options.threads, "Use at most N threads on the CPU")
      ->type_name("N")
      ->check(check_positive<int>)
      ->group(group);
  command.add_flag("--verify", options.verify, "Check the result against a plain reference loop")
      ->group(group);
  command.add_flag("--time", options.time, "Report how long each step took")->group(group);
  command.add_option("--time-limit", options.time_limit, "Give up after this long, with status 1")
      ->type_name("SECONDS")
      ->check(check_positive<double>)
      ->group(group);
  command.add_flag("--json", options.json, "Write the report as JSON")->group(group);
  return command;
}

CLI::App& add_transpose(CLI::App& app, TransposeArguments& arguments, SharedOptions& options) {
  CLI::App& command = add_command(app, "transpose", "Transpose a .npy array or a text table", options);
  command
      .add_option("IN", arguments.input,
                  "A .npy file or a text table; - is standard input.\n"
                  "With none, a terminal is asked for a matrix")
      ->type_name("");
  command
      .add_option("-o,--output", arguments.output,
                  "Write to this file, which may be IN: .npy, or else text.\n"
                  "With none, text goes to standard output")
      ->type_name("OUT");
  command
      .add_option("--axes", arguments.axes,
                  "The input's axes in their new order, as in NumPy.\n"
                  "With none, they are reversed")
      ->type_name("2,0,1");
  command
      .add_option("--delimiter", arguments.delimiter,
                  "What separates a table's cells: one character, tab or blanks.\n"
                  "With none, it is guessed")
      ->type_name("C");
  command.footer(
      "A table's cells may be separated by blanks, tabs, commas or semicolons,\n"
      "and stay as they were written.\n\n"
      "Examples:\n"
      "  transom transpose table.csv\n"
      "  transom transpose matrix.npy -o transposed.npy --device gpu --verify --time\n"
      "  transom transpose image.npy -o planes.npy --axes 2,0,1");
  return command;
}

CLI::App& add_bench(CLI::App& app, BenchArguments& arguments, SharedOptions& options) {
  CLI::App& command = add_command(app, "bench", "Time verified work against a plain copy", options);
  command.add_option("--cases", arguments.cases, "A table of cases to use in place of the standard ones")
      ->type_name("FILE");
  command
      .add_option("--suite", arguments.suite,
                  "Only this suite; matrix, tensor and ttc run by default, fused and sum do not")
      ->type_name("NAME");
  return command;
}

void run(int argc, char** argv) {
  CLI::App app("Transom transposes matrices and tensors at the speed of a copy, on GPUs and CPUs.",
               "transom");
  app.set_version_flag("--version", "transom " TRANSOM_VERSION_TEXT, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.footer(
      "Run 'transom COMMAND --help' for a command's options.\n"
      "Exit status: 0 on success, 1 on a failure, 2 on bad usage.");

  SharedOptions options;
  TransposeArguments transpose_arguments;
  CLI::App const& transpose = add_transpose(app, transpose_arguments, options);
  CLI::App const& devices = add_command(app, "devices", "List the processors and GPUs", options);
  BenchArguments bench_arguments;
  CLI::App const& bench = add_bench(app, bench_arguments, options);

  try {
    app.parse(argc, argv);
  } catch (CLI::Success const& request) {
    std::ostringstream help_or_version;
    app.exit(request, help_or_version);
    print(help_or_version.str());
    return;
  } catch (CLI::ParseError const& error) {
    throw UsageError(error.what());
  }
  if (app.get_subcommands().empty()) {
    print_aside(app.help());
    throw UsageError("a command is required");
  }

  if (options.time_limit) limit_time(*options.time_limit);
  if (options.threads) set_num_threads(*options.threads);
  // Small arrays never ask, and a bad $TRANSOM_NUM_THREADS should fail whatever the size.
  static_cast<void>(num_threads());

  if (transpose.parsed()) run_transpose(transpose_arguments, options);
  if (devices.parsed()) run_devices(options);
  if (bench.parsed()) run_bench(bench_arguments, options);
}

}  // namespace
}  // namespace transom::cli

int main(int argc, char** argv) {
  using namespace transom::cli;
  hold_closed_streams();
  handle_signals();
  try {
    run(argc, argv);
    return 0;
  } catch (UsageError const& error) {
    note(error.what());
    print_aside("Run with --help for the usage.\n");
    return status_bad_usage;
  } catch (std::bad_alloc const&) {
    print_aside("transom: out of memory\n");
  } catch (std::exception const& error) {
    note(error.what());
  }
  return status_failure;
}
