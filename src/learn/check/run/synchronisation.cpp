// Where threads wait for each other: a block's barriers, and the operations among a warp's lanes.
#include <fmt/core.h>

#include <utility>

#include "learn/check/run/block.hpp"

namespace transom::check {
namespace {

/// The lane that a shuffle reads, or -1 if that is outside its segment.
int source_lane(Shuffle how, int lane, Word operand, Word control, int width) {
  int const amount = static_cast<int>(operand) & (width - 1);
  int const segment = static_cast<int>(control >> 8) & (width - 1);
  int const bound = (lane & segment) | (static_cast<int>(control) & (width - 1) & ~segment);
  if (how == Shuffle::up) return lane - amount >= bound ? lane - amount : -1;
  int const source = how == Shuffle::down        ? lane + amount
                     : how == Shuffle::butterfly ? lane ^ amount
                                                 : (lane & segment) | (amount & ~segment);
  return source <= bound ? source : -1;
}

Word voted(Vote how, Mask yes, Mask group) {
  if (how == Vote::ballot) return yes;
  return (how != Vote::any && yes == group) || (how == Vote::any && yes != 0) ||
                 (how == Vote::uniform && yes == 0)
             ? 1
             : 0;
}

}  // namespace

void Block::arrive(Path const& path) {
  Instruction const& instruction = now();
  int const first = std::countr_zero(path.lanes);
  Barrier& barrier = barriers_[row(instruction.sources[0])[first] % barriers_.size()];
  barrier.expected = static_cast<int>(row(instruction.sources[1])[first] & 0xffff);
  barrier.arrived += std::popcount(path.lanes);
  barrier.truths += std::popcount(truths(instruction.sources[2], path.lanes));
  barrier.warps |= Mask{1} << warp_->number;
  if (instruction.action == Action::arrive) {
    follow(*warp_, path, instruction.next);
  } else {
    barrier.waiting.emplace_back(warp_, path);
  }
  open_if_full(barrier);
}

void Block::open_if_full(Barrier& barrier, bool by_force) {
  bool const is_everyone = barrier.arrived >= live_threads_;
  if (barrier.arrived == 0 ||
      !(by_force || is_everyone || (barrier.expected != 0 && barrier.arrived >= barrier.expected)))
    return;
  if (barrier.expected == 0 && !barrier.waiting.empty() && !by_force) check_attendance(barrier);
  Mask waiting_warps = 0;
  for (auto& [warp, path] : barrier.waiting) {
    Instruction const& instruction = kernel_.instructions[path.at];
    waiting_warps |= Mask{1} << warp->number;
    for (Slot const result : instruction.results) {
      Word const value =
          std::array<Word, 3>{static_cast<Word>(barrier.truths), barrier.truths == barrier.arrived,
                              barrier.truths != 0}[std::max(instruction.choice, 0)];
      Word* const values = row(result, *path.frame, *warp);
      for_each_lane(path.lanes, [&](int lane) { values[lane] = value; });
      set_poison(*path.frame, result, path.lanes, {});
    }
    follow(*warp, std::move(path), instruction.next);
  }
  if (is_everyone && waiting_warps == barrier.warps) {
    ordering_.synchronise_block();
    for (Thread& thread : threads_) thread.last_access = -1;
  } else {
    ordering_.synchronise_warps(barrier.warps, waiting_warps);
  }
  barrier = {};
}

std::vector<bool> const& Block::reachable_from(int instruction) {
  auto const [found, is_new] = reachable_.try_emplace(instruction);
  std::vector<bool>& reached = found->second;
  if (!is_new) return reached;
  memory_.charge(std::ssize(kernel_.instructions) / 8);
  reached.resize(kernel_.instructions.size());
  for (std::vector<int> waiting{instruction}; !waiting.empty();) {
    Instruction const& from = kernel_.instructions[waiting.back()];
    waiting.pop_back();
    std::vector<Edge> edges = from.targets;
    if (from.goes_on()) edges.push_back(from.next);
    for (Edge const& edge : edges) {
      if (!edge.goes_back && !reached[edge.to]) waiting.push_back(edge.to);
      if (!edge.goes_back) reached[edge.to] = true;
    }
  }
  return reached;
}

// A thread that has returned counts as having arrived. One that went on to what follows the barrier skipped
// it.
void Block::check_attendance(Barrier const& barrier) {
  int const own = barrier.waiting[0].second.at;
  Instruction const& instruction = kernel_.instructions[own];
  for (auto const& [warp, path] : barrier.waiting) {
    if (kernel_.instructions[path.at].line == instruction.line || !instruction.is_aligned) continue;
    report(Fault::barrier, own, path.at, warp->number * width_ + std::countr_zero(path.lanes),
           [] { return "waits at another barrier, while others wait at this one"; });
  }
  int judged = -1;
  for (int thread = 0; thread < launch_.threads() && live_threads_ != launch_.threads(); ++thread) {
    if ((warps_[thread / width_].live >> thread % width_ & 1) != 0) continue;
    report(Fault::early_exit, own, -1, thread,
           [] { return "has returned, and so never reaches this barrier"; });
    int const last = threads_[thread].last_access;
    if (last < 0 || std::exchange(judged, last) == last || reachable_from(last)[own]) continue;
    // By its line, since the compiler may have given each side of a branch a copy of it.
    std::vector<bool> const& later = reachable_from(own);
    for (std::size_t at = 0; at < later.size(); ++at) {
      if (later[at] && kernel_.instructions[at].line == kernel_.instructions[last].line)
        report(Fault::barrier, own, last, thread,
               [] { return "skips this barrier, and goes on to what follows it"; });
    }
  }
}

void Block::meet(Warp& warp, bool by_force) {
  if (warp.meeting.empty()) return;
  std::array<Path const*, 64> paths{};
  std::array<Mask, 64> masks{};
  Mask left = 0;
  for (Path const& path : warp.meeting) {
    Word const* const given = row(kernel_.instructions[path.at].sources.back(), *path.frame, warp);
    for_each_lane(path.lanes, [&](int lane) {
      paths[lane] = &path;
      masks[lane] = (given[lane] & 0xffffffff) != 0 ? given[lane] & 0xffffffff : path.lanes;
    });
    left |= path.lanes;
  }
  Mask done = 0;
  while (left != 0) {
    int const first = std::countr_zero(left);
    Instruction const& instruction = kernel_.instructions[paths[first]->at];
    Mask group = 0;
    for_each_lane(left, [&](int lane) {
      Instruction const& other = kernel_.instructions[paths[lane]->at];
      if (masks[lane] == masks[first] && other.action == instruction.action &&
          other.choice == instruction.choice)
        group |= Mask{1} << lane;
    });
    left &= ~group;
    Mask const absent = masks[first] & warp.live & ~group;
    if (absent != 0 && !by_force) continue;
    if (Mask const wrong = absent | (group & ~masks[first]); wrong != 0) {
      report(Fault::barrier, paths[first]->at, -1, warp.number * width_ + std::countr_zero(wrong), [&] {
        return fmt::format(absent != 0 ? fmt::runtime("is in the mask {:#x}, but never arrives")
                                       : fmt::runtime("is not in its own mask, {:#x}"),
                           masks[first]);
      });
    }
    if (instruction.action != Action::sync_warp) exchange(warp, paths, group);
    ordering_.synchronise_lanes(warp.number, group, group == warp.live);
    done |= group;
  }
  steps_ += 8;
  std::erase_if(warp.meeting, [&](Path& path) {
    if ((path.lanes & done) != 0)
      follow(warp, {path.lanes & done, 0, 0, path.frame}, kernel_.instructions[path.at].next);
    path.lanes &= ~done;
    return path.lanes == 0;
  });
}

void Block::exchange(Warp& warp, std::span<Path const* const> paths, Mask group) {
  auto const instruction_of = [&](int lane) -> Instruction const& {
    return kernel_.instructions[paths[lane]->at];
  };
  auto const source = [&](int lane, int which) {
    return row(instruction_of(lane).sources[which], *paths[lane]->frame, warp)[lane];
  };
  int const first = std::countr_zero(group);
  Instruction const& instruction = instruction_of(first);
  std::array<Word, 64> values{};
  Poison given;
  Mask yes = 0;
  Word total = 0;
  for_each_lane(group, [&](int lane) {
    Slot const slot = instruction_of(lane).sources[0];
    values[lane] = instruction.type.extended(source(lane, 0));
    yes |= ((values[lane] & 1) ^ Word{slot.is_negated}) << lane;
    if (Poison const own = poison_of(slot, *paths[lane]->frame); (own.lanes >> lane & 1) != 0)
      given = {given.lanes | Mask{1} << lane, own.origin};
    if (instruction.action == Action::reduce)
      total = lane == first ? values[lane]
                            : combined(static_cast<Combine>(instruction.choice), instruction.type, total,
                                       values[lane], 0);
  });
  for_each_lane(group, [&](int lane) {
    std::array<Word, 2> results{total, 0};
    Poison poison{given.lanes != 0 ? group : 0, given.origin};
    if (instruction.action == Action::shuffle) {
      int const found = source_lane(static_cast<Shuffle>(instruction.choice), lane, source(lane, 1),
                                    source(lane, 2), width_);
      int const from = found < 0 ? lane : found;
      results = {values[from], found >= 0};
      poison.lanes = (given.lanes >> from & 1) != 0 ? group : 0;
      if ((group >> from & 1) == 0) poison = {group, paths[lane]->at};
    } else if (instruction.action == Action::vote) {
      results[0] = voted(static_cast<Vote>(instruction.choice), yes, group);
    } else if (instruction.action == Action::match) {
      Mask same = 0;
      for_each_lane(group, [&](int other) { same |= Mask{values[other] == values[lane]} << other; });
      results = {static_cast<Vote>(instruction.choice) == Vote::any || same == group ? same : 0,
                 same == group};
    }
    for (std::size_t at = 0; Slot const result : instruction_of(lane).results) {
      row(result, *paths[lane]->frame, warp)[lane] = results[at % 2];
      set_poison(*paths[lane]->frame, result, Mask{1} << lane, at++ == 0 ? poison : Poison{});
    }
  });
}

// A GPU would hang. Here it is reported, and the threads go on.
bool Block::break_deadlock() {
  for (Warp& warp : warps_) {
    if (warp.meeting.empty()) continue;
    meet(warp, true);
    return true;
  }
  for (Barrier& barrier : barriers_) {
    if (barrier.waiting.empty()) continue;
    auto const& [warp, path] = barrier.waiting[0];
    report(Fault::barrier, path.at, -1, warp->number * width_ + std::countr_zero(path.lanes),
           [] { return "waits for threads that never arrive"; });
    open_if_full(barrier, true);
    return true;
  }
  return false;
}

}  // namespace transom::check
