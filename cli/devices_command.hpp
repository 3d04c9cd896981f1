// `transom devices`: what there is to compute on, and why a back end is absent.
#pragma once

#include "shared_options.hpp"

namespace transom::cli {

/// `--device` narrows the list to one device, and `--verify` tries a small transpose on each.
void run_devices(SharedOptions const& options);

}  // namespace transom::cli
