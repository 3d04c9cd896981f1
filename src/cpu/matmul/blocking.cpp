#include "cpu/matmul/blocking.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "cpu/matmul/convert.hpp"
#include "cpu/tile/arithmetic.hpp"
#include "math/value.hpp"

namespace transom::cpu {
namespace {

constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

/// Half of the second-level cache of Zen 3, and of the smaller ones since.
constexpr std::int64_t packed_bytes = 256 << 10;

/// What the unpacked kernels read again should stay in the first level.
constexpr std::int64_t reread_bytes = 16 << 10;

constexpr std::int64_t most_parts = 64;
constexpr std::int64_t most_parts_bytes = 4 << 20;

/// Roughly the bytes that could be read from the cache in the time that the matmul takes.
double work_of(expr::Matmul const& matmul, Route const& route) {
  auto const m = static_cast<double>(matmul.m);
  auto const n = static_cast<double>(matmul.n);
  auto const k = static_cast<double>(matmul.k);
  double const each =
      (m * n * k / (is_complex(route.factor) ? 4 : 8) + m * k + k * n + m * n) * size_of(route.factor);
  return (each + 256) * static_cast<double>(matmul.batch_size());
}

/// How many times `unit` goes into `work`, from 1 to `most`.
std::int64_t shares_of(double work, std::int64_t unit, std::int64_t most) {
  return static_cast<std::int64_t>(
      std::max(1.0, std::min(work / static_cast<double>(unit), static_cast<double>(most))));
}

/// The length of nearly equal pieces of at most `limit`: a multiple of `step` if the limit allows.
std::int64_t even_piece(std::int64_t extent, std::int64_t limit, std::int64_t step) {
  if (extent <= limit) return extent;
  if (limit < step) return limit;
  return round_up(divide_up(extent, divide_up(extent, limit / step * step)), step);
}

enum class Runs { any, rows, columns, blas, blas_rows };

bool has_runs(expr::Matrices const& stack, std::int64_t rows, std::int64_t columns, Runs runs) {
  std::int64_t const size = size_of(stack.type);
  switch (runs) {
    case Runs::rows:
      return stack.column_stride == size || columns == 1;
    case Runs::columns:
      return stack.row_stride == size || rows == 1;
    case Runs::blas:
      return has_runs(stack, rows, columns, Runs::blas_rows) ||
             has_runs(stack.transposed(), columns, rows, Runs::blas_rows);
    case Runs::blas_rows:
      return stack.column_stride == size && stack.row_stride % size == 0 &&
             stack.row_stride / size >= columns &&
             stack.row_stride / size <= std::numeric_limits<std::int32_t>::max();
    default:
      return true;
  }
}

/// Long runs lie an odd number of cache lines apart, so that a column of them spreads over the cache's sets.
Staging staging_for(expr::Matrices const& stack, std::int64_t rows, std::int64_t columns, Type type,
                    Runs runs) {
  bool const is_free = runs == Runs::any || runs == Runs::blas;
  bool const down =
      runs == Runs::columns || (is_free && std::abs(stack.row_stride) < std::abs(stack.column_stride));
  std::int64_t const size = size_of(type);
  std::int64_t pitch = (down ? rows : columns) * size;
  if (pitch > 4 * line_bytes) pitch = (divide_up(pitch, line_bytes) | 1) * line_bytes;
  // A pair or a quad may reach beyond the last row.
  return {round_up((down ? columns : rows) * pitch + 3, line_bytes), down ? size : pitch,
          down ? pitch : size};
}

struct Layouts {
  Runs a;
  Runs b;
  Runs sums;
};

Layouts layouts_for(Method method, bool expands) {
  switch (method) {
    case Method::direct:
      return {expands ? Runs::rows : Runs::any, Runs::rows, Runs::rows};
    case Method::dots:
      return {Runs::rows, Runs::columns, expands ? Runs::rows : Runs::any};
    case Method::packed:
      return {Runs::rows, Runs::rows, Runs::rows};
    default:
      return {Runs::blas, Runs::blas, Runs::blas_rows};
  }
}

struct Limits {
  std::int64_t tile_rows;
  std::int64_t tile_columns;
  std::int64_t block_terms;
  std::int64_t block_columns;
  std::int64_t band_rows;
};

Limits limits_for(expr::Matmul const& matmul, Route const& route, bool expands, bool stages) {
  std::int64_t const size = size_of(route.factor);
  std::int64_t const b_size = expands ? 2 * size : size;
  switch (route.method) {
    case Method::direct: {
      // A block has few rows of `b`, each a stream for the prefetcher to follow.
      std::int64_t const columns = std::min(matmul.n, reread_bytes / 4 / b_size);
      std::int64_t const terms =
          std::min(matmul.k, std::clamp<std::int64_t>(reread_bytes / b_size / columns, 8, 512));
      return {std::clamp<std::int64_t>(4 * reread_bytes / size / std::max(terms, columns), row_group, 1024),
              4 * columns, terms, columns, unbounded};
    }
    case Method::dots: {
      // One column streams `a` in long runs. Several, or a staged `a`, read four of its rows again.
      std::int64_t const terms =
          std::min(matmul.k, reread_bytes / b_size / (matmul.n == 1 && !stages ? 1 : 8));
      return {std::max(reread_bytes / size / terms, row_group), 16, terms, unbounded, unbounded};
    }
    case Method::packed: {
      std::int64_t const terms =
          std::min({matmul.k, route.exact_terms,
                    std::min<std::int64_t>(2048 / b_size, size >= 8 ? 512 : 1024 / size)});
      std::int64_t const columns = std::min<std::int64_t>(packed_bytes / b_size / terms, 1024);
      return {1032, 1024, terms, columns, 4 * row_group};
    }
    default:
      if (!stages) return {unbounded, unbounded, unbounded, unbounded, unbounded};
      return {1032, 8192 / std::max<std::int64_t>(size, 8), std::min(route.exact_terms, 2048 / size),
              unbounded, unbounded};
  }
}

/// Cuts the longer side further until the threads can share the tiles about evenly.
void choose_tiles(Blocking& blocking, expr::Matmul const& matmul, std::int64_t most_rows,
                  std::int64_t most_columns) {
  constexpr std::int64_t column_group = widest_panel_bytes / 4;
  while (true) {
    blocking.tile_rows = even_piece(matmul.m, most_rows, row_group);
    blocking.tile_columns = even_piece(matmul.n, most_columns, column_group);
    blocking.tiles = matmul.batch_size() * blocking.parts * divide_up(matmul.m, blocking.tile_rows) *
                     divide_up(matmul.n, blocking.tile_columns);
    if (8 * round_up(blocking.tiles, blocking.threads) <= 9 * blocking.tiles) return;
    if (blocking.tile_columns > std::max(blocking.tile_rows, column_group)) {
      most_columns = blocking.tile_columns - 1;
    } else if (blocking.tile_rows > row_group) {
      most_rows = blocking.tile_rows - 1;
    } else {
      return;
    }
  }
}

/// The parts do not depend on the number of threads, so neither does the order of a float sum.
void choose_parts(Blocking& blocking, expr::Matmul const& matmul, MatmulTuning const& tuning, double work) {
  Type const type = matmul.sum_type();
  std::int64_t const part_bytes = matmul.batch_size() * matmul.m * matmul.n * size_of(type);
  std::int64_t const most =
      std::min({most_parts, most_parts_bytes / part_bytes, matmul.k / tuning.shortest_part,
                matmul.k / std::max(matmul.m, matmul.n)});
  std::int64_t const parts = most < 4 ? 1 : shares_of(work, tuning.thread_work, most);
  blocking.part_terms =
      parts == 1 ? matmul.k
                 : round_up(divide_up(matmul.k, parts), std::min(tuning.shortest_part, line_bytes));
  blocking.parts = divide_up(matmul.k, blocking.part_terms);
  blocking.part_type = blocking.parts == 1 ? matmul.out.type : type;
  blocking.parts_bytes = blocking.parts == 1 ? 0 : round_up(blocking.parts * part_bytes, line_bytes);
}

}  // namespace

Blocking plan_blocking(expr::Matmul const& matmul, Route const& route, MatmulTuning const& tuning) {
  Blocking plan{};
  double const work = work_of(matmul, route);
  plan.threads = static_cast<int>(shares_of(work, tuning.thread_work, tuning.threads));
  choose_parts(plan, matmul, tuning, work);

  plan.expands = is_complex(route.factor) && route.method != Method::blas;
  Layouts const layouts = layouts_for(route.method, plan.expands);
  std::int64_t const lane_terms = size_of(route.sum) / size_of(route.factor);
  bool const stages_a = lane_terms > 1 || !same_bits(matmul.a.type, route.factor) ||
                        !has_runs(matmul.a, matmul.m, matmul.k, layouts.a);
  bool const stages_b = plan.expands || !same_bits(matmul.b.type, route.factor) ||
                        !has_runs(matmul.b, matmul.k, matmul.n, layouts.b);
  bool const stages_sums = !same_bits(route.sum, plan.part_type) ||
                           (plan.parts == 1 && !has_runs(matmul.out, matmul.m, matmul.n, layouts.sums));

  Limits const limits = limits_for(matmul, route, plan.expands, stages_a || stages_b || stages_sums);
  auto const capped = [&](std::int64_t limit) { return std::min(limit, tuning.largest_block); };
  choose_tiles(plan, matmul, capped(limits.tile_rows), capped(limits.tile_columns));
  plan.block_terms = even_piece(plan.part_terms, capped(limits.block_terms), 16);
  plan.block_columns =
      even_piece(plan.tile_columns, std::min(limits.block_columns, divide_up(tuning.largest_block, 2)),
                 widest_panel_bytes / size_of(route.sum));
  plan.band_rows = stages_sums
                       ? std::min({plan.tile_rows, limits.band_rows, divide_up(tuning.largest_block, 2)})
                       : plan.tile_rows;
  plan.tasks = plan.threads == 1 ? 1
                                 : shares_of(4 * work, tuning.thread_work,
                                             std::min<std::int64_t>(plan.tiles, 16 * plan.threads));
  plan.threads = static_cast<int>(std::min<std::int64_t>(plan.threads, plan.tasks));

  // A 16-bit float must be rounded only once. Packed integers are cheaper to add than to keep.
  bool const keeps = stages_sums && (route.method != Method::packed || is_half(plan.part_type));
  plan.staged_terms = keeps ? route.exact_terms / plan.block_terms * plan.block_terms : plan.block_terms;
  if (plan.part_terms == plan.block_terms) plan.staged_terms = plan.block_terms;

  std::int64_t const scale = plan.expands ? 2 : 1;
  Type const b_type = plan.expands ? part_type(route.factor) : route.factor;
  if (stages_a) plan.a = staging_for(matmul.a, plan.tile_rows, plan.block_terms, route.factor, layouts.a);
  if (stages_b)
    plan.b = staging_for(matmul.b, scale * plan.block_terms, scale * plan.block_columns, b_type, layouts.b);
  if (stages_sums) {
    plan.sums =
        staging_for(matmul.out, plan.keeps_sums() ? plan.tile_rows : plan.band_rows,
                    plan.keeps_sums() ? plan.tile_columns : plan.block_columns, route.sum, layouts.sums);
  }
  if (route.method == Method::packed) {
    std::int64_t const steps = scale * divide_up(plan.block_terms, lane_terms);
    plan.panel_bytes = steps * round_up(plan.block_columns * size_of(route.sum), widest_panel_bytes);
  }
  return plan;
}

}  // namespace transom::cpu
