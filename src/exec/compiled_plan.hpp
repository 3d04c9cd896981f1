// An operation made ready for one set of layouts. It holds no address, so it serves any arrays that have
// them.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "cpu/tile/task.hpp"
#include "exec/gpu_backend.hpp"
#include "exec/operation.hpp"

namespace transom::exec {

/// A call with all that a plan for it depends on: the layouts, the alignments, which arguments share memory,
/// the options, and the GPU's context or the CPU's threads. On a GPU, that context is current while it lives.
class CallSite {
 public:
  /// A call that is invalid throws as that, even if its device is absent too.
  CallSite(Operation const& operation, Call const& call);

  [[nodiscard]] Call const& call() const { return call_; }
  /// Null on the CPU.
  [[nodiscard]] gpu::Queue const* queue() const { return queue_ ? &*queue_ : nullptr; }

  /// Arguments whose spans of memory meet are one phantom, and this is the first of them.
  [[nodiscard]] std::size_t leader_of(std::size_t argument) const { return leaders_[argument]; }
  [[nodiscard]] std::byte* phantom_of(std::size_t argument) const {
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(call_.arguments[argument].data) -
                                        shifts_[leaders_[argument]]);
  }

  /// As in `Bindings`, with the workspace at that address.
  [[nodiscard]] std::span<std::uintptr_t const> shifts(std::byte const* workspace) const;

  [[nodiscard]] std::vector<std::uint64_t> key() const;
  [[nodiscard]] std::uint64_t hash() const;
  [[nodiscard]] bool has_key(std::span<std::uint64_t const> key) const;

  /// Throws for an array that the GPU cannot reach.
  void check_pointers(Operation const& operation) const;

 private:
  void find_leaders();
  template <class Visit>
  void for_each_word(Visit const& visit) const;

  Call const& call_;
  std::optional<gpu::Queue> queue_;
  std::uint64_t context_ = 0;
  std::array<std::uint8_t, max_arguments> leaders_;
  mutable std::array<std::uintptr_t, max_arguments + 1> shifts_;
};

class CompiledPlan {
 public:
  /// The call has passed the operation's check.
  CompiledPlan(Operation const& operation, CallSite const& site);

  [[nodiscard]] bool suits(CallSite const& site) const { return site.has_key(key_); }

  /// For a call that it suits. False, with nothing done, if the values of the scalars need another plan.
  [[nodiscard]] bool run(CallSite const& site) const;

  /// Of all its temporaries, which a run takes in one piece.
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }
  [[nodiscard]] std::size_t steps() const { return tasks_.size() + launches_.size(); }

 private:
  void run_steps(CallSite const& site, std::span<math::Value const> scalars) const;

  std::vector<std::uint64_t> key_;
  expr::ScalarProgram scalars_;
  std::size_t workspace_bytes_ = 0;
  std::vector<cpu::Task> tasks_;
  std::vector<LoadedLaunch> launches_;
};

}  // namespace transom::exec
