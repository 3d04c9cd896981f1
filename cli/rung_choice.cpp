#include "rung_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "architecture.hpp"
#include "device/choice.hpp"
#include "device/inventory.hpp"

namespace transom::cli {

using classics::Ladder;
using classics::Rung;
using classics::Task;

namespace {

constexpr double most_emulator_steps = 1 << 27;
constexpr int seconds_at_most_steps = 20;  ///< Roughly, on one core.

/// A step is an element, a thread, or eight of the multiplications that whole blocks make.
double emulator_steps(Rung const& rung, classics::Problem const& problem,
                      std::optional<classics::Launch> const& launch) {
  auto const volume = [](hardware::Dim3 const& sizes) { return 1.0 * sizes.x * sizes.y * sizes.z; };
  auto const [m, n, k] = problem.arrays.sizes;
  double const threads = launch ? volume(launch->grid) * volume(launch->block) : 0;
  double results = std::max(volume({m, n}), threads);
  if (problem.task != Task::matmul) return results;
  if (launch && rung.kernel->cover == classics::Cover::tiles)
    results = volume(launch->grid) * rung.kernel->span * rung.kernel->span;
  return std::max({results, results * k / 8, volume({m, k}), volume({k, n})});
}

}  // namespace

Ladder const& ladder_named(std::string_view name) {
  auto const found = std::ranges::find(classics::ladders(), name, &Ladder::name);
  if (found != classics::ladders().end()) return *found;
  throw UsageError(fmt::format("'{}' is not a ladder; they are transpose, fused, matmul, add and sum", name));
}

Rung const& rung_named(Ladder const& ladder, std::string_view name) {
  if (Rung const* const rung = ladder.find(name)) return *rung;
  throw UsageError(fmt::format("--kernel: '{}' is not a rung of the {} ladder, which has {}", name,
                               ladder.name, ladder.rung_names()));
}

classics::LaunchRequest launch_of(KernelArguments const& arguments, bool is_for_kernel) {
  if ((arguments.grid || arguments.block) && !is_for_kernel)
    throw UsageError("--grid and --block change the launch of one textbook kernel, which --kernel must name");
  classics::LaunchRequest launch;
  if (arguments.grid) launch.grid = parse_dim3("--grid", *arguments.grid);
  if (arguments.block) launch.block = parse_dim3("--block", *arguments.block);
  return launch;
}

std::optional<RungChoice> choose_rung(Ladder const& ladder, KernelArguments const& arguments) {
  Rung const* const rung = arguments.name ? &rung_named(ladder, *arguments.name) : nullptr;
  classics::LaunchRequest const launch = launch_of(arguments, rung != nullptr && rung->kernel);
  if (rung == nullptr) return std::nullopt;
  if (rung->kind == Rung::Kind::memcpy)
    throw UsageError("--kernel: memcpy is only a ceiling, and transposes nothing");
  return RungChoice{ladder, *rung, launch};
}

classics::Venue choose_venue(SharedOptions const& options, std::optional<std::string> const& arch) {
  bool const wants_gpu = options.device != "auto" && options.device != "cpu";
  if (arch && wants_gpu) throw UsageError("--arch is for the emulator; a GPU from --device has its own");
  std::optional<Device> gpu;
  if (wants_gpu) gpu = device::choose(options.device);
  if (options.device == "auto" && !arch) gpu = device::find_gpu();
  return {gpu, gpu ? device::describe(*gpu).limits.value() : arch ? chosen_gpu(arch, options) : arch::h100()};
}

classics::Sizes parse_sizes(std::string_view option, std::string_view text, Task task) {
  auto const [x, y, z] = parse_dim3(option, text);
  auto const count = 1 + std::ranges::count_if(text, [](char c) { return c == 'x' || c == 'X' || c == ','; });
  if (count == 3 && task != Task::matmul)
    throw UsageError(fmt::format("{}: only matmul takes three sizes", option));
  if (task == Task::add || task == Task::sum) return {1, x * y};
  std::int64_t const n = count == 1 ? x : y;
  return {x, n, task != Task::matmul ? 1 : count == 3 ? z : n};
}

std::string sizes_text(classics::Sizes const& sizes, Task task) {
  if (task == Task::add || task == Task::sum) return std::to_string(sizes.n);
  return dim3_text({sizes.m, sizes.n, sizes.k}, task == Task::matmul ? 3 : 2);
}

void check_launch(RungChoice const& choice, classics::Problem const& problem, classics::Venue const& venue) {
  std::optional<classics::Launch> launch;
  if (choice.rung.kernel)
    as_usage([&] { launch = plan_launch(choice.rung, problem, venue.limits, choice.launch); });
  double const excess = emulator_steps(choice.rung, problem, launch) / most_emulator_steps;
  if (!venue.emulates(choice.rung) || excess <= 1) return;
  Task const task = problem.task;
  bool const is_vector = task == Task::add || task == Task::sum;
  int const enough = is_vector ? 1 << 27 : task == Task::matmul ? 1024 : 8192;
  throw UsageError(fmt::format(
      "no GPU is in use, and emulating {} at {}{} would take about {:.0f} seconds of processor time, where "
      "the limit "
      "is {}. A size of {} would do{}, and the rung transom-cpu takes any",
      choice.rung.name, sizes_text(problem.arrays.sizes, task), choice.launch.grid ? " with that grid" : "",
      std::ceil(excess * seconds_at_most_steps), seconds_at_most_steps, enough,
      choice.launch.grid || choice.launch.block ? " under the rung's own launch" : ""));
}

}  // namespace transom::cli
