#include "cpu/tile/shuffle_plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <span>

namespace transom::cpu {
namespace {

/// Past this length a pattern wastes little on its last vector, whatever its length is.
constexpr std::int64_t long_pattern = 8 * lane_group_bytes;

/// Whether vectors cover `bytes` with at most an eighth to spare.
bool fills_vectors(std::int64_t bytes) {
  return bytes >= lane_group_bytes && round_up(bytes, lane_group_bytes) <= bytes + bytes / 8;
}

/// How many indices of an axis, each worth `bytes`, go into the pattern.
std::int64_t choose_piece(std::int64_t extent, std::int64_t bytes) {
  std::int64_t const period = lane_group_bytes / std::gcd(bytes, lane_group_bytes);
  if (extent * bytes <= long_pattern && extent % period != 0) return extent;
  if (period * bytes <= long_pattern) return std::min(period, extent);
  std::int64_t piece = 1;
  while (piece < extent && !fills_vectors(piece * bytes)) ++piece;
  return piece;
}

/// Sets the axes' pieces to a contiguous stretch of the destination, and returns where each byte of it comes
/// from.
std::vector<Offsets> trace_pattern(TileAxes& axes, std::int64_t element_size) {
  TileAxes pattern = {{element_size, {1, 1}}};
  std::int64_t bytes = element_size;
  for (TileAxis& axis : axes) {
    if (axis.stride.to != bytes || fills_vectors(bytes)) break;
    axis.piece = choose_piece(axis.extent, bytes);
    pattern.push_back({axis.piece, axis.stride});
    bytes *= axis.piece;
  }
  return list_places(pattern);
}

/// Covers the sources of one vector with the fewest loads: each begins at the lowest byte still missing, but
/// no later than `last_load`.
std::vector<ShuffleGather::Pick> pick_bytes(std::span<Offsets const> wanted, std::int64_t load_bytes,
                                            std::int64_t last_load) {
  constexpr std::int64_t found = std::numeric_limits<std::int64_t>::max();
  std::array<std::int64_t, lane_group_bytes> missing{};
  std::ranges::transform(wanted, missing.begin(), &Offsets::from);
  std::vector<ShuffleGather::Pick> picks;
  picks.reserve(missing.size());
  for (std::int64_t lowest = std::ranges::min(missing); lowest != found; lowest = std::ranges::min(missing)) {
    ShuffleGather::Pick pick{.from = std::min(lowest, last_load), .bytes = {}};
    for (std::size_t lane = 0; lane < missing.size(); ++lane) {
      bool const loaded = missing[lane] < pick.from + load_bytes;
      pick.bytes[lane] =
          loaded ? static_cast<std::uint8_t>(missing[lane] - pick.from) : ShuffleGather::no_byte;
      if (loaded) missing[lane] = found;
    }
    picks.push_back(pick);
  }
  return picks;
}

/// Pairs each place with a twin 16 bytes further on in the source, or little more, so that one wide load
/// serves both. Fails if no axis offers that without repeating much work.
std::optional<Offsets> pair_places(TileAxes& axes) {
  constexpr std::int64_t furthest =
      21;  // Each byte further takes one from what a load can supply to a place.
  for (TileAxis& axis : axes) {
    if (axis.stride.from <= 0 || round_up(lane_group_bytes, axis.stride.from) > furthest) continue;
    TileAxis const half{divide_up(lane_group_bytes, axis.stride.from), axis.stride, axis.piece};
    if (half.extent < axis.piece || 2 * half.extent > axis.extent) continue;
    std::int64_t const paired = divide_up(axis.extent, 2 * half.extent) * divide_up(half.extent, axis.piece);
    if (4 * paired > 3 * divide_up(axis.extent, axis.piece)) continue;
    axis.piece = 2 * half.extent;
    axes.push_back(half);
    return half.extent * half.stride;
  }
  return std::nullopt;
}

}  // namespace

std::optional<ShuffleGather> plan_shuffles(TileAxes axes, std::int64_t element_size,
                                           std::int64_t vector_bytes) {
  std::vector<Offsets> const bytes = trace_pattern(axes, element_size);
  std::int64_t const length = std::ssize(bytes);
  if (length < lane_group_bytes) return std::nullopt;

  auto const [lowest, highest] = std::ranges::minmax(bytes, {}, &Offsets::from);
  auto const span = static_cast<std::uint64_t>(highest.from + 1 - lowest.from);
  ShuffleGather plan;
  plan.load_bytes = std::min(lane_group_bytes, static_cast<std::int64_t>(std::bit_floor(span)));
  std::int64_t reach = plan.load_bytes;  // How many bytes of a load a place can use.
  if (vector_bytes > lane_group_bytes && plan.load_bytes == lane_group_bytes) plan.twin = pair_places(axes);
  if (plan.twin) {
    plan.load_bytes = 2 * lane_group_bytes;
    reach = plan.load_bytes - plan.twin->from;
  }
  for (std::int64_t start = 0; start < length; start += lane_group_bytes) {
    std::int64_t const to = std::min(start, length - lane_group_bytes);
    auto const wanted = std::span(bytes).subspan(to, lane_group_bytes);
    plan.pattern.push_back({to, pick_bytes(wanted, reach, highest.from + 1 - reach)});
  }
  // A vector's shuffles are loaded into registers once for all the inner places.
  constexpr std::int64_t inner_places = 32;
  plan.places = split_places(std::move(axes), inner_places);
  return plan;
}

}  // namespace transom::cpu
