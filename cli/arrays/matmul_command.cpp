#include "arrays/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "arrays/evaluation.hpp"
#include "exec/device/choice.hpp"
#include "exec/evaluate.hpp"
#include "exec/streamed_matmul.hpp"
#include "io/byte_size.hpp"
#include "progress_bar.hpp"
#include "transom/matmul.hpp"

namespace transom::cli {
namespace {

/// 0 leaves it to the library.
std::size_t memory_limit(std::optional<std::string> const& text) {
  if (!text) return 0;
  if (auto const bytes = io::parse_byte_size(*text); bytes >= exec::least_streaming_memory) return *bytes;
  throw UsageError(fmt::format("--memory: '{}' is not a size of at least 1M, such as 512M or 40G", *text));
}

/// 0 stands for 2^64.
std::optional<std::uint64_t> modulus_of(std::optional<std::string> const& text) {
  if (!text) return std::nullopt;
  if (*text == "18446744073709551616" || *text == "2^64") return 0;
  std::uint64_t modulus = 0;
  char const* const end = text->data() + text->size();
  if (std::from_chars(text->data(), end, modulus).ptr == end && modulus >= 2) return modulus;
  throw UsageError(fmt::format("--modulus: '{}' is not a whole number from 2 to 2^64, in digits", *text));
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

std::int64_t terms_of(Computation const& matmul) {
  ConstView const& a = matmul.inputs.front();
  return a.shape()[a.rank() - 1];
}

double count_operations(Computation const& matmul) {
  double operations = 2 * static_cast<double>(terms_of(matmul));
  for (std::int64_t const extent : matmul.shape) operations *= static_cast<double>(extent);
  return operations;
}

/// Starting a GPU takes about a second, in which a few cores do some 10^11 operations. They also do ten or
/// more in the time that a byte takes to cross the bus.
bool deserves_gpu(Computation const& matmul) {
  double bytes = static_cast<double>(matmul.dtype.size());
  for (std::int64_t const extent : matmul.shape) bytes *= static_cast<double>(extent);
  for (ConstView const& in : matmul.inputs) bytes += static_cast<double>(in.size() * in.dtype().size());
  return count_operations(matmul) >= std::max(2e11, 100 * bytes);
}

}  // namespace

void run_matmul(MatmulArguments const& arguments, SharedOptions const& options) {
  io::TextOptions const text = options_of(arguments.text);
  check_delimiter_of_numbers(text);
  std::size_t const memory = memory_limit(arguments.memory);
  auto const rung = choose_rung(ladder_of(ladders::Task::matmul), arguments.kernel);
  if (rung && arguments.memory)
    throw UsageError("--memory is not for --kernel, whose matrices are on the GPU whole");

  std::optional<std::uint64_t> const modulus = modulus_of(arguments.modulus);
  if (rung && modulus) throw UsageError("--modulus is not for --kernel");

  auto const as_matmul = [&](Computation& matmul, Job& job) {
    job.report().operations = count_operations(matmul);
    if (rung) return;
    if (options.device == "auto" && deserves_gpu(matmul))
      job.start_device([] { return device::find_gpu().value_or(Device::cpu()); });
    if (terms_of(matmul) < 2) job.report().device = Device::cpu();  // With nothing to add, nothing moves.
    Device const device = job.report().device;
    matmul.stays_on_host = true;
    matmul.run = [&text, memory, device, modulus](View const& out, std::span<ConstView const> factors) {
      ProgressBar bar("multiplying");
      transom::matmul(
          out, factors.front(), factors.back(),
          {.dtype = text.dtype,
           .device = device,
           .memory = memory,
           .progress = [](void* context, double done) { static_cast<ProgressBar*>(context)->show(done); },
           .progress_context = &bar,
           .modulus = modulus});
    };
  };
  auto const result_for = [&](std::span<ConstView const> factors, Options const& how) {
    return exec::Evaluation::matmul(modulus).result({{"a", factors.front()}, {"b", factors.back()}},
                                                    how.dtype);
  };
  run_evaluation({Expression(!modulus        ? "A @ B"
                             : *modulus == 0 ? "matmul(A, B, modulus=2 ** 64)"
                                             : fmt::format("matmul(A, B, modulus={})", *modulus)),
                  factors_in(arguments.a, arguments.b),
                  arguments.text,
                  std::nullopt,
                  arguments.output,
                  rung,
                  {},
                  as_matmul,
                  result_for},
                 options);
}

}  // namespace transom::cli
