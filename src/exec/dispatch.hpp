// The front door. Every operation comes through here: it finds its plan in the cache, or is checked and
// compiled, and then runs.
#pragma once

#include "exec/operation.hpp"

namespace transom::exec {

void dispatch(Operation const& operation, Call const& call);

}  // namespace transom::exec
