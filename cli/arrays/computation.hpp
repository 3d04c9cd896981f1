// The middle of a command: from arrays in host memory to a result in host memory, by way of any device.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "exec/device/memory.hpp"
#include "report.hpp"
#include "shared_options.hpp"
#include "transom/view.hpp"

namespace transom::cli {

struct Computation {
  /// Dense, with their axes in any order.
  std::vector<ConstView> inputs;
  Dims shape;
  DType dtype;
  /// Is given views on the device. It runs twice if times are asked for, so that the second is free of what
  /// only a first run pays, unless the first is long.
  std::function<void(View const& out, std::span<ConstView const> inputs)> run;
  /// For `--verify`: throws unless the result agrees with the reference loop's. Returns how many elements
  /// could not be checked.
  std::function<std::int64_t(ConstView const& result, Device device)> verify;
  /// Whether `run` takes views in host memory, and itself moves them to the device and back.
  bool stays_on_host = false;
};

/// Puts an array in C order.
Computation copy_of(ConstView const& in);

/// The result, in C order. It runs on the report's device, and fills in the rest but for the inputs' shapes.
device::Buffer compute(Computation const& computation, SharedOptions const& options, Report& report);

}  // namespace transom::cli
