// Matmuls on the CPU.
#pragma once

#include <cstddef>
#include <functional>

#include "cpu/matmul/route.hpp"
#include "expr/lower/matmul.hpp"

namespace transom::cpu {

/// Returns when it is done. It asks for scratch on the calling thread and before it writes anything: no more
/// than 13 MiB for each thread and 4 MiB besides, or what a sum would.
void multiply(expr::Matmul const& matmul, std::function<std::byte*(std::size_t)> const& scratch);

/// The same by the matmul kernels, under a tuning of the caller's choice. Returns the route that it took.
Route multiply(expr::Matmul const& given, std::function<std::byte*(std::size_t)> const& scratch,
               MatmulTuning tuning);

}  // namespace transom::cpu
