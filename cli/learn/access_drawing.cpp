#include "learn/access_drawing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

#include "arch/banks.hpp"
#include "architecture.hpp"

namespace transom::cli {
namespace {

DrawnRow heading_row(std::string label, int cells, int step) {
  DrawnRow heading{std::move(label), {}};
  for (int cell = 0; cell < cells; ++cell) heading.cells.push_back(cell * step);
  return heading;
}

/// The pieces of `unit` bytes that `lanes` touch, by number, each with the lowest lane that does.
std::map<std::uint64_t, int> touched_units(hardware::Request const& request, std::uint64_t lanes, int unit) {
  std::map<std::uint64_t, int> units;
  for (; lanes != 0; lanes &= lanes - 1) {
    int const lane = std::countr_zero(lanes);
    for (int byte = 0; byte < request.bytes; byte += unit)
      units.emplace((request.addresses[lane] + byte) / unit, lane);
  }
  return units;
}

}  // namespace

Drawing draw_banks(hardware::Architecture const& gpu, hardware::Request const& request) {
  std::vector<DrawnRow> rows;
  for (std::uint64_t const lanes : arch::phases_of(gpu, request).lanes) {
    std::vector<std::size_t> next_row(gpu.banks, rows.size());
    for (auto const& [word, lane] : touched_units(request, lanes, arch::bank_bytes)) {
      std::size_t const row = next_row[word % gpu.banks]++;
      if (row == rows.size())
        rows.push_back({fmt::format("pass {}", row + 1), std::vector(gpu.banks, no_lane)});
      rows[row].cells[word % gpu.banks] = lane;
    }
  }
  return {heading_row("bank", gpu.banks, 1), rows, "wavefront"};
}

Drawing draw_sectors(hardware::Architecture const& gpu, hardware::Request const& request) {
  int const unit = std::max(request.bytes, gpu.sector_bytes / 32);
  int const cells = gpu.sector_bytes / unit;
  std::vector<DrawnRow> rows;
  for (auto const& [piece, lane] : touched_units(request, request.active, unit)) {
    std::string const label = fmt::format("sector {}", piece / cells);
    if (rows.empty() || rows.back().label != label) rows.push_back({label, std::vector(cells, no_lane)});
    rows.back().cells[piece % cells] = lane;
  }
  return {heading_row("byte", cells, unit), rows, "sector"};
}

std::string as_text(Drawing const& drawing) {
  constexpr std::size_t most_drawn_rows = 8;
  auto const& [heading, rows, noun] = drawing;
  std::size_t const shown = std::min(rows.size(), most_drawn_rows);
  std::size_t const label_width = std::max(heading.label.size(), rows[shown - 1].label.size());
  std::size_t const cell_width = heading.cells.back() < 100 ? 3 : 4;
  std::string text;
  auto const add = [&](DrawnRow const& row) {
    text += fmt::format("  {:<{}} ", row.label, label_width);
    for (int const cell : row.cells)
      text += fmt::format("{:>{}}", cell == no_lane ? "." : std::to_string(cell), cell_width);
    text += '\n';
  };
  add(heading);
  for (std::size_t row = 0; row < shown; ++row) add(rows[row]);
  if (shown < rows.size())
    text += fmt::format(
        "  and {}\n", how_many(static_cast<std::int64_t>(rows.size() - shown), fmt::format("more {}", noun)));
  return text;
}

}  // namespace transom::cli
