#pragma once

#include <string>
#include <vector>

#include "reference/backend.hpp"
#include "transom/expression.hpp"

namespace transom::test {

/// The reference back end, which also writes down what it is asked and holds the front end to its contract.
class RecordingBackend final : public reference::Backend {
 public:
  /// Runs the expression afresh, and gives `steps`.
  std::vector<std::string> const& run(View const& out, std::string_view text, Operands operands,
                                      Options const& options = {});

  [[nodiscard]] bool needs_aligned_elements() const override { return aligned; }
  [[nodiscard]] std::byte* scratch(std::size_t bytes) override;
  void copy(LoopNest const& nest) override;
  void map(expr::Map const& step) override;
  void reduce(expr::Reduction const& step) override;
  void multiply(expr::Matmul const& matmul) override;

  bool aligned = false;
  /// Such as "copy", "map add(i0, multiply(i1, s0))", "sum-reduce int64(i0)" or
  /// "6 of int8[4,5] @ int8[5,6]". A constant is "c", and a value that has been spelt out once is "#" and its
  /// number.
  std::vector<std::string> steps;
  std::vector<LoopNest> nests;
  std::vector<std::size_t> scratch_bytes;

 private:
  void record(std::string step, LoopNest const& nest);
  void check(expr::Map const& step, bool may_be_in_place) const;

  std::vector<std::span<std::byte>> scratch_;
  bool output_written_ = false;
};

}  // namespace transom::test
