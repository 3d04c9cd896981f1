#include "cpu/matmul/matmul.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "cpu/matmul/route.hpp"
#include "cpu/matmul/tile_multiplier.hpp"
#include "cpu/reduce/reduce.hpp"
#include "cpu/threads/thread_pool.hpp"
#include "math/value.hpp"
#include "transom/threads.hpp"

namespace transom::cpu {
namespace {

/// An integer as wide as the output counts only modulo the output's range, so it can be read as signed. That
/// makes small values of those just below an unsigned type's end.
Type signed_if_as_wide(Type type, Type out) {
  if (!is_integer(type) || is_signed(type) || size_of(type) != size_of(out)) return type;
  return find_type(math::Kind::signed_integer, size_of(type), type);
}

expr::Matmul oriented(expr::Matmul const& given) {
  expr::Matmul matmul = is_better_transposed(given) ? given.transposed() : given;
  for (expr::Matrices* const stack : {&matmul.a, &matmul.b, &matmul.out})
    stack->type = signed_if_as_wide(stack->type, given.out.type);
  return matmul;
}

ValueBits find_bits(expr::Matmul const& matmul, int most, int threads) {
  ValueBits bits = {bits_of_type(matmul.a.type), bits_of_type(matmul.b.type)};
  if (most == 0) return bits;
  bits.a = bits_of_values(matmul, matmul.a, matmul.m, matmul.k, most, threads);
  if (bits.a <= most) bits.b = bits_of_values(matmul, matmul.b, matmul.k, matmul.n, most, threads);
  return bits;
}

/// The three matrices at one index of the batch.
struct BatchCursor {
  BatchCursor(expr::Matmul const& whole, std::int64_t first)
      : matmul(whole),
        index(first),
        out{nullptr, whole.m, whole.n, whole.out.row_stride, whole.out.column_stride},
        a{nullptr, whole.m, whole.k, whole.a.row_stride, whole.a.column_stride},
        b{nullptr, whole.k, whole.n, whole.b.row_stride, whole.b.column_stride} {
    seek();
  }

  /// Along the innermost axis that takes no division.
  void advance() {
    ++index;
    if (--left_in_run == 0) return seek();
    out.data += matmul.out.batch_strides[0];
    a.data += matmul.a.batch_strides[0];
    b.data += matmul.b.batch_strides[0];
  }

  void seek() {
    out.data = matmul.matrix(matmul.out, index);
    a.data = matmul.matrix(matmul.a, index);
    b.data = matmul.matrix(matmul.b, index);
    left_in_run = matmul.batch.empty() ? 1 : matmul.batch[0] - index % matmul.batch[0];
  }

  expr::Matmul const& matmul;
  std::int64_t index;
  std::int64_t left_in_run = 0;
  MatrixBlock out;
  MatrixBlock a;
  MatrixBlock b;
};

/// Where one part of one matrix's sums goes, if there are several.
MatrixBlock part_of_sums(expr::Matmul const& matmul, Blocking const& plan, std::byte* parts,
                         std::int64_t matrix, std::int64_t part) {
  std::int64_t const size = size_of(plan.part_type);
  return {parts + (matrix * plan.parts + part) * matmul.m * matmul.n * size, matmul.m, matmul.n,
          matmul.n * size, size};
}

void add_parts(expr::Matmul const& matmul, Blocking const& plan, std::byte* parts) {
  Converter const add(plan.part_type, plan.part_type);
  Converter const deliver(plan.part_type, matmul.out.type);
  for (BatchCursor at(matmul, 0); at.index < matmul.batch_size(); at.advance()) {
    MatrixBlock const total = part_of_sums(matmul, plan, parts, at.index, 0);
    for (std::int64_t part = 1; part < plan.parts; ++part)
      add(total, part_of_sums(matmul, plan, parts, at.index, part), true);
    deliver(at.out, total);
  }
}

void multiply_tiles(expr::Matmul const& matmul, Blocking const& plan, TileMultiplier const& multiply_tile,
                    IndexRange tiles, std::byte* parts, std::byte* memory) {
  std::int64_t const across = divide_up(matmul.n, plan.tile_columns);
  std::int64_t const in_part = across * divide_up(matmul.m, plan.tile_rows);
  std::int64_t const in_matrix = in_part * plan.parts;
  BatchCursor at(matmul, tiles.begin / in_matrix);
  if (in_matrix == 1) {
    for (; at.index < tiles.end; at.advance()) multiply_tile(at.out, at.a, at.b, memory);
    return;
  }
  for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
    if (tile / in_matrix > at.index) at.advance();
    std::int64_t const part = tile % in_matrix / in_part;
    std::int64_t const term = part * plan.part_terms;
    std::int64_t const row = tile % in_part / across * plan.tile_rows;
    std::int64_t const column = tile % across * plan.tile_columns;
    MatrixBlock const out = plan.parts == 1 ? at.out : part_of_sums(matmul, plan, parts, at.index, part);
    multiply_tile(out.part(row, column, plan.tile_rows, plan.tile_columns),
                  at.a.part(row, term, plan.tile_rows, plan.part_terms),
                  at.b.part(term, column, plan.part_terms, plan.tile_columns), memory);
  }
}

Abilities abilities(bool has_blas) {
  auto const has = [](Arithmetic arithmetic) { return matmul_kernels(arithmetic).packed != nullptr; };
  return {
      .vectors = has(Arithmetic::int16_pairs), .blas = has_blas, .quads = has(Arithmetic::int8_int8_quads)};
}

/// All that is settled once the route is. Its members refer to one another, so it stays where it is made.
struct MatmulPlan {
  MatmulPlan(expr::Matmul const& matmul, Route const& chosen, MatmulTuning const& tuning,
             BlasCalls const* blas)
      : route(chosen),
        blocking(plan_blocking(matmul, route, tuning)),
        multiply_tile(matmul, route, blocking, blas) {}
  MatmulPlan(MatmulPlan const&) = delete;
  MatmulPlan& operator=(MatmulPlan const&) = delete;

  void run(expr::Matmul const& matmul, ScratchSource const& scratch) const {
    std::byte* memory = nullptr;
    if (std::int64_t const bytes = blocking.parts_bytes + blocking.threads * blocking.thread_bytes();
        bytes > 0) {
      memory = scratch(bytes + line_bytes);
      memory += line_bytes - offset_in_line(memory);
    }
    parallel_for(blocking.tasks, blocking.threads, [&](std::int64_t task, int slot) {
      multiply_tiles(matmul, blocking, multiply_tile, part_of(blocking.tiles, task, blocking.tasks), memory,
                     memory + blocking.parts_bytes + slot * blocking.thread_bytes());
    });
    if (blocking.parts > 1) add_parts(matmul, blocking, memory);
  }

  Route route;
  Blocking blocking;
  TileMultiplier multiply_tile;
};

}  // namespace

Route multiply(expr::Matmul const& given, ScratchSource const& scratch, MatmulTuning tuning) {
  expr::Matmul const matmul = oriented(given);
  Method const method = choose_method(matmul, tuning);
  ValueBits const bits = find_bits(matmul, bits_worth_finding(matmul, method, tuning), tuning.threads);
  Route route = choose_route(matmul, method, bits, abilities(true));
  std::optional<BlasCalls> blas;
  if (route.method == Method::blas) {
    if (blas.emplace().available()) {
      tuning.threads = std::min(tuning.threads, blas->most_threads());
    } else {
      route = choose_route(matmul, method, bits, abilities(false));
    }
  }

  MatmulPlan(matmul, route, tuning, blas ? &*blas : nullptr).run(matmul, scratch);
  return route;
}

Task plan_matmul(expr::Matmul const& given) {
  if (is_better_as_sum(given)) return plan_reduction(expr::MatmulAsSum(given).step());
  MatmulTuning const tuning{.threads = num_threads()};
  expr::Matmul const matmul = oriented(given);
  Method const method = choose_method(matmul, tuning);
  // The route of a large matmul depends on the range of its values, or on what the BLAS allows at the time.
  if (method == Method::blas || bits_worth_finding(matmul, method, tuning) != 0) {
    return [=](Bindings const& bind, ScratchSource const& scratch) {
      multiply(given.bound(bind), scratch, tuning);
    };
  }
  Route const route = choose_route(matmul, method, find_bits(matmul, 0, 1), abilities(false));
  return [matmul, plan = std::make_shared<MatmulPlan const>(matmul, route, tuning, nullptr)](
             Bindings const& bind, ScratchSource const& scratch) { plan->run(matmul.bound(bind), scratch); };
}

void multiply(expr::Matmul const& matmul, ScratchSource const& scratch) { plan_matmul(matmul)({}, scratch); }

}  // namespace transom::cpu
