// The words of the language: what each function, method and attribute stands for.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "expr/parse/syntax.hpp"

namespace transom::expr {

/// `both` is as a function and as a method, whose object is the first argument.
enum class Usage { function, method, both, attribute };

struct Word {
  std::string_view name;
  Usage usage;
  std::string_view parameters;  ///< As in builtins.hpp.
  /// An expression in the parameters, which takes the call's place. With none, the rest say what node it is.
  std::string_view definition = {};
  Syntax::Form form = Syntax::Form::call;
  Op op = Op::input;
  Reduce reduction = {};
  Builtin builtin = {};
};

struct Parameter {
  std::string_view name;
  std::string_view other_name;
  std::string_view preset;  ///< An expression; empty if an argument is required.
  bool is_positional;
  bool takes_many;
  bool gathers;  ///< Even in a function, and always into a tuple.
};

[[nodiscard]] std::vector<Parameter> parameters_of(Word const& word);

[[nodiscard]] std::span<Word const> all_words();

/// Each throws, with a suggestion, if the name at `site` is not of that sort.
[[nodiscard]] Word const& word_at(Site const& site, Usage usage);
[[nodiscard]] Type type_at(Site const& site);
/// What follows `np.` when it is not called.
[[nodiscard]] double constant_at(Site const& site);

[[nodiscard]] std::optional<Type> find_type(std::string_view name);
[[nodiscard]] bool is_constant(std::string_view name);

/// Python keeps these for itself, so they cannot name an operand.
[[nodiscard]] bool is_reserved(std::string_view name);

}  // namespace transom::expr
