#include "rung_computation.hpp"

#include <fmt/core.h>

#include <memory>

#include "console.hpp"
#include "transom/copy.hpp"

namespace transom::cli {
namespace {

using classics::Task;

classics::Sizes sizes_for(RungChoice const& choice, std::span<ConstView const> operands) {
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

classics::Venue venue_for(classics::Rung const& rung, SharedOptions const& options) {
  if (!rung.is_for_cpu()) return choose_venue(options);
  if (options.device != "auto" && options.device != "cpu")
    throw UsageError(
        fmt::format("--kernel {} runs on the CPU, not on --device {}", rung.name, options.device));
  return {};
}

}  // namespace

void use_rung(RungChoice const& choice, std::span<ConstView const> operands, Computation& computation,
              Job& job) {
  classics::Rung const& rung = choice.rung;
  Task const task = choice.ladder.task;
  DType const dtype = working_dtype(task, computation.dtype);
  classics::Problem const problem{task, dtype, {.sizes = sizes_for(choice, operands)}};
  if (rung.kernel || rung.kind == classics::Rung::Kind::plain_loop) kernel_type(task, dtype);
  classics::Venue venue;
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
    classics::Problem placed = problem;
    placed.arrays = {wide != nullptr ? wide : out.data(), inputs.front().data(), inputs.back().data(),
                     problem.arrays.sizes};
    if (!call) call = prepare(rung, placed, venue, launch);
    call();
    if (wide != nullptr) convert(out, placed.out(out.device()));
  };
}

}  // namespace transom::cli
