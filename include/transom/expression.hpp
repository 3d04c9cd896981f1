// Arithmetic on arrays in any layouts, written as in NumPy and done in one pass over memory.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "transom/export.h"
#include "transom/operand.hpp"
#include "transom/options.hpp"
#include "transom/view.hpp"

namespace transom {

/// Parsed once. It never changes, is cheap to copy, and may be used by many threads at once.
class TRANSOM_API Expression {
 public:
  struct Result {
    Dims shape;
    DType dtype;
  };

  /// Such as "(A + B.T) * (B.T - A)". The message of an error has a caret under the mistake.
  explicit Expression(std::string_view text);

  // A move copies too, so that there is no empty expression.
  Expression(Expression const&) = default;
  Expression& operator=(Expression const&) = default;
  ~Expression() = default;

  [[nodiscard]] std::string const& text() const noexcept;
  /// The operands that it needs, in the order in which they first appear.
  [[nodiscard]] std::vector<std::string> const& names() const noexcept;

  /// What the output of `evaluate` must be. No element is read, and no device is used.
  [[nodiscard]] Result result(Operands operands, Options const& options = {}) const;

 private:
  friend struct ExpressionState;
  std::shared_ptr<struct ExpressionState const> state_;
};

/// Writes the value of `expression` to `out`, which has the shape and dtype of its `result`.
///
/// All the views are on one device, and operands that the expression does not name are ignored. If `out`
/// overlaps an operand, the result is as if every operand were read first. On a GPU the work is queued on
/// `options.stream` and the call returns without waiting for it.
TRANSOM_API void evaluate(View const& out, Expression const& expression, Operands operands,
                          Options const& options = {});

}  // namespace transom
