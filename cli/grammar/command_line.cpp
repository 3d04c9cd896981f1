#include "grammar/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "console.hpp"
#include "grammar/grammar.hpp"
#include "interruption.hpp"
#include "transom/threads.hpp"

namespace transom::cli {
namespace {

/// CLI11 lists such words backwards, and does not say what was probably meant.
std::string explain_extra_words(CLI::App const& app) {
  std::vector<std::string> const words = app.remaining(true);
  std::string message = fmt::format("not expected: {}", fmt::join(words, " "));
  if (words.empty() || words[0].starts_with('-')) return message;
  if (app.get_subcommands().empty()) {
    std::vector<std::string> names;
    for (CLI::App const* const command : app.get_subcommands({})) names.push_back(command->get_name());
    return fmt::format("'{}' is not a command; they are {}", words[0], fmt::join(names, ", "));
  }
  CLI::App const& command = *app.get_subcommands().front();
  CLI::Option const* const axes = command.get_option_no_throw("--axes");
  if (axes != nullptr && axes->count() > 0 && words[0].find_first_not_of("0123456789,") == std::string::npos)
    return message + "; --axes takes one word, such as 2,0,1";
  CLI::Option const* const output = command.get_option_no_throw("--output");
  return output != nullptr && output->count() == 0 ? message + "; an output file follows -o" : message;
}

}  // namespace

void run_command_line(std::vector<std::string> words) {
  Grammar grammar;
  CLI::App& app = grammar.app;
  app.name("transom");
  app.description(
      "Transom transposes and combines matrices and tensors at the speed of a copy, on GPUs and CPUs.");
  app.set_version_flag("--version", "transom " TRANSOM_VERSION_TEXT, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.footer(
      "Run 'transom COMMAND --help' for a command's options.\n"
      "Exit status: 0 on success, 1 on a failure, 2 on bad usage.");

  add_array_commands(grammar);
  add_machine_commands(grammar);
  add_lessons(grammar);
  add_questions(grammar);

  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  for (auto const& rewrite : grammar.rewrites) rewrite(words);
  std::ranges::reverse(words);  // As CLI11 wants them.
  try {
    app.parse(words);
  } catch (CLI::Success const& request) {
    std::ostringstream help_or_version;
    app.exit(request, help_or_version);
    print(help_or_version.str());
    return;
  } catch (CLI::ExtrasError const&) {
    throw UsageError(explain_extra_words(app));
  } catch (CLI::ParseError const& error) {
    throw UsageError(error.what());
  }
  if (app.get_subcommands().empty()) {
    print_aside(app.help());
    throw UsageError("a command is required");
  }

  SharedOptions const& options = grammar.options;
  if (options.time_limit) limit_time(*options.time_limit);
  if (options.threads) set_num_threads(*options.threads);
  // Small arrays never ask, and a bad $TRANSOM_NUM_THREADS should fail whatever the size.
  static_cast<void>(num_threads());

  for (Grammar::Command const& command : grammar.commands) {
    if (command.app->parsed()) command.run();
  }
}

}  // namespace transom::cli
