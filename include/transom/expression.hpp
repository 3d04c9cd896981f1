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

namespace exec {
class Evaluation;
}

/// The type of a parameter that takes one view, `{q, q_transposed}`, or a vector, array or span of views.
/// Like `Operands`, it owns nothing.
class Outputs {
 public:
  Outputs(View const& view) noexcept : Outputs(&view, 1) {}
  Outputs(std::initializer_list<View> list) noexcept : Outputs(list.begin(), list.size()) {}

  template <class Range, class = std::enable_if_t<std::is_convertible_v<
                             decltype(std::data(std::declval<Range const&>())), View const*>>>
  Outputs(Range const& range) noexcept : Outputs(std::data(range), std::size(range)) {}

  [[nodiscard]] View const* begin() const noexcept { return first_; }
  [[nodiscard]] View const* end() const noexcept { return first_ + size_; }

 private:
  Outputs(View const* first, std::size_t size) noexcept : first_(first), size_(size) {}

  View const* first_;
  std::size_t size_;
};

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

  /// The same for each result of a tuple, such as "A + B, A - B".
  [[nodiscard]] std::vector<Result> results(Operands operands, Options const& options = {}) const;

 private:
  friend class exec::Evaluation;

  std::shared_ptr<exec::Evaluation const> evaluation_;
};

/// Writes the value of `expression` to `out`, which has the shape and dtype of its `result`.
///
/// All the views are on one device, and operands that the expression does not name are ignored. If `out`
/// overlaps an operand, the result is as if every operand were read first. On a GPU the work is queued on
/// `options.stream` and the call returns without waiting for it.
TRANSOM_API void evaluate(View const& out, Expression const& expression, Operands operands,
                          Options const& options = {});

/// The same with an output for each result. No two of them overlap.
TRANSOM_API void evaluate(Outputs outputs, Expression const& expression, Operands operands,
                          Options const& options = {});

/// Settles `{out}`, which could be either of the above.
inline void evaluate(std::initializer_list<View> outputs, Expression const& expression, Operands operands,
                     Options const& options = {}) {
  evaluate(Outputs(outputs), expression, operands, options);
}

}  // namespace transom
