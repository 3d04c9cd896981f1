// The words of the language: what each function, method and attribute stands for.
#pragma once

#include <span>
#include <string_view>

#include "expr/parse/syntax.hpp"

namespace transom::expr {

struct Word {
  std::string_view name;
  Syntax::Form form;
  Op op = Op::input;
  int arrays = 1;  ///< How many arguments are expressions. They come first, and a method's object is one.
  Reduce reduction = {};
};

/// Each throws, with a suggestion, if the name at `site` is not of that sort.
[[nodiscard]] Word const& function_at(Site const& site);
[[nodiscard]] Word const& method_at(Site const& site);
[[nodiscard]] Word const& attribute_at(Site const& site);
[[nodiscard]] Type type_at(Site const& site);
/// What follows `np.` when it is not called.
[[nodiscard]] double constant_at(Site const& site);
[[nodiscard]] bool is_constant(std::string_view name);

/// Python keeps these for itself, so they cannot name an operand.
[[nodiscard]] bool is_reserved(std::string_view name);

}  // namespace transom::expr
