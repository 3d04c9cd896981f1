#include "gpu/plan/joined_rows.hpp"

#include <algorithm>
#include <numeric>

#include "gpu/plan/feeds.hpp"
#include "gpu/plan/reduce_box.hpp"

namespace transom::gpu {

using portable::chunk_bytes;

int joinable_rows(WordNest const& nest, std::int64_t most) {
  if (!is_kept(nest, 0) || is_kept(nest, 1)) return 1;
  for (int operand = 1; operand < nest.operand_count(); ++operand) {
    if (!nest.continues(operand, 0, 1)) return 1;
  }
  std::int64_t const aligning = std::gcd(nest.extent(1), chunk_bytes);
  std::int64_t rows = std::min(most, nest.extent(1) / 2) / aligning * aligning;
  while (rows > 0 && nest.extent(1) % rows != 0) rows -= aligning;
  return std::max(static_cast<int>(rows), 1);
}

int rows_to_join(WordNest const& nest) {
  int const word = nest.word(nest.largest_input());
  std::int64_t const row_bytes = nest.extent(0) * word;
  if (nest.rank() < 2 || word >= 4 || row_bytes >= 128 || row_bytes % chunk_bytes == 0) return 1;
  int const rows = joinable_rows(nest, std::min(8192 / row_bytes, nest.extent(1) / 256));
  return rows * row_bytes >= 2 * chunk_bytes ? rows : 1;
}

WordNest with_joined_rows(LoopNest nest, int rows) {
  if (rows > 1) {
    nest.extents[0] *= rows;
    nest.extents[1] /= rows;
    for (LoopNest::Operand& operand : nest.operands) operand.strides[1] *= rows;
  }
  return make_formula_nest(nest);
}

}  // namespace transom::gpu
