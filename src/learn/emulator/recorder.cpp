#include "learn/emulator/recorder.hpp"

#include <algorithm>
#include <memory>

#include "arch/requests.hpp"
#include "learn/emulator/launch.hpp"

namespace transom::emulator {

bool Recorder::wants_more() const {
  // Blocks at the array's edges do less, so a few heavy ones are a poor sample.
  constexpr std::uint64_t enough_blocks = 200;
  constexpr std::int64_t patience = 20;
  return !trace_.cut_short &&
         accesses_ / (trace_.traced_blocks < enough_blocks ? patience : 1) < wanted_accesses_;
}

Recorder::Lane& Recorder::lane() { return lanes_[current_thread() % lanes_.size()]; }

std::size_t Recorder::number_of(AccessSite const& site) {
  std::vector<AccessCount>& counts = trace_.accesses;
  std::size_t const number = std::ranges::find(counts, site, &AccessCount::site) - counts.begin();
  if (number == counts.size()) counts.push_back({site});
  return number;
}

void Recorder::begin_block(char const* shared, std::size_t threads) {
  shared_ = shared;
  threads_.assign(threads, {});
}

void Recorder::access(AccessKind kind, void const* address, int bytes, bool active,
                      std::source_location where) {
  // A warp's requests then take 70 MB at most.
  constexpr int most_accesses = 1 << 17;
  ThreadTally& tally = threads_[current_thread()];
  if (++tally.accesses > most_accesses) {
    trace_.cut_short = true;
    throw Enough{};
  }

  int const array = phantom_at(address);
  std::size_t const site = number_of({where.file_name(), where.line(), kind, bytes, array});
  Lane& self = lane();
  self.cursors.resize(trace_.accesses.size());
  Cursor& cursor = self.cursors[site];
  if (cursor.requests == nullptr) cursor.requests = &pending_[{site, self.pass}];
  if (cursor.next == cursor.requests->size())
    cursor.requests->push_back(
        {.bytes = bytes, .is_store = kind != AccessKind::load, .active = 0, .addresses = {}});
  hardware::Request& request = (*cursor.requests)[cursor.next++];
  if (!active) return;

  std::size_t const place = &self - lanes_.data();
  request.active |= std::uint64_t{1} << place;
  request.addresses[place] = reinterpret_cast<std::uintptr_t>(address) -
                             (array == shared_memory ? reinterpret_cast<std::uintptr_t>(shared_) : 0);
  self.bytes_in_flight =
      kind == AccessKind::load && array != shared_memory ? self.bytes_in_flight + bytes : 0;
  tally.most_in_flight = std::max(tally.most_in_flight, self.bytes_in_flight);
}

void Recorder::next_pass(unsigned line, int round) {
  Lane& self = lane();
  self.pass = {line, round, self.passes_begun[{line, round}]++};
  self.cursors.clear();
}

void Recorder::wait_for_loads() { lane().bytes_in_flight = 0; }

void Recorder::price(hardware::Request const& request, AccessCount& count) const {
  ++count.requests;
  bool const is_shared = count.site.array == shared_memory;
  auto const [units, fewest] =
      arch::units_of(architecture_, request, is_shared, count.site.kind == AccessKind::atomic);
  count.units += units;
  count.fewest_units += fewest;
  if (is_shared)
    count.conflict_ways =
        std::max(count.conflict_ways, hardware::shared_cost(architecture_, request).conflict_ways);
}

void Recorder::end_warp() {
  for (auto const& [place, requests] : pending_) {
    for (hardware::Request const& request : requests) {
      if (request.active != 0) price(request, trace_.accesses[place.first]);
    }
  }
  pending_.clear();
  std::ranges::fill(lanes_, Lane{});
}

void Recorder::end_block() {
  ++trace_.traced_blocks;
  for (ThreadTally const& tally : threads_) {
    accesses_ += std::max(tally.accesses, 1);
    trace_.bytes_in_flight += tally.most_in_flight;
  }
}

Trace Recorder::result() const {
  Trace whole = trace_;
  std::erase_if(whole.accesses, [](AccessCount const& count) { return count.requests == 0; });
  auto const traced = static_cast<double>(std::max<std::uint64_t>(whole.traced_blocks, 1));
  whole.bytes_in_flight /= traced;
  for (AccessCount& count : whole.accesses) {
    for (double* const total : {&count.requests, &count.units, &count.fewest_units})
      *total *= static_cast<double>(whole.blocks) / traced;
  }
  return whole;
}

Trace trace(hardware::Architecture const& architecture, std::function<void()> const& emulate,
            std::int64_t accesses) {
  Recorder own(architecture, accesses);
  auto const stop = [](Recorder* /*own*/) { recorder = nullptr; };
  std::unique_ptr<Recorder, decltype(stop)> const recording(recorder = &own);
  emulate();
  return own.result();
}

}  // namespace transom::emulator
