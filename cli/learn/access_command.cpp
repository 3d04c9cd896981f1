#include "learn/commands.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <functional>
#include <tuple>
#include <vector>

#include "arch/banks.hpp"
#include "arch/launches.hpp"
#include "architecture.hpp"
#include "console.hpp"
#include "learn/access_drawing.hpp"
#include "learn/index_expression.hpp"

namespace transom::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Far beyond any memory, and low enough that no padded address overflows.
constexpr std::int64_t largest_index = (std::int64_t{1} << 48) - 1;

struct BlockAccess {
  hardware::Architecture gpu;
  BlockIndices indices;
  int bytes;
  bool is_store;

  /// An element such as a float3 moves in the widest pieces that stay aligned, a request for each.
  [[nodiscard]] int piece_bytes() const { return bytes & -bytes; }
  [[nodiscard]] int pieces() const { return bytes / piece_bytes(); }
};

/// So many unused elements after every `pitch`.
struct RowPadding {
  std::int64_t pitch = 1;
  std::int64_t elements = 0;
};

/// Warp by warp.
std::vector<hardware::Request> requests_of(BlockAccess const& access, RowPadding padding = {}) {
  std::vector<std::int64_t> const& indices = access.indices.of_thread;
  std::vector<hardware::Request> requests;
  for (std::size_t first = 0; first < indices.size(); first += access.gpu.warp_size) {
    std::size_t const lanes = std::min<std::size_t>(access.gpu.warp_size, indices.size() - first);
    for (int offset = 0; offset < access.bytes; offset += access.piece_bytes()) {
      hardware::Request request{.bytes = access.piece_bytes(), .is_store = access.is_store};
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        std::int64_t const index = indices[first + lane];
        request.active |= std::uint64_t{1} << lane;
        request.addresses[lane] = (index + index / padding.pitch * padding.elements) * access.bytes + offset;
      }
      requests.push_back(request);
    }
  }
  return requests;
}

/// The fewest elements after each of the index's own rows; failing that, after each round of the banks.
std::optional<RowPadding> smallest_padding(BlockAccess const& access) {
  int const period = access.gpu.banks * arch::bank_bytes / access.piece_bytes();  // Any more only repeats.
  std::vector<std::int64_t> own = access.indices.pitches;
  std::ranges::sort(own, std::greater{});
  own.erase(std::unique(own.begin(), own.end()), own.end());
  auto const is_free = [&](hardware::Request const& request) {
    return hardware::shared_cost(access.gpu, request).conflict_ways == 1;
  };
  for (std::vector<std::int64_t> const& pitches : {own, std::vector<std::int64_t>{period}}) {
    for (int elements = 1; elements < period; ++elements) {
      for (std::int64_t const pitch : pitches) {
        if (std::ranges::all_of(requests_of(access, {pitch, elements}), is_free))
          return RowPadding{pitch, elements};
      }
    }
  }
  return std::nullopt;
}

/// Wavefronts or sectors.
struct AccessTally {
  double mean = 0;
  double fewest_mean = 0;
  int most_ways = 0;
  std::size_t worst = 0;  ///< The first of the requests that waste most.
};

AccessTally tally_access(BlockAccess const& access, std::vector<hardware::Request> const& requests,
                         bool is_shared) {
  AccessTally tally;
  int most_waste = 0;
  for (std::size_t at = 0; at < requests.size(); ++at) {
    auto const add = [&](int cost, int fewest) {
      tally.mean += cost;
      tally.fewest_mean += fewest;
      if (cost - fewest > most_waste) tally.worst = at;
      most_waste = std::max(most_waste, cost - fewest);
    };
    if (is_shared) {
      hardware::SharedCost const cost = hardware::shared_cost(access.gpu, requests[at]);
      add(cost.wavefronts, cost.fewest_wavefronts);
      tally.most_ways = std::max(tally.most_ways, cost.conflict_ways);
    } else {
      hardware::GlobalCost const cost = hardware::global_cost(access.gpu, requests[at]);
      add(cost.sectors, cost.fewest_sectors);
    }
  }
  tally.mean /= static_cast<double>(requests.size());
  tally.fewest_mean /= static_cast<double>(requests.size());
  return tally;
}

std::string per_request(double mean, std::string_view noun) {
  return fmt::format("{:.4g} {}{} a request", mean, noun, mean == 1 ? "" : "s");
}

/// What comes between the rule and the drawing.
std::string introduce_drawing(BlockAccess const& access, std::size_t requests, std::size_t worst) {
  std::string text;
  if (access.pieces() > 1) {
    text = fmt::format("An element of {} bytes moves as {} requests of {}.\n", access.bytes, access.pieces(),
                       how_many(access.piece_bytes(), "byte"));
  }
  std::size_t const warps = requests / access.pieces();
  return text + (warps == 1 ? "The lanes of the warp:\n"
                            : fmt::format("The lanes of warp {}; none of the {} does worse:\n",
                                          worst / access.pieces(), warps));
}

std::string padding_advice(std::optional<RowPadding> const& padding) {
  if (!padding) return "No padding of the rows removes it; the lanes need another order.\n";
  return fmt::format("Pad each row of {} by {}, to {}, and there is none.\n", padding->pitch,
                     how_many(padding->elements, "element"), padding->pitch + padding->elements);
}

std::string report_shared(BlockAccess const& access, bool as_json) {
  auto const requests = requests_of(access);
  AccessTally const tally = tally_access(access, requests, true);
  bool const conflicts = tally.most_ways > 1;
  auto const padding = conflicts ? smallest_padding(access) : std::nullopt;
  if (as_json) {
    Json const report = {
        {"architecture", access.gpu.name},
        {"requests", requests.size()},
        {"conflict_ways", tally.most_ways},
        {"wavefronts_per_request", tally.mean},
        {"fewest_wavefronts_per_request", tally.fewest_mean},
        {"padding", padding ? Json{{"row", padding->pitch}, {"elements", padding->elements}} : Json()}};
    return report.dump(2) + '\n';
  }
  std::string const cost = per_request(tally.mean, "wavefront");
  std::string text = conflicts
                         ? fmt::format("{}-way bank conflict: {}, against {:.4g} with none\n{}",
                                       tally.most_ways, cost, tally.fewest_mean, padding_advice(padding))
                         : fmt::format("No bank conflict: {}\n", cost);
  text += fmt::format(
      "\nOn {}, each of {} banks serves one 4-byte word in a pass, or wavefront. Lanes that want\n"
      "different words of a bank take turns, and lanes that want the same word share it.\n",
      access.gpu.name, access.gpu.banks);
  if (int const phases = arch::phases_of(access.gpu, requests[tally.worst]).count; phases > 1) {
    text += fmt::format("The warp is served {} lanes at a time, and only those can conflict.\n",
                        access.gpu.warp_size / phases);
  }
  return text + introduce_drawing(access, requests.size(), tally.worst) +
         as_text(draw_banks(access.gpu, requests[tally.worst]));
}

std::string report_global(BlockAccess const& access, bool as_json) {
  auto const requests = requests_of(access);
  AccessTally const tally = tally_access(access, requests, false);
  if (as_json) {
    Json const report = {{"architecture", access.gpu.name},
                         {"requests", requests.size()},
                         {"sectors_per_request", tally.mean},
                         {"fewest_sectors_per_request", tally.fewest_mean},
                         {"sector_bytes", access.gpu.sector_bytes}};
    return report.dump(2) + '\n';
  }
  std::string text = per_request(tally.mean, "sector");
  text += tally.mean > tally.fewest_mean ? fmt::format(", against {:.4g} when coalesced\n", tally.fewest_mean)
                                         : ": coalesced\n";
  text += fmt::format(
      "\nOn {}, global memory moves whole sectors of {} bytes, each one that any lane touches.\n"
      "The array is taken to start where a sector does.\n",
      access.gpu.name, access.gpu.sector_bytes);
  return text + introduce_drawing(access, requests.size(), tally.worst) +
         as_text(draw_sectors(access.gpu, requests[tally.worst]));
}

BlockPlace place_of(AccessArguments const& arguments, hardware::Architecture const& gpu) {
  hardware::Dim3 const block =
      arguments.block ? parse_dim3("--block", *arguments.block) : hardware::Dim3{gpu.warp_size};
  if (auto const reason = arch::why_impossible(gpu, block))
    throw UsageError(fmt::format("--block: on {}, {}", gpu.name, *reason));
  hardware::Dim3 const index = parse_index3("--block-index", arguments.block_index.value_or("0"));
  hardware::Dim3 const most = arguments.grid ? parse_dim3("--grid", *arguments.grid) : gpu.max_grid;
  if (index.x >= most.x || index.y >= most.y || index.z >= most.z) {
    throw UsageError(
        fmt::format("--block-index: {} is outside a grid of {}", *arguments.block_index, dim3_text(most)));
  }
  return {.grid = most,
          .block = block,
          .block_index = index,
          .warp_size = gpu.warp_size,
          .is_grid_given = arguments.grid.has_value(),
          .is_block_given = arguments.block.has_value()};
}

/// The first warp and the first block stand in for those that were left out, unless others cost otherwise.
void require_what_matters(AccessArguments const& arguments, BlockAccess const& access,
                          BlockPlace const& place) {
  auto const cost_of = [&](BlockAccess const& any) {
    AccessTally const tally = tally_access(any, requests_of(any), arguments.memory == "shared");
    return std::tuple(tally.mean, tally.fewest_mean, tally.most_ways);
  };
  auto const differs = [&, usual = cost_of(access)](BlockPlace const& other) {
    try {
      return usual != cost_of({access.gpu, evaluate_index(arguments.index, other, largest_index),
                               access.bytes, access.is_store});
    } catch (UsageError const&) {
      return false;  // The index was not written for that launch.
    }
  };
  BlockPlace other = place;
  for (; !arguments.block && other.block.x <= access.gpu.max_threads_per_block;
       other.block.x += place.warp_size) {
    if (differs(other))
      throw UsageError(
          fmt::format("the answer for one warp is not that for a block of {}; give --block", other.block.x));
  }
  // A pattern of addresses comes round again within a sector, or a row of banks.
  std::int64_t const period = std::max(access.gpu.sector_bytes, access.gpu.banks);
  for (auto const axis : {&hardware::Dim3::x, &hardware::Dim3::y, &hardware::Dim3::z}) {
    other = place;
    while (!arguments.block_index && ++(other.block_index.*axis) < std::min(period, place.grid.*axis)) {
      auto const [x, y, z] = other.block_index;
      if (differs(other))
        throw UsageError(fmt::format(
            "the answer for block 0,0,0 is not that for block {},{},{}; give --block-index", x, y, z));
    }
  }
}

}  // namespace

void run_access(AccessArguments const& arguments, SharedOptions const& options) {
  hardware::Architecture const gpu = chosen_gpu(arguments.arch, options);
  BlockPlace const place = place_of(arguments, gpu);
  BlockAccess const access{.gpu = gpu,
                           .indices = evaluate_index(arguments.index, place, largest_index),
                           .bytes = arguments.bytes,
                           .is_store = arguments.is_store};
  as_usage([&] { require_what_matters(arguments, access, place); });
  auto const report = arguments.memory == "shared" ? report_shared : report_global;
  print(as_usage([&] { return report(access, options.json); }));
}

}  // namespace transom::cli
