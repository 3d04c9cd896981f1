// The values of a program's parts, as Python has them, and how a function reads its arguments.
#pragma once

#include <deque>
#include <span>
#include <string_view>

#include "expr/ir/graph.hpp"
#include "expr/parse/number.hpp"
#include "expr/parse/syntax.hpp"

namespace transom::expr {

struct Term {
  enum class Kind { array, number, none, ellipsis, string, dtype, tuple, slice };
  static constexpr int literal = -1;

  Kind kind = Kind::none;
  int node = -1;       ///< Of an array.
  Number number = {};  ///< It has no dtype yet.
  /// If a scalar operand went into the number, so that it must not be compiled in: which of the scalar
  /// program's numbers it is.
  int source = literal;
  DType dtype = boolean;
  std::string_view word = {};
  std::span<Term const> items = {};
  Brackets brackets = Brackets::round;
  Span span = {};
  bool is_weak = false;  ///< An array that is promoted as a number would be.

  static Term of_node(int node) { return {.kind = Kind::array, .node = node}; }
  static Term of_number(Number number) { return {.kind = Kind::number, .number = number}; }

  [[nodiscard]] bool is_number() const { return kind == Kind::number; }
  [[nodiscard]] bool is_none() const { return kind == Kind::none; }
  [[nodiscard]] bool is_tuple() const { return kind == Kind::tuple; }
};

/// A graph that is being made from terms. What reads a term fails with a caret under it.
class TermBuilder : public GraphBuilder {
 public:
  using GraphBuilder::GraphBuilder;

  [[nodiscard]] Site site_of(Term const& term) const;
  [[noreturn]] void fail_expecting(std::string_view wanted, Term const& term) const;

  Term tuple(std::vector<Term> items);

  /// The plan then suits only those values of a scalar operand for which `holds(number)`.
  template <class Holds>
  void require(Term const& term, Holds holds) {
    if (term.source == Term::literal) return;
    graph().scalars.add_number([holds, source = term.source](ScalarProgram::Numbers numbers) {
      return holds(numbers[source]) ? std::optional(numbers[source]) : std::nullopt;
    });
  }

  // These are for what shapes the program.
  Number fixed_number(Term const& term, std::string_view wanted);
  std::int64_t integer(Term const& term, std::string_view wanted = "an integer");
  bool flag(Term const& term);
  /// One integer, or a tuple of them.
  Dims integers(Term const& term, std::string_view wanted = "an integer");
  /// Counted from the front. `added` more axes than `shape` has are allowed.
  std::size_t axis(Term const& term, Dims const& shape, std::size_t added = 0);
  /// The same for one or several, none of them twice. `None` is all.
  Dims axes(Term const& term, Dims const& shape, std::size_t added = 0);
  [[nodiscard]] Type type_named(Term const& term) const;

 private:
  std::deque<std::vector<Term>> tuples_;
};

/// The items of a tuple, or else the term alone.
[[nodiscard]] inline std::span<Term const> items_of(Term const& term) {
  return term.is_tuple() ? term.items : std::span(&term, 1);
}

/// The arguments are in the order of the parameters.
using Arguments = std::span<Term const>;

namespace builtin {
#define TRANSOM_ROW(name, ...) Term name(TermBuilder& graph, Arguments given);
TRANSOM_BUILTINS(TRANSOM_ROW)
#undef TRANSOM_ROW
}  // namespace builtin

}  // namespace transom::expr
