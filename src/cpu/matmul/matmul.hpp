// Matmuls on the CPU.
#pragma once

#include "cpu/matmul/route.hpp"
#include "cpu/tile/task.hpp"
#include "expr/lower/matmul.hpp"

namespace transom::cpu {

/// The task asks for scratch on the calling thread and before it writes anything: no more than 13 MiB for
/// each thread and 4 MiB besides, or what a sum would.
Task plan_matmul(expr::Matmul const& given);

/// Plans it and runs it.
void multiply(expr::Matmul const& matmul, ScratchSource const& scratch);

/// The same by the matmul kernels, under a tuning of the caller's choice. Returns the route that it took.
Route multiply(expr::Matmul const& given, ScratchSource const& scratch, MatmulTuning tuning);

}  // namespace transom::cpu
