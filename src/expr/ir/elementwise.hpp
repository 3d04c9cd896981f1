// How each operator and function is typed, and which of a program's operations it comes down to.
#pragma once

#include <initializer_list>

#include "expr/ir/terms.hpp"

namespace transom::expr {

/// Gives a number, or a list of numbers or arrays, the type that `numpy.asarray` would.
int as_array(TermBuilder& graph, Term const& term);

/// Fails unless the arrays among them broadcast together.
void check_shapes(GraphBuilder const& graph, Arguments given);

/// As NumPy's function. Of numbers alone it is a number.
Term apply_function(TermBuilder& graph, Op op, Arguments given);

inline Term apply_function(TermBuilder& graph, Op op, std::initializer_list<Term> given) {
  return apply_function(graph, op, Arguments(given));
}

/// As Python's operator, which differs on numbers alone.
Term apply_operator(TermBuilder& graph, Op op, Arguments given);

/// `+x`.
Term positive(TermBuilder& graph, Term const& x);

/// A number as a constant of that type.
int constant_of(GraphBuilder& graph, Type type, Number const& number);

}  // namespace transom::expr
