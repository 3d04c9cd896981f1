// The same launch on a real GPU, beside the interpreter's.
#pragma once

#include "learn/check/check.hpp"
#include "transom/device.hpp"

namespace transom::cli {

struct Difference {
  std::string array;
  std::int64_t count = 0;  ///< Of numbers that differ.
  /// For floats, the largest difference as a fraction of the array's largest magnitude.
  std::optional<double> largest = {};
};

struct GpuRun {
  std::vector<Difference> differences;
  double seconds = 0;
  /// A copy that moves as many bytes as the kernel must takes this fraction of the kernel's time.
  double copy_fraction = 0;
};

/// `check` has run every block, and found nothing that could fault or hang.
[[nodiscard]] GpuRun run_on_gpu(Device device, check::Compiled const& compiled,
                                check::Arguments const& arguments, check::Launch const& launch,
                                check::Check const& check);

}  // namespace transom::cli
