// Labels follow their axis through an expression, and must agree wherever two axes are paired.
#pragma once

#include <map>

#include "arrays/subexpressions.hpp"
#include "io/array.hpp"

namespace transom::cli {

/// `operands` has the labels of each name that has any. Fails at the first label that differs from its
/// partner.
io::AxisLabels labels_of_result(Subexpressions const& parts,
                                std::map<std::string, io::AxisLabels> const& operands);

}  // namespace transom::cli
