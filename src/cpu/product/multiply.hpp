// Matrix products on the CPU.
#pragma once

#include <cstddef>
#include <functional>

#include "cpu/product/route.hpp"
#include "expr/product.hpp"

namespace transom::cpu {

/// Returns when it is done. It asks for scratch on the calling thread and before it writes anything: no more
/// than 13 MiB for each thread and 4 MiB besides, or what a sum would.
void multiply(expr::Product const& product, std::function<std::byte*(std::size_t)> const& scratch);

/// The same by the product kernels, under a tuning of the caller's choice. Returns the route that it took.
Route multiply(expr::Product const& given, std::function<std::byte*(std::size_t)> const& scratch,
               ProductTuning tuning);

}  // namespace transom::cpu
