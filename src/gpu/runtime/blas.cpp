#include "gpu/runtime/blas.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <tuple>
#include <utility>

namespace transom::gpu {

Gemm::Gemm(expr::Matmul const& matmul)
    : sum_type(matmul.sum_type()), m(matmul.n), n(matmul.m), k(matmul.k), count(matmul.batch_size()) {
  std::size_t const axis = std::ranges::max_element(matmul.batch) - matmul.batch.begin();
  auto const describe = [&](expr::Matrices const& stack, std::int64_t columns) {
    std::int64_t const size = size_of(stack.type);
    bool const row_major = stack.column_stride == size && stack.row_stride >= columns * size;
    return Matrix{stack.data, stack.type, !row_major,
                  (row_major ? stack.row_stride : stack.column_stride) / size,
                  count > 1 ? stack.batch_strides[axis] / size : 0};
  };
  left = describe(matmul.b, matmul.n);
  right = describe(matmul.a, matmul.k);
  result = describe(matmul.out, matmul.n);
  one = math::part_type(sum_type) == math::Type::float64 ? math::pack(1.0) : math::pack(1.0F);
}

PrecisionWatch::PrecisionWatch(std::vector<Variable> variables) : variables_(std::move(variables)) {
  for (Variable const& variable : variables_) std::ignore = is_lowered(variable.lowers);
}

bool PrecisionWatch::is_lowered(math::Type type) const {
  math::Type const part = math::part_type(type);
  unsigned const bit = 1U << static_cast<int>(part);
  for (auto const& [name, lowers] : variables_) {
    char const* const value = lowers == part ? std::getenv(name) : nullptr;
    if (value != nullptr && *value != '\0' && value != std::string_view("0")) lowered_types_ |= bit;
  }
  return (lowered_types_ & bit) != 0;
}

}  // namespace transom::gpu
