// Only the compiler knows how many registers a kernel takes, so this asks it. That needs no GPU.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "arch/architectures.hpp"
#include "gpu/runtime/kernel_cache.hpp"

namespace transom::explain {

class RegisterCounter {
 public:
  explicit RegisterCounter(arch::GpuLimits const& gpu);

  /// The GPU, less what its compiler cannot use.
  [[nodiscard]] arch::GpuLimits const& gpu() const { return usable_; }

  /// Empty if no compiler is installed that makes machine code for the GPU.
  std::optional<int> count(std::string const& source, char const* target_suffix);

 private:
  arch::GpuLimits usable_;
  std::optional<gpu::KernelCache> cache_;
};

/// Of the one kernel in a cubin, or in a code object for an AMD GPU. Empty for anything else, such as PTX.
std::optional<int> registers_in(std::string_view image);

}  // namespace transom::explain
