// One method for Transom and for every library it is compared with: check the result, then time
// the work against a plain copy with the same traffic. The two are sampled in turn, so that a change of clock
// speed or of load falls on both.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "bench/cases.hpp"
#include "bench/sampling.hpp"
#include "exec/device/memory.hpp"

namespace transom::bench {

/// Medians, for one call.
struct Timing {
  double seconds = 0;
  double copy_seconds = 0;     ///< 0 for a matmul, which no copy is a yardstick for.
  double transom_seconds = 0;  ///< Only beside another library's matmul on a GPU.

  [[nodiscard]] double fraction_of_copy() const { return copy_seconds / seconds; }
};

/// Buffers that are allocated once, and serve every case whose `buffer_bytes` are within `max_bytes`.
class Workbench {
 public:
  Workbench(Device device, std::size_t max_bytes);

  [[nodiscard]] Device device() const { return output_.device(); }
  [[nodiscard]] std::byte const* input() const { return (on_gpu() ? gpu_input_ : host_input_).data(); }
  [[nodiscard]] std::byte const* host_input() const { return host_input_.data(); }
  [[nodiscard]] std::byte* output() const { return output_.data(); }

  /// Puts the case's operands in the input. A permutation needs none: it takes the bytes that are there.
  void load(ExpressionCase const& item) const;

  /// `transom::copy`, `transom::evaluate` or `transom::matmul` on these buffers.
  [[nodiscard]] Contender transom_contender(Case const& item) const;
  [[nodiscard]] Contender transom_contender(ExpressionCase const& item) const;
  [[nodiscard]] Contender transom_contender(MatmulCase const& item) const;

  /// Poisons the output, runs once, and says what is wrong with the result, if anything is.
  [[nodiscard]] std::optional<std::string> find_fault(Case const& item, Contender const& contender) const;
  [[nodiscard]] std::optional<std::string> find_fault(ExpressionCase const& item,
                                                      Contender const& contender) const;
  /// The same for another library, which is free to round and to sum in its own way: its result need only be
  /// close to Transom's.
  [[nodiscard]] std::optional<std::string> find_library_fault(ExpressionCase const& item,
                                                              Contender const& peer) const;

  /// Against a copy of the case's `bytes`. Look for a fault first: that also takes whatever a first call
  /// costs.
  [[nodiscard]] Timing time(std::size_t bytes, Contender const& contender) const;
  /// Against nothing.
  [[nodiscard]] Timing time(Contender const& contender) const;
  /// On a GPU, against Transom. Tensor cores reach the power limit within 0.1 s, and the clock then falls by
  /// a tenth or more, so two runs of one kernel differ by more than two libraries do.
  [[nodiscard]] Timing time_library(MatmulCase const& item, Contender const& peer) const;

 private:
  [[nodiscard]] bool on_gpu() const { return device().kind() != Device::Kind::cpu; }
  void check_fits(std::size_t bytes) const;

  /// Is given a result in host memory.
  using Check = std::function<std::optional<std::string>(std::byte const* result)>;
  [[nodiscard]] std::optional<std::string> run_and_check(Contender const& contender, std::size_t result_bytes,
                                                         Check const& check) const;

  device::Buffer output_;
  device::Buffer gpu_input_;
  device::Buffer host_input_;
  device::Buffer downloaded_;
  device::Buffer expected_;
};

}  // namespace transom::bench
