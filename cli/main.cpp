// The command line: its grammar, its help and its exit statuses. Each command's work is in a file of its own.
#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>
#include <new>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "bench_command.hpp"
#include "console.hpp"
#include "device/choice.hpp"
#include "devices_command.hpp"
#include "eval_command.hpp"
#include "interruption.hpp"
#include "matmul_command.hpp"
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
std::optional<Number> to_number(std::string const& text) {
  Number value = 0;
  char const* const end = text.data() + text.size();
  auto const parsed = std::from_chars(text.data(), end, value);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

template <class Number>
std::string check_positive(std::string const& text) {
  if (to_number<Number>(text) > 0) return {};
  return "'" + text + "' is not a " + (std::is_integral_v<Number> ? "whole " : "") + "number above 0";
}

/// CLI11 would read 010 as octal, so the number is handed back in plain digits.
std::string check_count(std::string& text) {
  auto const count = to_number<std::int64_t>(text);
  if (!count || *count < 0) return "'" + text + "' is not a whole number from 0 up";
  text = std::to_string(*count);
  return {};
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

void add_output(CLI::App& command, std::string& output) {
  command
      .add_option("-o,--output", output,
                  "Write to this file, which may be an input: .npy, .mtx, or else text.\n"
                  "With none, text goes to standard output")
      ->type_name("OUT");
}

constexpr char const* text_group = "Reading text";

void add_layout_option(CLI::App& command, TextArguments& text) {
  command
      .add_option("--read", text.layout,
                  "Read sizes and arrays from one stream of numbers,\nsuch as 'm n A[m,n] B[n,m]'")
      ->type_name("LAYOUT")
      ->group(text_group);
}

void add_text_options(CLI::App& command, TextArguments& text) {
  auto const add = [&](char const* name, auto& value, char const* type, char const* help) {
    return command.add_option(name, value, help)->type_name(type)->group(text_group);
  };
  add("--dtype", text.dtype, "T",
      "The dtype that numbers are read as or cast to.\nWith none, text is int64 if it is all integers, else "
      "float64");
  add("--delimiter", text.delimiter, "C",
      "What separates cells: one character, tab or blanks.\nWith none, it is guessed");
  add("--decimal", text.decimal, "C", "The decimal mark: . or ,");
  add("--na", text.missing, "TEXT", "A cell that is a missing value, as NA is. May be repeated")
      ->allow_extra_args(false);
  add("--skip-rows", text.skip_rows, "N", "Skip just the first N lines, and look for no header")
      ->transform(CLI::Validator(check_count, ""));
}

void add_skip_columns(CLI::App& command, TextArguments& text) {
  command
      .add_option("--skip-columns", text.skip_columns,
                  "Skip just the first N columns, and look for no labels")
      ->type_name("N")
      ->transform(CLI::Validator(check_count, ""))
      ->group(text_group);
}

CLI::App& add_transpose(CLI::App& app, TransposeArguments& arguments, SharedOptions& options) {
  CLI::App& command = add_command(app, "transpose", "Transpose a .npy array or a text table", options);
  command
      .add_option("IN", arguments.input,
                  "A .npy or .mtx file, or a text table; - is standard input.\n"
                  "With none, a terminal is asked for a matrix")
      ->type_name("");
  add_output(command, arguments.output);
  command
      .add_option("--axes", arguments.axes,
                  "The input's axes in their new order, as in NumPy.\n"
                  "With none, they are reversed")
      ->type_name("2,0,1");
  add_layout_option(command, arguments.text);
  add_text_options(command, arguments.text);
  command.footer(
      "A table's cells may be separated by blanks, tabs, commas or semicolons,\n"
      "and stay as they were written. Only --read and .mtx make numbers of text.\n\n"
      "Examples:\n"
      "  transom transpose table.csv\n"
      "  transom transpose matrix.npy -o transposed.npy --device gpu --verify --time\n"
      "  transom transpose image.npy -o planes.npy --axes 2,0,1");
  return command;
}

CLI::App& add_eval(CLI::App& app, EvalArguments& arguments, SharedOptions& options) {
  CLI::App& command = add_command(app, "eval", "Evaluate an expression over arrays, in one pass", options);
  command.add_option("EXPR", arguments.expression, "An expression as in NumPy")->type_name("")->required();
  command
      .add_option("OPERAND", arguments.operands,
                  "NAME=FILE, for a .npy or .mtx file, a table of numbers, - for\n"
                  "standard input, or a number. With --read, a FILE alone is the stream")
      ->type_name("");
  add_output(command, arguments.output);
  add_layout_option(command, arguments.text);
  add_text_options(command, arguments.text);
  add_skip_columns(command, arguments.text);
  command.footer(
      "Examples:\n"
      "  transom eval '(A + B.T) * (B.T - A)' A=a.npy B=b.csv -o c.npy\n"
      "  transom eval '(A + B.T) * (B.T - A)' --read 'm n A[m,n] B[n,m]' < input.txt\n"
      "  transom eval 'sum((A - mean) ** 2, axis=0)' A=table.tsv mean=2.5");
  return command;
}

CLI::App& add_matmul(CLI::App& app, MatmulArguments& arguments, SharedOptions& options) {
  CLI::App& command = add_command(app, "matmul", "Multiply two matrices; integers are exact", options);
  command.add_option("A", arguments.a, "A .npy or .mtx file, or a table of numbers; - is standard input")
      ->type_name("")
      ->required();
  command.add_option("B", arguments.b, "Likewise")->type_name("")->required();
  add_output(command, arguments.output);
  command
      .add_option(
          "--memory", arguments.memory,
          "Use at most this much of a GPU's memory, such as 40G.\nLarger matrices go through it in panels")
      ->type_name("SIZE");
  add_text_options(command, arguments.text);
  add_skip_columns(command, arguments.text);
  command.footer(
      "Vectors and stacks of matrices multiply as in NumPy. Integers wrap in the\n"
      "result's dtype, which --dtype can widen. With --device auto, a large product\n"
      "goes to a GPU if there is one.\n\n"
      "Examples:\n"
      "  transom matmul a.csv b.csv\n"
      "  transom matmul a.npy b.npy -o c.npy --dtype int32 --memory 20G --verify --time");
  return command;
}

/// CLI11 takes "-A + B" for an option. So an expression that begins with a minus, and is no option of `eval`,
/// is swapped for one that does not, and returned.
std::optional<std::string> hide_leading_minus(std::vector<std::string>& words, CLI::App const& eval) {
  if (words.empty() || words[0] != eval.get_name()) return std::nullopt;
  for (std::size_t at = 1; at < words.size() && words[at].starts_with('-'); ++at) {
    std::string const name = words[at].substr(0, words[at].find('='));
    if (CLI::Option const* const option = eval.get_option_no_throw(name)) {
      at += name == words[at] && option->get_items_expected_max() > 0 ? 1 : 0;
    } else if (name.starts_with("--") && name.find_first_not_of("-abcdefghijklmnopqrstuvwxyz") == name.npos) {
      break;  // More likely a misspelt option than two negations.
    } else {
      return std::exchange(words[at], "0");
    }
  }
  return std::nullopt;
}

CLI::App& add_bench(CLI::App& app, BenchArguments& arguments, SharedOptions& options) {
  CLI::App& command =
      add_command(app, "bench", "Time verified transposes, expressions and products", options);
  command.add_option("--cases", arguments.cases, "A table of cases to use in place of the standard ones")
      ->type_name("FILE");
  command
      .add_option("--suite", arguments.suite,
                  "Only this suite; matrix, tensor and ttc run by default,\nand fused, sum and matmul do not")
      ->type_name("NAME");
  return command;
}

void run(int argc, char** argv) {
  CLI::App app(
      "Transom transposes and combines matrices and tensors at the speed of a copy, on GPUs and CPUs.",
      "transom");
  app.set_version_flag("--version", "transom " TRANSOM_VERSION_TEXT, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.footer(
      "Run 'transom COMMAND --help' for a command's options.\n"
      "Exit status: 0 on success, 1 on a failure, 2 on bad usage.");

  SharedOptions options;
  TransposeArguments transpose_arguments;
  CLI::App const& transpose = add_transpose(app, transpose_arguments, options);
  EvalArguments eval_arguments;
  CLI::App const& eval = add_eval(app, eval_arguments, options);
  MatmulArguments matmul_arguments;
  CLI::App const& matmul = add_matmul(app, matmul_arguments, options);
  CLI::App const& devices = add_command(app, "devices", "List the processors and GPUs", options);
  BenchArguments bench_arguments;
  CLI::App const& bench = add_bench(app, bench_arguments, options);

  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  auto const hidden_expression = hide_leading_minus(words, eval);
  std::ranges::reverse(words);  // As CLI11 wants them.
  try {
    app.parse(words);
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
  if (hidden_expression) eval_arguments.expression = *hidden_expression;
  if (eval.parsed()) run_eval(eval_arguments, options);
  if (matmul.parsed()) run_matmul(matmul_arguments, options);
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
