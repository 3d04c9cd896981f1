#pragma once

#include <fmt/core.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "exec/evaluate.hpp"
#include "reference/backend.hpp"

namespace transom::test {

/// The whole message with which the expression is refused.
inline std::string refusal(std::string_view text, Operands operands = {}, Options const& options = {}) {
  try {
    static_cast<void>(Expression(text).result(operands, options));
  } catch (Error const& error) {
    return error.code() == ErrorCode::invalid_argument ? error.what() : "the wrong code";
  }
  return "nothing was thrown";
}

/// A message as it is shown over an expression of one short line.
inline std::string with_carets(std::string_view operation, std::string_view message, std::string_view text,
                               std::string_view carets) {
  return fmt::format("{}: {}\n  {}\n  {}", operation, message, text, carets);
}

/// The elements of a result, which must be of type `T`, in C order.
template <class T>
std::vector<T> values_of(std::string_view text, Operands operands = {}, Options const& options = {}) {
  Expression const expression(text);
  Dims const shape = expression.result(operands, options).shape;
  std::size_t count = 1;
  for (std::int64_t const extent : shape) count *= extent;
  auto const elements = std::make_unique<T[]>(count);  // A vector of bools has no data.
  reference::Backend backend;
  exec::evaluate_with(backend, view(elements.get(), shape), expression, operands, options);
  return std::vector<T>(elements.get(), elements.get() + count);
}

template <class T>
T value_of(std::string_view text, Operands operands = {}) {
  return values_of<T>(text, operands).at(0);
}

inline std::string repeated(std::string_view piece, int count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

}  // namespace transom::test
