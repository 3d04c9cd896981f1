#include "grammar/grammar.hpp"

#include <charconv>
#include <type_traits>
#include <utility>

#include "exec/device/choice.hpp"

namespace transom::cli {
namespace {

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

}  // namespace

CLI::Validator whole_number(std::int64_t least, std::int64_t most) {
  // CLI11 would read 010 as octal, so the number is handed back in plain digits.
  auto const check = [=](std::string& text) -> std::string {
    auto const number = to_number<std::int64_t>(text);
    if (!number || *number < least || *number > most) {
      return "'" + text + "' is not a whole number from " + std::to_string(least) +
             (most == INT64_MAX ? " up" : " to " + std::to_string(most));
    }
    text = std::to_string(*number);
    return {};
  };
  return {check, ""};
}

CLI::App& add_command(Grammar& grammar, char const* name, char const* summary, std::function<void()> run,
                      CommandKind kind) {
  CLI::App& command = *grammar.app.add_subcommand(name, summary);
  grammar.commands.push_back({&command, std::move(run)});
  SharedOptions& options = grammar.options;
  std::string const group = "Shared options";
  if (kind == CommandKind::computation) {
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
  }
  command.add_option("--time-limit", options.time_limit, "Give up after this long, with status 1")
      ->type_name("SECONDS")
      ->check(check_positive<double>)
      ->group(group);
  command.add_flag("--json", options.json, "Write the report as JSON")->group(group);
  return command;
}

CLI::Option* add_arch_option(CLI::App& command, std::optional<std::string>& arch) {
  return command
      .add_option(
          "--arch", arch,
          "sm_10 to sm_121, gfx900 to gfx1201, or a card such as T4.\nWith none, the GPU present, else sm_90")
      ->type_name("ARCH");
}

}  // namespace transom::cli
