// What running a kernel shows, for each of its instructions.
#pragma once

#include <set>

#include "learn/check/run/memory.hpp"
#include "transom/hardware.hpp"

namespace transom::check {

/// The last two are legal, and so only remarks.
enum class Fault { race, out_of_bounds, misaligned, uninitialized, barrier, early_exit, constant };

struct Witness {
  hardware::Dim3 block;
  hardware::Dim3 thread;
  std::string what;
};

/// Units are sectors, or in shared memory wavefronts.
struct Cost {
  double requests = 0;
  double units = 0;
  double fewest = 0;
  double repeats = 0;  ///< How often L2 goes back to a sector, as atomics on one address take turns.
};

/// The requests that advice and pictures are made from.
struct Examples {
  Object const* object = nullptr;
  int most_excess = -1;
  hardware::Request worst = {};
  std::vector<hardware::Request> spread = {};  ///< Of shared memory: the first few, and then ever fewer.
};

struct Branching {
  double executed = 0;
  double divergent = 0;
};

using Site = std::pair<int, Space>;  ///< An instruction, and the memory that it reached.

struct Counts {
  std::map<Site, Cost> accesses;
  std::map<int, Branching> branches;
};

struct Record {
  Counts counts;
  std::map<Site, Examples> examples;
  /// The first of each fault of each instruction, with another instruction or -1.
  std::map<std::tuple<Fault, int, int>, Witness> faults;
  /// Loads whose value an atomic then checks, as in a loop around `atomicCAS`. They may race with atomics.
  std::set<int> peeks;
  std::string printed;
  std::optional<std::pair<int, Witness>> stopped;  ///< By an assertion, a trap or the limit.
  std::int64_t work = 0;                           ///< About the time taken, in simple instructions.
};

}  // namespace transom::check
