// The commands, their options and their help. Only this folder sees the argument parser: a command's work is
// a plain struct of its arguments and a function, in a file of its own.
#pragma once

#include <CLI/CLI.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "learn/rungs.hpp"
#include "shared_options.hpp"

namespace transom::cli {

/// A question computes on no device, so of the shared options it takes only `--json` and `--time-limit`.
enum class CommandKind { computation, question };

struct Grammar {
  struct Command {
    CLI::App const* app;
    std::function<void()> run;
  };

  CLI::App app;
  SharedOptions options;
  std::vector<Command> commands;
  /// Each may change the words before they are parsed.
  std::vector<std::function<void(std::vector<std::string>&)>> rewrites;
};

/// Adds a command that takes the shared options. `run` is called if it is the one chosen.
CLI::App& add_command(Grammar& grammar, char const* name, char const* summary, std::function<void()> run,
                      CommandKind kind = CommandKind::computation);

template <class Arguments>
struct CommandWith {
  CLI::App& command;
  Arguments& arguments;  ///< They live as long as the grammar.
};

template <class Arguments>
CommandWith<Arguments> add_command(Grammar& grammar, char const* name, char const* summary,
                                   void (*run)(Arguments const&, SharedOptions const&),
                                   CommandKind kind = CommandKind::computation) {
  auto const arguments = std::make_shared<Arguments>();
  return {add_command(
              grammar, name, summary, [=, &grammar] { run(*arguments, grammar.options); }, kind),
          *arguments};
}

/// `--arch`, for `chosen_gpu`.
CLI::Option* add_arch_option(CLI::App& command, std::optional<std::string>& arch);

/// `--grid` and `--block`.
void add_launch_options(CLI::App& command, KernelArguments& kernel);

/// For `transform`: a whole number from `least` to `most`, in decimal.
CLI::Validator whole_number(std::int64_t least, std::int64_t most = INT64_MAX);

// In the order that the help lists them.
void add_array_commands(Grammar& grammar);
void add_machine_commands(Grammar& grammar);
void add_lessons(Grammar& grammar);
void add_questions(Grammar& grammar);

}  // namespace transom::cli
