// Pictures of one request. A cell holds the lowest lane that wants it, or a dot.
#pragma once

#include <string>

#include "transom/hardware.hpp"

namespace transom::cli {

/// A column for each bank, and a row for each wavefront.
std::string draw_banks(hardware::Architecture const& gpu, hardware::Request const& request);

/// A row for each sector.
std::string draw_sectors(hardware::Architecture const& gpu, hardware::Request const& request);

}  // namespace transom::cli
