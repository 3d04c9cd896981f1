#include "cpu/matmul/route.hpp"
#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>
#include "cpu/matmul/block.hpp"
#include "cpu/matmul/kernels.hpp"
#include "cpu/threads/thread_pool.hpp"
#include "math/value.hpp"

namespace transom::cpu {
namespace {

/// With so few rows or columns, the other operand is read at the speed of memory without being packed.
constexpr std::int64_t thin = 4;

/// A shorter dot product is mostly the adding up of its lanes.
constexpr std::int64_t shortest_dot = 16;

/// So few do not repay the packing of `b`. A BLAS packs faster.
std::int64_t few_rows(expr::Matmul const& matmul) { return is_integer(matmul.out.type) ? 3 * thin : thin; }

bool runs_along_rows(expr::Matrices const& stack) {
  return stack.column_stride != 0 &&
         (stack.row_stride == 0 || std::abs(stack.column_stride) <= std::abs(stack.row_stride));
}

/// Every term is at most 2^(a + b) in magnitude, so this many of them sum to at most 2^sum_bits.
std::int64_t terms_within(int sum_bits, ValueBits bits) {
  int const spare = sum_bits - bits.a - bits.b;
  return spare < 0 ? 0 : std::int64_t{1} << spare;
}

/// If both operands' values fit a byte. An output of 8 bits depends only on the low 8 of each factor.
std::optional<Arithmetic> quads_for(expr::Matmul const& matmul, ValueBits bits) {
  using enum Arithmetic;
  if (size_of(matmul.out.type) == 1) return uint8_int8_quads;
  auto const fits = [](Type type, int needed) { return needed <= (is_signed(type) ? 7 : 8); };
  if (!fits(matmul.a.type, bits.a) || !fits(matmul.b.type, bits.b)) return std::nullopt;
  if (is_signed(matmul.a.type)) return is_signed(matmul.b.type) ? int8_int8_quads : int8_uint8_quads;
  return is_signed(matmul.b.type) ? uint8_int8_quads : uint8_uint8_quads;
}

Route integer_route(expr::Matmul const& matmul, Method method, ValueBits bits, Abilities abilities) {
  std::int64_t const size = size_of(matmul.out.type);
  bool const is_large = method == Method::packed || method == Method::blas;
  bool const has_choice = is_large && abilities.vectors;
  bool const fit_int16 = std::max(bits.a, bits.b) <= 15;
  Method const own = is_large ? Method::packed : method;

  if (std::optional<Arithmetic> const quads = quads_for(matmul, bits); quads && is_large && abilities.quads) {
    if (size <= 4) return {own, *quads, Type::int8, Type::int32};
    return {own, *quads, Type::int8, Type::int32, terms_within(30, bits)};
  }
  if (size <= 4) {
    // An output of 16 bits depends only on the low 16 of each factor.
    if (has_choice && (size <= 2 || fit_int16))
      return {own, Arithmetic::int16_pairs, Type::int16, Type::int32};
    return {own, Arithmetic::int32, Type::int32, Type::int32};
  }

  // These two widen their sums after every so many terms, which must be enough to pay for that.
  constexpr std::int64_t fewest_terms = 128;
  if (std::int64_t const terms = terms_within(30, bits);
      has_choice && fit_int16 && std::min(terms, matmul.k) >= fewest_terms)
    return {own, Arithmetic::int16_pairs, Type::int16, Type::int32, terms};
  if (std::int64_t const terms = terms_within(53, bits);
      method == Method::blas && abilities.blas && terms >= 4 * fewest_terms)
    return {method, Arithmetic::float64, Type::float64, Type::float64, terms};

  bool const widens = has_choice && std::max(bits.a, bits.b) <= 31;
  return {own, widens ? Arithmetic::int32_widened : Arithmetic::int64, Type::int64, Type::int64};
}

}  // namespace

bool is_better_as_sum(expr::Matmul const& matmul) {
  if (matmul.k == 1) return false;
  bool const complex = is_complex(matmul.out.type);
  bool const tiny = std::max({matmul.m, matmul.n, matmul.k}) <= thin && matmul.batch_size() >= 32;
  bool const is_narrow = std::min(size_of(matmul.a.type), size_of(matmul.b.type)) < 4;
  if (tiny) return complex || is_narrow;
  if (is_narrow && is_integer(matmul.out.type) && matmul.m == 1 && matmul.n == 1) return true;
  if (!complex || std::min(matmul.m, matmul.n) != 1) return false;
  if (std::max(matmul.m, matmul.n) < 8) return matmul.k >= shortest_dot;
  // OpenBLAS's gemv would be quicker yet, but reads beyond its arrays.
  return matmul.m == 1 ? runs_along_rows(matmul.b) : !runs_along_rows(matmul.a);
}

bool is_better_transposed(expr::Matmul const& matmul) {
  // The vectors should follow the runs of the larger operand.
  if (matmul.n <= thin && matmul.m > 2 * thin) return matmul.k == 1 || !runs_along_rows(matmul.a);
  std::int64_t const few = few_rows(matmul);
  return matmul.m <= few && matmul.n > few && matmul.k >= shortest_dot && !runs_along_rows(matmul.b);
}

Method choose_method(expr::Matmul const& matmul, MatmulTuning const& tuning) {
  if (tuning.method) return *tuning.method;
  if (matmul.n <= thin) return matmul.k >= shortest_dot ? Method::dots : Method::direct;
  if (matmul.m <= few_rows(matmul)) return Method::direct;
  std::int64_t const b_extent = std::max(matmul.k, matmul.n);
  if (!is_integer(matmul.out.type)) return std::max(matmul.m, b_extent) <= 16 ? Method::direct : Method::blas;
  if (b_extent <= 32) return Method::direct;
  // Integers must be converted for a BLAS, and back.
  return std::min({matmul.m, matmul.n, matmul.k}) >= 512 ? Method::blas : Method::packed;
}

int bits_worth_finding(expr::Matmul const& matmul, Method method, MatmulTuning const& tuning) {
  if (!is_integer(matmul.out.type) || method == Method::direct || method == Method::dots) return 0;
  // Looking at an element takes as long as several of the multiplications that it is in.
  if (!tuning.method && std::min(matmul.m, matmul.n) < 64) return 0;
  int const widest = std::max(bits_of_type(matmul.a.type), bits_of_type(matmul.b.type));
  if (size_of(matmul.out.type) == 8) return widest > 8 ? 31 : 0;
  return size_of(matmul.out.type) == 4 && widest > 15 ? 15 : 0;
}

Route choose_route(expr::Matmul const& matmul, Method method, ValueBits bits, Abilities abilities) {
  if (is_integer(matmul.out.type)) return integer_route(matmul, method, bits, abilities);
  Type const type = matmul.sum_type();
  return {method == Method::blas && !abilities.blas ? Method::packed : method,
          part_type(type) == Type::float32 ? Arithmetic::float32 : Arithmetic::float64, type, type};
}

namespace {

constexpr std::int64_t scan_task_bytes = 256 << 10;

/// An unsigned value needs the bits up to its highest 1, and a signed one those below the highest bit that
/// differs from its lower neighbour. Both survive an OR, and neither minds where one element of a word ends.
/// The block's rows are its runs.
std::uint64_t bits_seen(MatrixBlock block, std::int64_t size, bool changes) {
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

int bits_of_type(math::Type type) { return 8 * size_of(type) - (is_signed(type) ? 1 : 0); }

int bits_of_values(expr::Matmul const& matmul, expr::Matrices const& stack, std::int64_t rows,
                   std::int64_t columns, int most, int threads) {
  std::int64_t const size = size_of(stack.type);
  bool const changes = is_signed(stack.type);

  // What is broadcast is read once.
  MatrixBlock whole = {nullptr, stack.row_stride == 0 ? 1 : rows, stack.column_stride == 0 ? 1 : columns,
                       stack.row_stride, stack.column_stride};
  if (whole.runs_down()) whole = whole.transposed();
  expr::Matmul distinct = matmul;
  for (std::size_t axis = 0; axis < matmul.batch.size(); ++axis) {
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
      MatrixBlock matrix = whole;
      matrix.data = distinct.matrix(stack, band / bands);
      seen |= bits_seen(matrix.part(band % bands * band_rows, 0, band_rows, whole.columns), size, changes);
    }
  });
  return too_many() ? bits_of_type(stack.type) : bits_needed(seen, size, changes);
}

}  // namespace transom::cpu
