#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "expr/ir/terms.hpp"
#include "expr/parse/syntax.hpp"
#include "transom/operand.hpp"

namespace transom::expr {

/// Whether the cast goes down the order of bool, integer, real and complex. The dtype option never does.
[[nodiscard]] bool lowers_kind(DType from, DType to);

/// The term for each of a syntax's names, by its number.
using NamedTerms = std::function<Term(std::size_t name)>;

/// The operand that has name `number` of the syntax.
[[nodiscard]] Term operand_term(TermBuilder& graph, Syntax const& syntax, Operands operands,
                                std::size_t number);

/// A term for each node of the syntax.
[[nodiscard]] std::vector<Term> terms_of(TermBuilder& graph, Syntax const& syntax, NamedTerms const& named);

/// Makes the syntax's results the graph's outputs. Arrays are first cast to `dtype`, if there is one.
void add_program(TermBuilder& graph, Syntax const& syntax, NamedTerms const& named,
                 std::optional<DType> dtype);

/// Binds the names to the operands, whose views are cast to `dtype` if there is one, and checks every type
/// and shape. `operation` begins the message of an error.
[[nodiscard]] Graph build_graph(Syntax const& syntax, Operands operands, std::optional<DType> dtype,
                                std::string_view operation, Purpose purpose = Purpose::running);

}  // namespace transom::expr
