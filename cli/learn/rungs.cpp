#include "learn/rungs.hpp"
#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <memory>
#include "architecture.hpp"
#include "console.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/inventory.hpp"
#include "transom/copy.hpp"

namespace transom::cli {

using ladders::Ladder;
using ladders::Rung;
using ladders::Task;

namespace {

constexpr double most_emulator_steps = 1 << 27;
constexpr int seconds_at_most_steps = 20;  ///< Roughly, on one core.

/// A step is an element, a thread, or eight of the multiplications that whole blocks make.
double emulator_steps(Rung const& rung, ladders::Problem const& problem,
                      std::optional<ladders::Launch> const& launch) {
  auto const volume = [](hardware::Dim3 const& sizes) { return 1.0 * sizes.x * sizes.y * sizes.z; };
  auto const [m, n, k] = problem.arrays.sizes;
  double const threads = launch ? volume(launch->grid) * volume(launch->block) : 0;
  double results = std::max(volume({m, n}), threads);
  if (problem.task != Task::matmul) return results;
  if (launch && rung.kernel->cover == ladders::Cover::tiles)
    results = volume(launch->grid) * rung.kernel->span * rung.kernel->span;
  return std::max({results, results * k / 8, volume({m, k}), volume({k, n})});
}

}  // namespace

Ladder const& ladder_named(std::string_view name) {
  auto const found = std::ranges::find(ladders::ladders(), name, &Ladder::name);
  if (found != ladders::ladders().end()) return *found;
  throw UsageError(fmt::format("'{}' is not a ladder; they are transpose, fused, matmul, add and sum", name));
}

Rung const& rung_named(Ladder const& ladder, std::string_view name) {
  if (Rung const* const rung = ladder.find(name)) return *rung;
  throw UsageError(fmt::format("--kernel: '{}' is not a rung of the {} ladder, which has {}", name,
                               ladder.name, ladder.rung_names()));
}

ladders::LaunchRequest launch_of(KernelArguments const& arguments, bool is_for_kernel) {
  if ((arguments.grid || arguments.block) && !is_for_kernel)
    throw UsageError("--grid and --block change the launch of one textbook kernel, which --kernel must name");
  ladders::LaunchRequest launch;
  if (arguments.grid) launch.grid = parse_dim3("--grid", *arguments.grid);
  if (arguments.block) launch.block = parse_dim3("--block", *arguments.block);
  return launch;
}

std::optional<RungChoice> choose_rung(Ladder const& ladder, KernelArguments const& arguments) {
  Rung const* const rung = arguments.name ? &rung_named(ladder, *arguments.name) : nullptr;
  ladders::LaunchRequest const launch = launch_of(arguments, rung != nullptr && rung->kernel);
  if (rung == nullptr) return std::nullopt;
  if (rung->kind == Rung::Kind::memcpy)
    throw UsageError("--kernel: memcpy is only a ceiling, and transposes nothing");
  return RungChoice{ladder, *rung, launch};
}

ladders::Venue choose_venue(SharedOptions const& options, std::optional<std::string> const& arch) {
  bool const wants_gpu = options.device != "auto" && options.device != "cpu";
  if (arch && wants_gpu) throw UsageError("--arch is for the emulator; a GPU from --device has its own");
  std::optional<Device> gpu;
  if (wants_gpu) gpu = device::choose(options.device);
  if (options.device == "auto" && !arch) gpu = device::find_gpu();
  return {gpu, gpu ? device::describe(*gpu).limits.value() : arch ? chosen_gpu(arch, options) : arch::h100()};
}

ladders::Sizes parse_sizes(std::string_view option, std::string_view text, Task task) {
  auto const [x, y, z] = parse_dim3(option, text);
  auto const count = 1 + std::ranges::count_if(text, [](char c) { return c == 'x' || c == 'X' || c == ','; });
  if (count == 3 && task != Task::matmul)
    throw UsageError(fmt::format("{}: only matmul takes three sizes", option));
  if (task == Task::add || task == Task::sum) return {1, x * y};
  std::int64_t const n = count == 1 ? x : y;
  return {x, n, task != Task::matmul ? 1 : count == 3 ? z : n};
}

std::string sizes_text(ladders::Sizes const& sizes, Task task) {
  if (task == Task::add || task == Task::sum) return std::to_string(sizes.n);
  return dim3_text({sizes.m, sizes.n, sizes.k}, task == Task::matmul ? 3 : 2);
}

void check_launch(RungChoice const& choice, ladders::Problem const& problem, ladders::Venue const& venue) {
  std::optional<ladders::Launch> launch;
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

namespace {

using ladders::Task;

ladders::Sizes sizes_for(RungChoice const& choice, std::span<ConstView const> operands) {
  for (ConstView const& operand : operands) {
    if (operand.rank() != 2) {
      throw UsageError(fmt::format("--kernel {} takes matrices, not an array of shape {}", choice.rung.name,
                                   to_string(operand.shape())));
    }
  }
  Dims const& a = operands.front().shape();
  Dims const& b = operands.back().shape();
  if (choice.ladder.task == Task::matmul) return {a[0], b[1], a[1]};
  if (choice.ladder.task == Task::fused && b != Dims{a[1], a[0]}) {
    throw UsageError(fmt::format("--kernel {} does not broadcast: for A of shape {}, B must be {}, not {}",
                                 choice.rung.name, to_string(a), to_string(Dims{a[1], a[0]}), to_string(b)));
  }
  return {a[0], a[1]};
}

void convert(View const& out, ConstView const& in) {
  if (in.dtype() == out.dtype()) return copy(out, in);
  evaluate(out, Expression(fmt::format("A.astype('{}')", to_string(out.dtype()))), {{"A", in}});
}

/// What the rung's `run` keeps alive.
using Buffers = std::vector<device::Buffer>;

/// The textbook kernels know only C order, one dtype and aligned elements.
ConstView in_plain_form(ConstView const& array, DType dtype, Buffers& buffers) {
  View const plain(buffers.emplace_back(array.size() * dtype.size()).data(), dtype, array.shape());
  convert(plain, array);
  return plain;
}

ladders::Venue venue_for(ladders::Rung const& rung, SharedOptions const& options) {
  if (!rung.is_for_cpu()) return choose_venue(options);
  if (options.device != "auto" && options.device != "cpu")
    throw UsageError(
        fmt::format("--kernel {} runs on the CPU, not on --device {}", rung.name, options.device));
  return {};
}

}  // namespace

void use_rung(RungChoice const& choice, std::span<ConstView const> operands, Computation& computation,
              Job& job) {
  ladders::Rung const& rung = choice.rung;
  Task const task = choice.ladder.task;
  DType const dtype = working_dtype(task, computation.dtype);
  ladders::Problem const problem{task, dtype, {.sizes = sizes_for(choice, operands)}};
  if (rung.kernel || rung.kind == ladders::Rung::Kind::plain_loop) kernel_type(task, dtype);
  ladders::Venue venue;
  job.start_device([&] { return (venue = venue_for(rung, job.options())).memory_for(rung); });
  if (problem.arrays.sizes.m > 0 && problem.arrays.sizes.n > 0) check_launch(choice, problem, venue);
  Report& report = job.report();
  report.kernel = rung.name;
  report.emulated = venue.emulates(rung);
  if (report.emulated)
    note(fmt::format("{} is emulated on the CPU, as no GPU is in use, and so is not timed", rung.name));

  auto const buffers = std::make_shared<Buffers>();
  computation.inputs.clear();
  for (ConstView const& operand : operands) {
    ConstView const cast = in_plain_form(operand, computation.dtype, *buffers);
    computation.inputs.push_back(dtype == computation.dtype ? cast : in_plain_form(cast, dtype, *buffers));
  }
  void* const wide =
      dtype == computation.dtype
          ? nullptr
          : buffers
                ->emplace_back(problem.arrays.sizes.m * problem.arrays.sizes.n * dtype.size(), report.device)
                .data();
  // It is prepared in the first run, which `--time` does not count.
  computation.run = [=, &rung, launch = choice.launch, call = std::function<void()>(), keep = buffers](
                        View const& out, std::span<ConstView const> inputs) mutable {
    ladders::Problem placed = problem;
    placed.arrays = {wide != nullptr ? wide : out.data(), inputs.front().data(), inputs.back().data(),
                     problem.arrays.sizes};
    if (!call) call = prepare(rung, placed, venue, launch);
    call();
    if (wide != nullptr) convert(out, placed.out(out.device()));
  };
}

}  // namespace transom::cli
