#include "check/command.hpp"

#include <list>

#include "architecture.hpp"
#include "arrays/output.hpp"
#include "check/report.hpp"
#include "console.hpp"
#include "exec/device/choice.hpp"
#include "io/npy/npy.hpp"
#include "os/fail.hpp"
#include "os/limits.hpp"
#include "progress_bar.hpp"

namespace transom::cli {
namespace {

/// Opened before the run, so that a bad path costs no time.
struct SavedArray {
  SavedArray(std::string_view request, check::Arguments const& arguments) {
    std::string_view const index = request.substr(0, request.find('='));
    std::size_t const dot = index.find('.');
    std::string const name = dot == index.npos ? fmt::format("argument {}", index)
                                               : fmt::format("field {} of argument {}", index.substr(dot + 1),
                                                             index.substr(0, dot));
    auto const found = std::ranges::find(arguments.arrays, name, &check::Array::name);
    if (index == request || !request.ends_with(".npy"))
      throw UsageError(fmt::format("--save takes INDEX=FILE.npy, not '{}'", request));
    if (found == arguments.arrays.end())
      throw UsageError(fmt::format("--save: {} is not an array; they count from 0", name));
    std::optional<io::NpyDType> const element = io::npy_dtype_of(found->dtype);
    if (!element)
      throw UsageError(fmt::format("--save: a .npy file cannot hold {}", to_string(found->dtype)));
    array = found - arguments.arrays.begin();
    output.emplace(std::string(request.substr(index.size() + 1)))
        .write(io::format_npy_header(*element, found->shape));
  }

  void write(check::Object const& object) {
    constexpr std::int64_t piece = 1 << 20;
    std::string bytes;
    for (std::int64_t done = 0; done < object.bytes; done += piece) {
      bytes.resize(std::min(piece, object.bytes - done));
      check::Memory::read(object, done, std::as_writable_bytes(std::span(bytes)));
      output.value().write(bytes);
    }
    output.value().commit(os::AtomicFile::Commit::quick);
  }

  std::size_t array = 0;
  std::optional<Output> output;
};

std::optional<Device> real_gpu(CheckArguments const& given, SharedOptions const& options) {
  if (options.device == "auto" || options.device == "cpu") return std::nullopt;
  Device const device = device::choose(options.device);
  if (device.kind() != Device::Kind::cuda)
    throw UsageError("--device: check can run a kernel only on NVIDIA's driver");
  if (!given.settings.empty()) throw UsageError("--set cannot be used with --device");
  return device;
}

bool may_fault_or_hang(check::Findings const& findings) {
  return findings.stopped || std::ranges::any_of(findings.errors, [](check::LineFault const& error) {
           return error.fault != check::Fault::race && error.fault != check::Fault::uninitialized;
         });
}

}  // namespace

void run_check(CheckArguments const& arguments, SharedOptions const& options) {
  std::optional<Device> const gpu = real_gpu(arguments, options);
  check::Launch launch{chosen_gpu(arguments.arch, options), parse_dim3("--grid", arguments.grid),
                       parse_dim3("--block", arguments.block), arguments.shared_bytes};
  launch.most_steps = arguments.most_steps.value_or(launch.most_steps);
  std::optional<Output> page;
  if (std::error_code absent;
      arguments.html && std::filesystem::equivalent(*arguments.html, arguments.source.file, absent))
    throw UsageError("--html names the source file");
  if (arguments.html) page.emplace(*arguments.html);

  check::Compiled const compiled = check::compile(arguments.source, launch.gpu);
  check::Arguments const values =
      as_usage([&] { return parse_arguments(compiled, arguments.words, arguments.settings); });
  std::list<SavedArray> saved;
  for (std::string const& request : arguments.saves) saved.emplace_back(request, values);
  check::Check check(compiled, values, launch, os::available_memory_bytes() / 2);

  CheckReport report{arguments.source.file.lexically_normal(), compiled, launch, {}};
  if (arguments.every_block || !saved.empty() || gpu) {
    ProgressBar bar("running every block");
    report.findings = check.run(true, [&](double fraction) { bar.show(fraction); });
  } else {
    report.findings = check.run(false);
  }
  check::Findings const& findings = report.findings;
  if (gpu && may_fault_or_hang(findings)) {
    note("it is not run on the GPU, where it could fault or hang");
  } else if (gpu) {
    report.on_gpu = run_on_gpu(*gpu, compiled, values, launch, check);
  }

  for (SavedArray& one : saved) {
    if (!findings.stopped) one.write(check.array(one.array));
  }
  if (page) {
    page->write(as_page(report));
    page->commit(os::AtomicFile::Commit::quick);
  }
  print(options.json ? as_json(report) : arguments.annotate ? as_comments(report) : as_text(report));
  if (findings.stopped)
    throw std::runtime_error(saved.empty() ? "the kernel did not end"
                                           : "the kernel did not end, so nothing is saved");
  if (!findings.errors.empty())
    throw std::runtime_error("the kernel has " + how_many(std::ssize(findings.errors), "error"));
}

}  // namespace transom::cli
