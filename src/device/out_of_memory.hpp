// The one wording of "it does not fit", with the sizes that a user needs in order to act.
#pragma once

#include <cstddef>

#include "transom/device.hpp"

namespace transom::device {

/// Throws `out_of_memory`. `purpose` completes "cannot allocate 2.0 GiB", such as " of scratch".
[[noreturn]] void fail_to_allocate(std::size_t bytes, char const* purpose, Device device, void* stream);

}  // namespace transom::device
