// An unsigned value needs the bits up to its highest 1, and a signed one those below the highest bit that
// differs from its lower neighbour. Both survive an OR, and neither minds where one element of a word ends.
#include "cpu/product/range.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "cpu/product/block.hpp"
#include "cpu/product/kernels.hpp"
#include "cpu/thread_pool.hpp"
#include "portable/scalar.hpp"

namespace transom::cpu {
namespace {

constexpr std::int64_t scan_task_bytes = 256 << 10;

/// The block's rows are its runs.
std::uint64_t bits_seen(Block block, std::int64_t size, bool changes) {
  bool const contiguous = block.column_stride == size;
  if (contiguous && block.row_stride == block.columns * size)
    block = {block.data, 1, block.rows * block.columns, 0, size};
  std::int64_t const words = contiguous ? block.columns * size / 8 : 0;
  std::uint64_t seen = 0;
  for (std::int64_t row = 0; row < block.rows; ++row) {
    if (words > 0) seen |= or_of_words(block.at(row, 0), words, changes);
    for (std::int64_t column = words * 8 / size; column < block.columns; ++column) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, block.at(row, column), size);
      seen |= changes ? bits ^ (bits << 1) : bits;
    }
  }
  return seen;
}

/// The lowest bit of a signed element was compared with another element's, and says nothing.
int bits_needed(std::uint64_t seen, std::int64_t size, bool is_signed) {
  for (std::int64_t half = 32; half >= 8 * size; half /= 2) seen |= seen >> half;
  seen &= ~std::uint64_t{0} >> (64 - 8 * size);
  return static_cast<int>(std::bit_width(is_signed ? seen >> 1 : seen));
}

}  // namespace

int bits_of_type(portable::Type type) { return 8 * size_of(type) - (is_signed(type) ? 1 : 0); }

int bits_of_values(expr::Product const& product, expr::Matrices const& stack, std::int64_t rows,
                   std::int64_t columns, int most, int threads) {
  std::int64_t const size = size_of(stack.type);
  bool const changes = is_signed(stack.type);

  // What is broadcast is read once.
  Block whole = {nullptr, stack.row_stride == 0 ? 1 : rows, stack.column_stride == 0 ? 1 : columns,
                 stack.row_stride, stack.column_stride};
  if (whole.runs_down()) whole = whole.transposed();
  expr::Product distinct = product;
  for (std::size_t axis = 0; axis < product.batch.size(); ++axis) {
    if (stack.batch_strides[axis] == 0) distinct.batch[axis] = 1;
  }

  std::int64_t const band_rows =
      std::clamp<std::int64_t>(scan_task_bytes / size / whole.columns, 1, whole.rows);
  std::int64_t const bands = divide_up(whole.rows, band_rows);
  std::int64_t const all_bands = bands * distinct.batch_size();
  std::int64_t const bands_per_task = divide_up(scan_task_bytes, band_rows * whole.columns * size);
  std::int64_t const tasks = std::max<std::int64_t>(all_bands / bands_per_task, 1);
  std::atomic<std::uint64_t> seen = 0;
  auto const too_many = [&] { return bits_needed(seen, size, changes) > most; };
  // Waking a thread takes as long as several tasks.
  parallel_for(tasks, static_cast<int>(std::min<std::int64_t>(threads, tasks / 4)), [&](std::int64_t task) {
    auto const [first, last] = part_of(all_bands, task, tasks);
    for (std::int64_t band = first; band < last && !too_many(); ++band) {
      Block matrix = whole;
      matrix.data = distinct.matrix(stack, band / bands);
      seen |= bits_seen(matrix.part(band % bands * band_rows, 0, band_rows, whole.columns), size, changes);
    }
  });
  return too_many() ? bits_of_type(stack.type) : bits_needed(seen, size, changes);
}

}  // namespace transom::cpu
