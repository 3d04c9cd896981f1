// A vendor's run-time compiler. Finding one is cheap and loading it is not (NVRTC is 100 MB), so it has an
// identity from the start and is loaded only by the first `compile`.
#pragma once

#include <string>

#include "arch/architectures.hpp"

namespace transom::gpu {

class Compiler {
 public:
  virtual ~Compiler() = default;

  /// The file of its library.
  [[nodiscard]] virtual std::string path() const = 0;

  /// Changes whenever the code that it makes might: it covers the library and the options.
  [[nodiscard]] virtual std::string identity() const = 0;

  /// That GPU, less what this cannot compile for.
  [[nodiscard]] virtual arch::GpuLimits usable_part(arch::GpuLimits gpu) const { return gpu; }

  /// An image that the driver can load, for a target such as "sm_90". The source may include the embedded
  /// headers. Needs no GPU, and many threads may call it at once. Throws `device_failure` with the log.
  [[nodiscard]] virtual std::string compile(std::string const& source, std::string const& target) const = 0;
};

}  // namespace transom::gpu
