// Global memory moves whole, aligned sectors, and a request moves each one that any of its lanes touches.
#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "arch/requests.hpp"
#include "transom/hardware.hpp"

namespace transom::hardware {

GlobalCost global_cost(Architecture const& gpu, Request const& request) {
  std::array<std::uint64_t, 64> storage;
  std::uint64_t* const first = storage.data();
  std::uint64_t* last = first;
  for (std::uint64_t lanes = arch::checked_lanes(gpu, request); lanes != 0; lanes &= lanes - 1) {
    *last++ = request.addresses[std::countr_zero(lanes)];
  }
  if (!std::is_sorted(first, last)) std::sort(first, last);

  int const sector_bits = std::countr_zero(static_cast<unsigned>(gpu.sector_bytes));
  int sectors = 0;
  int bytes = 0;
  for (std::uint64_t const* address = first; address != last; ++address) {
    if (address == first || address[0] != address[-1]) bytes += request.bytes;
    if (address == first || address[0] >> sector_bits != address[-1] >> sector_bits) ++sectors;
  }
  return {.sectors = sectors, .fewest_sectors = (bytes + gpu.sector_bytes - 1) >> sector_bits};
}

}  // namespace transom::hardware

namespace transom::arch {

Units units_of(hardware::Architecture const& gpu, hardware::Request const& request, bool is_shared,
               bool is_atomic) {
  auto const plain = [&](hardware::Request const& one) -> Units {
    if (is_shared) {
      hardware::SharedCost const cost = hardware::shared_cost(gpu, one);
      return {cost.wavefronts, cost.fewest_wavefronts};
    }
    hardware::GlobalCost const cost = hardware::global_cost(gpu, one);
    return {cost.sectors, cost.fewest_sectors};
  };
  if (!is_atomic) return plain(request);
  // Lanes that want the same word take turns, and each turn is a request of its own.
  int units = 0;
  hardware::Request turn = request;
  for (std::uint64_t waiting = checked_lanes(gpu, request); waiting != 0; waiting &= ~turn.active) {
    std::set<std::uint64_t> taken;
    turn.active = 0;
    for (std::uint64_t lanes = waiting; lanes != 0; lanes &= lanes - 1) {
      if (taken.insert(request.addresses[std::countr_zero(lanes)]).second) turn.active |= lanes & -lanes;
    }
    units += plain(turn).taken;
  }
  return {units, plain(request).fewest};
}

}  // namespace transom::arch
