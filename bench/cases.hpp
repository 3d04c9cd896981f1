// The kinds of benchmark case. None owns memory: the workbench lends it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "transom/expression.hpp"
#include "transom/view.hpp"

namespace transom::bench {

/// NumPy's `ascontiguousarray(a.transpose(axes))` for a dense `a`.
struct Case {
  std::string suite;
  std::string name;
  DType dtype;
  Dims shape;  ///< Of the input.
  Dims axes;

  /// Such a case finds its input in the output, and leaves the result there.
  [[nodiscard]] bool is_in_place() const { return suite == "inplace"; }
  /// The size of the input, and of the output.
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] std::size_t buffer_bytes() const { return bytes(); }
  /// The input at `data`, already permuted: the case is `copy(out_view(...), in_view(...))`.
  [[nodiscard]] ConstView in_view(void const* data, Device device = {}) const;
  [[nodiscard]] View out_view(void* data, Device device = {}) const;

  void run(void* out, void const* in, Device device, Options const& options = {}) const;
};

/// An expression whose operands and result are dense. The operands lie one after another in one buffer.
struct ExpressionCase {
  struct Array {
    std::string name;
    DType dtype;
    Dims shape;
    std::size_t offset = 0;
    /// In magnitude, for integers that do not take every value.
    std::optional<std::uint64_t> largest = std::nullopt;

    [[nodiscard]] std::size_t bytes() const;
  };

  /// Gives the operands their offsets. Throws unless they are just those that the expression needs.
  ExpressionCase(std::string suite_name, std::string case_name, std::string_view text,
                 std::vector<Array> arrays);

  std::string suite;
  std::string name;
  Expression expression;
  std::vector<Array> operands;
  Array result;

  /// The size of a plain copy with the same traffic. An operand counts once, however often it is named.
  [[nodiscard]] std::size_t bytes() const;
  /// Enough for all the operands, and for the result.
  [[nodiscard]] std::size_t buffer_bytes() const;
  [[nodiscard]] std::vector<Operand> in_views(void const* data, Device device = {}) const;
  [[nodiscard]] View out_view(void* data, Device device = {}) const;

  void run(void* out, void const* in, Device device, Options const& options = {}) const;
};

/// `matmul(out, A, B)`, which is checked as the expression that means the same.
struct MatmulCase : ExpressionCase {
  struct Factor {
    Array stored;
    bool transposed;  ///< Whether its last two axes are swapped before it is multiplied.
  };

  MatmulCase(std::string suite_name, std::string case_name, Factor const& a, Factor const& b, DType dtype);

  std::array<bool, 2> transposed;

  /// 0 is A and 1 is B, as they are multiplied.
  [[nodiscard]] ConstView factor(int which, void const* data, Device device = {}) const;
  /// 2mnk for each matmul of the batch.
  [[nodiscard]] double operations() const;
};

}  // namespace transom::bench
