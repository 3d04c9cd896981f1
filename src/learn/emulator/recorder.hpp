// The inside of `trace`: from the accesses of single threads to the requests of warps.
//
// The n-th time that the lanes of a warp come to one place in the source, they make one request. That is
// wrong for a loop in which a lane skips a turn and takes a later one, so such a loop calls `next_pass`, and
// counting starts again from there.
#pragma once

#include <map>
#include <source_location>
#include <tuple>
#include <vector>

#include "learn/emulator/trace.hpp"

namespace transom::emulator {

class Recorder {
 public:
  /// Thrown into a thread that has made too many accesses to be followed to its end.
  struct Enough {};

  Recorder(hardware::Architecture const& architecture, std::int64_t accesses)
      : architecture_(architecture), wanted_accesses_(accesses), lanes_(architecture.warp_size) {}

  // For the scheduler.
  [[nodiscard]] unsigned warp_size() const { return lanes_.size(); }
  [[nodiscard]] bool wants_more() const;
  void begin_launch(std::uint64_t blocks) { trace_.blocks = blocks; }
  void begin_block(char const* shared, std::size_t threads);
  /// All its lanes have reached a barrier, or their end.
  void end_warp();
  void end_block();

  // For the running thread. A lane that is not `active` keeps its place in the request, and asks for nothing.
  void access(AccessKind kind, void const* address, int bytes, bool active, std::source_location where);
  void next_pass(unsigned line, int round);
  /// It computes with what it has loaded, and so has waited for that.
  void wait_for_loads();

  [[nodiscard]] Trace result() const;

 private:
  using Pass = std::tuple<unsigned, int, unsigned>;  ///< Its line, its round, and how many came before.
  using Requests = std::vector<hardware::Request>;

  struct Cursor {
    Requests* requests = nullptr;
    std::size_t next = 0;
  };

  /// Since the last barrier.
  struct Lane {
    Pass pass;
    std::map<std::pair<unsigned, int>, unsigned> passes_begun;
    std::vector<Cursor> cursors;  ///< By site.
    int bytes_in_flight = 0;
  };

  struct ThreadTally {
    int accesses = 0;
    int most_in_flight = 0;
  };

  Lane& lane();
  std::size_t number_of(AccessSite const& site);
  void price(hardware::Request const& request, AccessCount& count) const;

  hardware::Architecture const& architecture_;
  std::int64_t wanted_accesses_;
  std::int64_t accesses_ = 0;
  char const* shared_ = nullptr;
  std::vector<Lane> lanes_;
  std::vector<ThreadTally> threads_;
  std::map<std::pair<std::size_t, Pass>, Requests> pending_;  ///< By site and pass.
  Trace trace_;
};

/// Null unless this thread is inside `trace`.
inline thread_local constinit Recorder* recorder = nullptr;

/// The emulated kernels call this where they compute.
inline void use_loaded_values() {
  if (recorder != nullptr) recorder->wait_for_loads();
}

}  // namespace transom::emulator
