// The plain loops that --verify and the tests trust: no tiles, vectors or threads. `copy` shares nothing with
// the back ends, not even loop nests.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>
#include "exec/device/memory.hpp"
#include "expr/lower/backend.hpp"
#include "reference/accumulator.hpp"
#include "transom/view.hpp"

namespace transom::reference {

/// Copies one element at a time. Both views are in host memory and do not overlap; `in` broadcasts.
void copy(View const& out, ConstView const& in);

/// Works on host memory. A sum of floats is computed in far higher precision, and then rounded.
class Backend : public expr::Backend {
 public:
  [[nodiscard]] bool needs_aligned_elements() const override { return false; }
  [[nodiscard]] std::byte* scratch(std::size_t bytes) override;
  void copy(LoopNest const& nest) override;
  void map(expr::Map const& step) override;
  void reduce(expr::Reduction const& step) override;
  void multiply(expr::Matmul const& matmul) override;

 protected:
  /// Where some elements of one operand are. Taking many at once spreads the cost of interpreting.
  using Places = std::span<std::byte* const>;

  virtual void load(Places places, Type type, std::span<Estimate> elements);
  virtual void store(Places places, Type type, std::span<Estimate const> elements);
  /// What `reduce` and `multiply` come down to.
  virtual void reduction(expr::Reduction const& step, Order order);

 private:
  using Consumer = std::function<void(Places outputs, std::span<Estimate const> results)>;

  /// Runs the program at each point of the nest, with `axes[0]` as the innermost loop.
  void run(expr::Map const& step, Dims const& axes, Order order, Consumer const& consume);

  std::vector<device::Buffer> scratch_;
};

}  // namespace transom::reference
