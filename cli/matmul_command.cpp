#include "matmul_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/choice.hpp"
#include "evaluation.hpp"
#include "io/byte_size.hpp"
#include "ops/evaluate.hpp"
#include "ops/stream_product.hpp"
#include "progress_bar.hpp"
#include "transom/matmul.hpp"

namespace transom::cli {
namespace {

/// 0 leaves it to the library.
std::size_t memory_limit(std::optional<std::string> const& text) {
  if (!text) return 0;
  if (auto const bytes = io::parse_byte_size(*text); bytes >= ops::least_streaming_memory) return *bytes;
  throw UsageError(fmt::format("--memory: '{}' is not a size of at least 1M, such as 512M or 40G", *text));
}

/// A file that is named twice is read once, which a pipe needs.
Bindings factors_in(std::string const& a, std::string const& b) {
  Bindings bindings;
  bindings.files = {{a, {"A"}}};
  if (a == b) {
    bindings.files[0].names.emplace_back("B");
  } else {
    bindings.files.push_back({b, {"B"}});
  }
  return bindings;
}

std::int64_t terms_of(Computation const& product) {
  ConstView const& a = product.inputs.front();
  return a.shape()[a.rank() - 1];
}

double count_operations(Computation const& product) {
  double operations = 2 * static_cast<double>(terms_of(product));
  for (std::int64_t const extent : product.shape) operations *= static_cast<double>(extent);
  return operations;
}

/// Starting a GPU takes about a second, in which a few cores do some 10^11 operations. They also do ten or
/// more in the time that a byte takes to cross the bus.
bool deserves_gpu(Computation const& product) {
  double bytes = static_cast<double>(product.dtype.size());
  for (std::int64_t const extent : product.shape) bytes *= static_cast<double>(extent);
  for (ConstView const& in : product.inputs) bytes += static_cast<double>(in.size() * in.dtype().size());
  return count_operations(product) >= std::max(2e11, 100 * bytes);
}

}  // namespace

void run_matmul(MatmulArguments const& arguments, SharedOptions const& options) {
  io::TextOptions const text = options_of(arguments.text);
  check_delimiter_of_numbers(text);
  std::size_t const memory = memory_limit(arguments.memory);
  auto const rung = choose_rung(ladder_of(classics::Task::matmul), arguments.kernel);
  if (rung && arguments.memory)
    throw UsageError("--memory is not for --kernel, whose matrices are on the GPU whole");

  auto const as_product = [&](Computation& product, Job& job) {
    job.report().operations = count_operations(product);
    if (rung) return;
    if (options.device == "auto" && deserves_gpu(product))
      job.start_device([] { return device::find_gpu().value_or(Device::cpu()); });
    if (terms_of(product) < 2) job.report().device = Device::cpu();  // With nothing to add, nothing moves.
    Device const device = job.report().device;
    product.stays_on_host = true;
    product.run = [&text, memory, device](View const& out, std::span<ConstView const> factors) {
      ProgressBar bar("multiplying");
      matmul(out, factors.front(), factors.back(),
             {.dtype = text.dtype,
              .device = device,
              .memory = memory,
              .progress = [](void* context, double done) { static_cast<ProgressBar*>(context)->show(done); },
              .progress_context = &bar});
    };
  };
  auto const result_for = [](std::span<ConstView const> factors, Options const& how) {
    return ops::matmul_result(factors.front(), factors.back(), how);
  };
  run_evaluation({Expression("A @ B"),
                  factors_in(arguments.a, arguments.b),
                  arguments.text,
                  std::nullopt,
                  arguments.output,
                  rung,
                  {},
                  as_product,
                  result_for},
                 options);
}

}  // namespace transom::cli
