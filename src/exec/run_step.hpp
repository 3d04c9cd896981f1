#pragma once

#include <span>

#include "expr/lower/backend.hpp"
#include "expr/lower/steps.hpp"
#include "expr/lower/temporaries.hpp"

namespace transom::exec {

/// Runs `step` as if its inputs were read first, wherever they and `out` lie and however they are aligned.
/// All the scratch is had before `out` is written. An input may be replaced by a copy of itself.
void run_step(expr::Backend& backend, expr::Temporaries& temporaries, expr::Step const& step, View const& out,
              std::span<ConstView> inputs);

}  // namespace transom::exec
