// Runs one launch of a kernel on the CPU, and says for each line of its source what is slow or wrong.
#pragma once

#include "learn/check/arguments.hpp"
#include "learn/check/run/block.hpp"

namespace transom::check {

enum class AccessKind { load, store, atomic };

/// The accesses of one kind that a line makes to one memory.
struct LineAccess {
  Line line;
  Space space;
  AccessKind kind;
  Cost cost;
  hardware::Request worst;
  std::string array;  ///< Of that request.
};

struct LineFault {
  Fault fault;
  Line line;
  std::optional<Line> other;
  Witness witness;
};

/// The counts are for the whole grid, and so estimates if it was sampled.
struct Findings {
  std::vector<std::string> files;
  std::set<Line> lines;  ///< That have code.
  std::vector<LineAccess> accesses;
  std::map<Line, Branching> branches;
  std::vector<LineFault> errors;
  std::vector<LineFault> remarks;
  std::optional<std::pair<Line, Witness>> stopped;
  std::string printed;
  std::int64_t blocks = 0;
  std::int64_t blocks_run = 0;
  std::int64_t blocks_cut_short = 0;  ///< Among those. If all were, the counts are only of what ran.
  std::int64_t shared_bytes = 0;
  hardware::Occupancy occupancy;
  std::string advice;
  std::vector<std::pair<std::string, double>>
      unwritten;  ///< The share of each `empty:` array, if it is known.
};

class Check {
 public:
  /// `compiled` must outlive it. Throws `invalid_argument` for a launch that the GPU would refuse.
  Check(Compiled const& compiled, Arguments const& arguments, Launch launch, std::int64_t memory_budget);
  Check(Check const&) = delete;
  Check& operator=(Check const&) = delete;

  /// Every block, or as many as take about a second. `progress` is told the fraction that is done. Throws
  /// `invalid_argument` on coming to an instruction that is not supported.
  [[nodiscard]] Findings run(bool every_block, std::function<void(double)> const& progress = {});

  /// As the kernel has left it.
  [[nodiscard]] Object const& array(std::size_t index) const { return *arrays_[index]; }
  [[nodiscard]] std::int64_t bytes_moved() const { return memory_.global_bytes_moved(); }

 private:
  Word place(ptx::Variable const& variable, Arguments const& arguments);
  void check_launch() const;
  void run_blocks(bool every_block, std::function<void(double)> const& progress, Findings& findings);
  [[nodiscard]] std::int64_t shared_bytes() const;

  Compiled const& compiled_;
  Launch launch_;
  Memory memory_;
  std::vector<Object const*> arrays_;
  Object const* dynamic_shared_ = nullptr;
  std::int64_t static_shared_bytes_ = 0;
  Kernel kernel_;
  Record record_;
};

/// Whether the pattern is in the text of the kernel's lines, or of those up to `more` before. True if that is
/// unknown.
[[nodiscard]] bool is_in_source(Findings const& findings, std::string const& pattern, int more = 0);

/// The one change that would help most.
[[nodiscard]] std::string advise(Findings const& findings, Kernel const& kernel, Record const& record,
                                 Launch const& launch, Compiled const& compiled);

}  // namespace transom::check
