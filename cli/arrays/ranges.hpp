// Values that a dtype cannot hold. The command wraps an integer only in arithmetic whose dtype the user
// chose.
#pragma once

#include "arrays/subexpressions.hpp"

namespace transom::cli {

/// Fails unless `dtype` holds every element, by the rule for text: only a float may be rounded.
void check_values_fit(Job& job, std::string const& file, ConstView const& array, DType dtype);

/// Fails if integer arithmetic on the operands `from_text`, which have no dtype of their own, would wrap.
void check_no_overflow(Job& job, Subexpressions const& parts, std::span<std::string const> from_text);

}  // namespace transom::cli
