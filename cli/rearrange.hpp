// The middle of a command: from an array in host memory to the same array in C order, by way of any device.
#pragma once

#include "device/buffer.hpp"
#include "timings.hpp"
#include "transom/view.hpp"

namespace transom::cli {

struct Rearrangement {
  Device device;
  /// Runs twice, so that `Timings::compute` is free of what only a first run pays.
  bool warm_up = false;
  /// Throws unless every byte equals the reference loop's.
  bool verify = false;
};

/// `in` is a dense host array with its axes in any order. The result is in host memory too.
device::Buffer to_c_order(ConstView const& in, Rearrangement const& how, Timings& timings);

}  // namespace transom::cli
