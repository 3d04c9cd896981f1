#include "gpu/runtime/blas.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <tuple>
#include <utility>

namespace transom::gpu {

Gemm::Gemm(expr::Product const& product)
    : sum_type(product.sum_type()), m(product.n), n(product.m), k(product.k), count(product.batch_size()) {
  std::size_t const axis = std::ranges::max_element(product.batch) - product.batch.begin();
  auto const describe = [&](expr::Matrices const& stack, std::int64_t columns) {
    std::int64_t const size = size_of(stack.type);
    bool const row_major = stack.column_stride == size && stack.row_stride >= columns * size;
    return Matrix{stack.data, stack.type, !row_major,
                  (row_major ? stack.row_stride : stack.column_stride) / size,
                  count > 1 ? stack.batch_strides[axis] / size : 0};
  };
  left = describe(product.b, product.n);
  right = describe(product.a, product.k);
  result = describe(product.out, product.n);
  one = portable::part_type(sum_type) == portable::Type::float64 ? portable::pack(1.0) : portable::pack(1.0F);
}

PrecisionWatch::PrecisionWatch(std::vector<Variable> variables) : variables_(std::move(variables)) {
  for (Variable const& variable : variables_) std::ignore = is_lowered(variable.lowers);
}

bool PrecisionWatch::is_lowered(portable::Type type) const {
  portable::Type const part = portable::part_type(type);
  unsigned const bit = 1U << static_cast<int>(part);
  for (auto const& [name, lowers] : variables_) {
    char const* const value = lowers == part ? std::getenv(name) : nullptr;
    if (value != nullptr && *value != '\0' && value != std::string_view("0")) lowered_types_ |= bit;
  }
  return (lowered_types_ & bit) != 0;
}

}  // namespace transom::gpu
