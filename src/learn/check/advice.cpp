// A wasted sector and a wasted wavefront each take about a cycle of a multiprocessor, so they are compared as
// equals.
#include <fmt/core.h>

#include <numeric>

#include "arch/architectures.hpp"
#include "arch/requests.hpp"
#include "learn/check/check.hpp"

namespace transom::check {
namespace {

/// The step that most lanes have from the address of the one before, if there is one. Without it, they follow
/// data.
std::optional<std::int64_t> usual_stride(hardware::Request const& request) {
  std::map<std::int64_t, int> seen{{0, 0}};
  std::optional<Word> last;
  for_each_lane(request.active, [&](int lane) {
    if (last) ++seen[std::abs(static_cast<std::int64_t>(request.addresses[lane] - *last))];
    last = request.addresses[lane];
  });
  auto const [stride, count] =
      *std::ranges::max_element(seen, {}, [](auto const& one) { return one.second; });
  return 2 * count + 1 >= std::popcount(request.active) ? std::optional(stride) : std::nullopt;
}

/// From the first lane's address to where the lanes first leave their stride, as for the next row of a tile.
std::int64_t first_leap(hardware::Request const& request, std::int64_t stride) {
  Word const first = request.addresses[std::countr_zero(request.active)];
  Word last = first;
  std::int64_t leap = 0;
  for_each_lane(request.active, [&](int lane) {
    Word const own = request.addresses[lane];
    if (leap == 0 && own > last + stride) leap = static_cast<std::int64_t>(own - first);
    last = own;
  });
  return leap;
}

/// Tries paddings on the recorded requests of every line that uses the array, with the same pricing.
class Padder {
 public:
  Padder(Kernel const& kernel, Record const& record, hardware::Architecture const& gpu,
         std::string const& array)
      : record_(record), gpu_(gpu) {
    for (auto const& [site, examples] : record.examples) {
      if (site.second != Space::shared || examples.object->name != array ||
          !record.counts.accesses.contains(site))
        continue;
      sites_.push_back(site);
      widest_ = std::max(widest_, examples.worst.bytes);
      Instruction const& instruction = kernel.instructions[site.first];
      if (instruction.action != Action::copy_async) element_ = std::min(element_, instruction.type.bytes());
    }
  }

  [[nodiscard]] std::optional<std::string> advice(LineAccess const& access, bool is_matrix) const {
    int const bank_row = gpu_.banks * 4;
    std::int64_t const stride = usual_stride(access.worst).value_or(0);
    // Lanes that are far apart are likely to be in different rows.
    std::int64_t const far = stride >= bank_row / 2 ? stride : first_leap(access.worst, stride);
    bool const has_rows = far >= bank_row / 2 && far % widest_ == 0;
    bool const is_flat_better =
        !is_matrix && excess(bank_row, widest_) <= excess(std::max<std::int64_t>(far, 1), widest_);
    std::int64_t const row = has_rows && !is_flat_better ? far : bank_row;
    int best = 0;
    double const before = excess(row, 0);
    double least = before;
    for (int padding = widest_; padding <= std::min<std::int64_t>(row, bank_row / 2); padding += widest_) {
      if (double const left = excess(row, padding); left < 0.99 * least)
        std::tie(best, least) = std::pair(padding, left);
    }
    if (least > before / 2) return std::nullopt;
    int const element = std::min(element_, widest_);
    std::string const gain =
        least == 0 ? "That ends its bank conflicts"
                   : fmt::format("That removes {:.0f}% of its bank conflicts", 100 * (1 - least / before));
    if (!has_rows || !is_matrix) {
      return fmt::format("Pad {} with {} after every {} elements, as in `{}[i + i / {}{}]`. {}.",
                         access.array, best / element, row / element, access.array, row / element,
                         best == element ? "" : fmt::format(" * {}", best / element), gain);
    }
    return fmt::format("Pad each row of {} by {} element{}, from {} to {} bytes. {}.", access.array,
                       best / element, best == element ? "" : "s", row, row + best, gain);
  }

 private:
  [[nodiscard]] double excess(std::int64_t row, int padding) const {
    double total = 0;
    for (Site const& site : sites_) {
      Examples const& examples = record_.examples.at(site);
      double const weight =
          record_.counts.accesses.at(site).requests / static_cast<double>(examples.spread.size());
      for (hardware::Request request : examples.spread) {
        for_each_lane(request.active, [&](int lane) {
          request.addresses[lane] += (request.addresses[lane] - examples.object->base) / row * padding;
        });
        auto const [units, fewest] = arch::units_of(gpu_, request, true, false);
        total += weight * (units - fewest);
      }
    }
    return total;
  }

  Record const& record_;
  hardware::Architecture const& gpu_;
  std::vector<Site> sites_;
  int widest_ = 4;
  int element_ = 16;
};

/// One more sector for a run that is not aligned is found in the cache, and so does not count.
double waste_of(LineAccess const& access) {
  double const units = access.cost.units + access.cost.repeats;
  double const fewest = access.cost.fewest;
  return access.space == Space::local ? units : units > 1.3 * fewest ? units - fewest : 0;
}

std::string about_global_memory(LineAccess const& access, hardware::Architecture const& gpu) {
  hardware::Request const& request = access.worst;
  std::int64_t const stride = usual_stride(request).value_or(0);
  int const line = access.line.number;
  if (stride == 0) {
    return fmt::format(
        "On line {}, a warp takes one word from each sector of {} that it moves. Have the block load a tile "
        "into "
        "shared memory together, and use it from there.",
        line, access.array);
  }
  if (stride == request.bytes) {
    return fmt::format(
        "Line {} uses only parts of its sectors. Make each warp's run of {} long, and start it on a multiple "
        "of {} bytes.",
        line, access.array, gpu.sector_bytes);
  }
  return fmt::format(
      "Coalesce line {}: neighbouring lanes are {} bytes apart in {}. Let threadIdx.x choose neighbouring "
      "elements, and "
      "if another access needs the other order, go through a tile in shared memory.",
      line, stride, access.array);
}

std::optional<std::string> about_the_launch(Findings const& findings, Launch const& launch,
                                            Compiled const& compiled) {
  if (compiled.spilled_bytes != 0)
    return fmt::format(
        "Each thread spills {} bytes of registers to memory. Keep fewer values alive, or loosen "
        "__launch_bounds__.",
        compiled.spilled_bytes);
  if (launch.threads() % launch.gpu.warp_size != 0)
    return fmt::format("A block of {} threads leaves lanes idle. Make it a multiple of {}.", launch.threads(),
                       launch.gpu.warp_size);
  if (findings.occupancy.occupancy >= 0.25) return std::nullopt;
  hardware::Limit const limit = findings.occupancy.limited_by;
  return fmt::format("Few warps are resident to hide each other's waits. Use {}.",
                     limit == hardware::Limit::registers       ? "fewer registers"
                     : limit == hardware::Limit::shared_memory ? "less shared memory for each thread"
                                                               : "larger blocks");
}

}  // namespace

std::string advise(Findings const& findings, Kernel const& kernel, Record const& record, Launch const& launch,
                   Compiled const& compiled) {
  if (!findings.errors.empty())
    return fmt::format("Mend the error on line {} first.", findings.errors[0].line.number);
  if (findings.stopped)
    return fmt::format("Find out why it stops on line {}.", findings.stopped->first.number);

  for (auto const& [array, share] : findings.unwritten)
    return fmt::format("{:.3g}% of {} is never written. Is the grid too small, or an index wrong?",
                       100 * share, array);

  double const all =
      std::transform_reduce(findings.accesses.begin(), findings.accesses.end(), 0.0, std::plus(),
                            [](LineAccess const& access) { return access.cost.units + access.cost.repeats; });
  double const wasted =
      std::transform_reduce(findings.accesses.begin(), findings.accesses.end(), 0.0, std::plus(), waste_of);
  if (wasted > 0.1 * all) {
    LineAccess const& worst = *std::ranges::max_element(findings.accesses, {}, waste_of);
    if (worst.kind == AccessKind::atomic) {
      return fmt::format(
          "The atomics on line {} take turns. Have fewer lanes meet at one address: combine their values "
          "first, "
          "or give them copies of their own.",
          worst.line.number);
    }
    if (worst.space != Space::local && !usual_stride(worst.worst)) {
      return fmt::format(
          "Line {} is scattered over {}, with no stride to mend. Only another order of the data or of the "
          "work would help.",
          worst.line.number, worst.array);
    }
    if (worst.space == Space::global) return about_global_memory(worst, launch.gpu);
    if (worst.space == Space::local)
      return fmt::format(
          "The array on line {} is in local memory. Index it by constants, as in an unrolled loop, to keep "
          "it in registers.",
          worst.line.number);
    return Padder(kernel, record, launch.gpu, worst.array)
        .advice(worst, is_in_source(findings, R"(__shared__[^;]*\]\s*\[)", 20))
        .value_or(fmt::format("No padding ends the bank conflicts on line {}. Let neighbouring lanes use "
                              "neighbouring words of {}.",
                              worst.line.number, worst.array));
  }
  if (std::optional<std::string> const advice = about_the_launch(findings, launch, compiled)) return *advice;
  auto const branch =
      std::ranges::max_element(findings.branches, {}, [](auto const& one) { return one.second.divergent; });
  if (branch != findings.branches.end() && branch->second.divergent > 0.25 * branch->second.executed &&
      branch->second.divergent > std::max(0.05 * all, 2.0 * static_cast<double>(findings.blocks) *
                                                          launch.threads() / launch.gpu.warp_size))
    return fmt::format("Warps diverge on line {}. Give the same work to neighbouring threads.",
                       branch->first.number);
  for (LineFault const& remark : findings.remarks) {
    if (remark.fault == Fault::constant)
      return fmt::format(
          "Constant memory suits one address for a whole warp. Read line {}'s from global or shared memory.",
          remark.line.number);
  }
  return "Nothing stands out: its accesses take nearly the fewest sectors and wavefronts that they can.";
}

}  // namespace transom::check
