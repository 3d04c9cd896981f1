// The checks that operations share. Each names the operation, so that back ends only have to compute.
#pragma once

#include <string_view>

#include "core/loop_nest.hpp"
#include "transom/options.hpp"
#include "transom/view.hpp"

namespace transom::exec {

/// It is of a kind that exists.
void check_device(std::string_view operation, Device device);

/// No field is set that only a later version knows, and they suit operands on `device`.
void check_options(std::string_view operation, Options const& options, Device device);

/// Both views are on one such device.
void check_devices(std::string_view operation, View const& out, ConstView const& in);

/// As `numpy.copyto`: shapes match from the right, an input axis of size 1 repeats, and extra leading input
/// axes have size 1.
void check_broadcast(std::string_view operation, View const& out, ConstView const& in);

/// No byte of the output is written twice. `nest` was made from `out`.
void check_no_self_overlap(std::string_view operation, View const& out, LoopNest const& nest);

}  // namespace transom::exec
