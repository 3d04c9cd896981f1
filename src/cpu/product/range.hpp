// How large the values of an integer operand really are.
#pragma once

#include <cstdint>

#include "expr/product.hpp"

namespace transom::cpu {

/// Every value of the type is in [-2^bits, 2^bits).
int bits_of_type(portable::Type type);

/// The fewest such bits for all the matrices of an input, each of `rows` by `columns`. It stops looking once
/// it has seen more than `most`, and then answers for the type.
int bits_of_values(expr::Product const& product, expr::Matrices const& stack, std::int64_t rows,
                   std::int64_t columns, int most, int threads);

}  // namespace transom::cpu
