// A back end that compiles each kernel as a GPU's would, and runs its PTX in the interpreter of `transom
// check`. Any race, stray access or uninitialised value fails the call.
#pragma once

#include <map>

#include "gpu/runtime/cuda/cuda.hpp"
#include "learn/check/check.hpp"
#include "learn/emulator/backend.hpp"
#include "os/fail.hpp"

namespace transom {

class CheckedPtx final : public emulator::Backend {
 public:
  /// A kernel's pointer can lie outside its array, as for a piece of a concatenation. So arrays are kept
  /// apart.
  static constexpr std::size_t margin = 1 << 18;

  /// `regions` hold all of the call's arrays.
  explicit CheckedPtx(std::vector<std::span<std::byte>> regions)
      : Backend(1, plain_h100()), regions_(std::move(regions)) {}

  [[nodiscard]] std::byte* scratch(std::size_t bytes) override {
    std::byte* const start = Backend::scratch(bytes + alignment + 2 * margin) + margin;
    return regions_.emplace_back(start + (alignment - skew_of(start)), bytes).data();
  }

 private:
  static constexpr std::size_t alignment = 256;

  /// Less what the interpreter lacks.
  static arch::GpuLimits plain_h100() {
    arch::GpuLimits gpu = arch::h100();
    gpu.has_clusters = false;
    gpu.tensor_cores = arch::TensorCores::none;
    return gpu;
  }

  static std::size_t skew_of(void const* address) {
    return reinterpret_cast<std::uintptr_t>(address) % alignment;
  }

  static check::Compiled const& compiled(std::string const& source) {
    static std::map<std::string, check::Compiled> all;
    if (!all.contains(source)) {
      check::Compiled& made =
          all.try_emplace(source, gpu::cuda::compile_with_options(
                                      gpu::cuda::locate_nvrtc(gpu::cuda::newest_nvrtc), source, "compute_90",
                                      {"-std=c++20", "--fmad=false", "-default-device", "-lineinfo"})
                                      .first)
              .first->second;
      made.entry = &*std::ranges::find(made.module.functions, true, &check::ptx::Function::is_kernel);
    }
    return all.at(source);
  }

  void take(gpu::Launch const& launch, LoopNest const* nest) override {
    std::visit(
        [&](auto const& work) {
          if constexpr (requires { kernel_call(work, limits()); }) {
            interpret(kernel_call(work, limits()));
          } else {
            Backend::take(launch, nest);
          }
        },
        launch);
  }

  /// Each array begins a little early, so that it is aligned as it is on the host.
  [[nodiscard]] check::Arguments arguments_of(gpu::KernelArguments const& given) const {
    check::Arguments made;
    for (std::span<std::byte> const region : regions_) {
      std::string bytes(skew_of(region.data()), '\0');
      bytes.append(reinterpret_cast<char const*>(region.data()), region.size());
      made.arrays.push_back({fmt::format("region {}", made.arrays.size()),
                             uint8,
                             {},
                             std::ssize(bytes),
                             check::filled_with(bytes)});
    }
    check::Parameter& parameter = made.parameters.emplace_back(
        std::string(reinterpret_cast<char const*>(given.bytes.data()), given.bytes.size()));
    for (std::size_t const field : given.addresses) {
      std::byte const* address = nullptr;
      std::memcpy(static_cast<void*>(&address), &given.bytes[field], sizeof address);
      if (address == nullptr) continue;
      auto const nearest = std::ranges::min_element(regions_, {}, [&](std::span<std::byte> region) {
        return std::max(region.data() - address, address + 1 - region.data() - std::ssize(region));
      });
      check::Word const offset = address - nearest->data() + skew_of(nearest->data());
      std::memcpy(&parameter.bytes[field], &offset, sizeof offset);
      parameter.pointers.emplace_back(field, nearest - regions_.begin());
    }
    return made;
  }

  void interpret(gpu::KernelCall const& call) {
    check::Check check(compiled(call.source()), arguments_of(call.arguments),
                       {limits(), {call.shape.blocks}, {call.shape.threads}, call.shape.shared_bytes},
                       4LL << 30);
    check::Findings const findings = check.run(true);
    if (findings.stopped)
      fail(ErrorCode::device_failure, "{} stops: {}", call.name, findings.stopped->second.what);
    for (auto const& [fault, line, other, witness] : findings.errors) {
      fail(ErrorCode::device_failure, "{}:{} (see line {}): thread {} of block {} {}",
           findings.files[line.file], line.number, other.value_or(check::Line{}).number, witness.thread.x,
           witness.block.x, witness.what);
    }
    for (std::size_t at = 0; std::span<std::byte> const region : regions_) {
      std::vector<std::byte> bytes(check.array(at).bytes);
      check::Memory::read(check.array(at++), 0, bytes);
      std::ranges::copy(std::span(bytes).last(region.size()), region.begin());
    }
  }

  std::vector<std::span<std::byte>> regions_;
};

}  // namespace transom
