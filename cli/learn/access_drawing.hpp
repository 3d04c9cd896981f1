// Pictures of one request. A cell holds the lowest lane that wants it, or a dot.
#pragma once

#include <string>
#include <vector>

#include "transom/hardware.hpp"

namespace transom::cli {

inline constexpr int no_lane = -1;

struct DrawnRow {
  std::string label;
  std::vector<int> cells;
};

struct Drawing {
  DrawnRow heading;
  std::vector<DrawnRow> rows;
  std::string_view noun;  ///< For a row.
};

/// A column for each bank, and a row for each wavefront.
Drawing draw_banks(hardware::Architecture const& gpu, hardware::Request const& request);

/// A row for each sector.
Drawing draw_sectors(hardware::Architecture const& gpu, hardware::Request const& request);

/// Of its first rows.
std::string as_text(Drawing const& drawing);

}  // namespace transom::cli
