// How reductions are typed.
#pragma once

#include "expr/ir/terms.hpp"

namespace transom::expr {

/// A row of the table of reductions, with the arguments that the syntax lists.
Term reduction_term(TermBuilder& graph, Reduce reduction, Arguments given);

}  // namespace transom::expr
