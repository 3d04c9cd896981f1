// The plain loop that --verify and the tests trust. It shares nothing with the back ends, not even loop
// nests.
#pragma once

#include "transom/view.hpp"

namespace transom::reference {

/// Copies one element at a time. Both views are in host memory and do not overlap; `in` broadcasts.
void copy(View const& out, ConstView const& in);

}  // namespace transom::reference
