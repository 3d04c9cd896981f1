#pragma once

#include <functional>

#include "expr/lower/bindings.hpp"

namespace transom::cpu {

/// One step, planned: all that is left is to bind its addresses and do the work. It returns when that is
/// done, and many threads may run it at once.
using Task = std::function<void(Bindings const& bind, ScratchSource const& scratch)>;

}  // namespace transom::cpu
