#include "expr/lower/schedule.hpp"

#include <cstdlib>
#include <vector>

#include "core/dtypes.hpp"
#include "core/overlap.hpp"
#include "math/value.hpp"

namespace transom::expr {
namespace {

/// Counted from the back; 0 where the view repeats.
std::int64_t stride_from_back(ConstView const& view, std::size_t back) {
  if (back > view.rank() || view.shape()[view.rank() - back] == 1) return 0;
  return view.byte_strides()[view.rank() - back];
}

Matrices single_matrix(ConstView const& view) {
  return {static_cast<std::byte*>(const_cast<void*>(view.data())),
          to_type(view.dtype()).value(),
          stride_from_back(view, 2),
          stride_from_back(view, 1),
          {}};
}

/// An axis of the batch.
struct BatchAxis {
  std::int64_t extent;
  std::int64_t out;  ///< This and the next two are strides.
  std::int64_t a;
  std::int64_t b;
};

/// A stack that is multiplied by one matrix is a taller matrix, if its rows go on evenly.
bool lengthen(std::int64_t& length, std::int64_t extent, std::int64_t& out_stride, std::int64_t next_out,
              std::int64_t& in_stride, std::int64_t next_in) {
  if (length == 1) {
    out_stride = next_out;
    in_stride = next_in;
  } else if (next_out != out_stride * length || next_in != in_stride * length) {
    return false;
  }
  length *= extent;
  return true;
}

void add_batch_axis(Matmul& matmul, BatchAxis const& axis) {
  auto& [batch, m, n, k, out, a, b, modulo] = matmul;
  if (axis.b == 0 && lengthen(m, axis.extent, out.row_stride, axis.out, a.row_stride, axis.a)) return;
  if (axis.a == 0 && lengthen(n, axis.extent, out.column_stride, axis.out, b.column_stride, axis.b)) return;
  if (std::size_t const last = batch.size() - 1;
      !batch.empty() && axis.out == out.batch_strides[last] * batch[last] &&
      axis.a == a.batch_strides[last] * batch[last] && axis.b == b.batch_strides[last] * batch[last]) {
    batch[last] *= axis.extent;
    return;
  }
  batch.push_back(axis.extent);
  out.batch_strides.push_back(axis.out);
  a.batch_strides.push_back(axis.a);
  b.batch_strides.push_back(axis.b);
}

Matmul matmul_of(View const& out, ConstView const& a, ConstView const& b, std::int64_t k) {
  std::size_t const rank = out.rank();
  Matmul matmul{{},
                out.shape()[rank - 2],
                out.shape()[rank - 1],
                k,
                single_matrix(out),
                single_matrix(a),
                single_matrix(b)};
  for (std::size_t back = 3; back <= rank; ++back) {
    if (out.shape()[rank - back] == 1) continue;
    add_batch_axis(matmul, {out.shape()[rank - back], stride_from_back(out, back), stride_from_back(a, back),
                            stride_from_back(b, back)});
  }
  return matmul;
}

/// Whether a back end can take it where it lies.
bool is_usable(View const& view) {
  if (!is_aligned(view)) return false;
  Matrices const stack = matrices_of(view);
  if (!is_inexact(stack.type)) return true;
  std::int64_t const size = size_of(stack.type);
  return (stack.column_stride == size && stack.row_stride >= size * view.shape()[view.rank() - 1]) ||
         (stack.row_stride == size && stack.column_stride >= size * view.shape()[view.rank() - 2]);
}

bool output_may_overlap(Matmul const& matmul) {
  MatmulAsSum const sum(matmul);
  LoopNest const& nest = sum.step().nest;
  return overlap_between(nest.extents, nest.output(), nest.input(0)) != Overlap::none ||
         overlap_between(nest.extents, nest.output(), nest.input(1)) != Overlap::none;
}

}  // namespace

void schedule_matmul(Backend& backend, Temporaries& temporaries, View const& out, ConstView const& a,
                     ConstView const& b, std::int64_t k, Modulo modulo) {
  Matmul matmul = matmul_of(out, a, b, k);
  matmul.modulo = modulo;
  std::vector<void*> taken;
  auto const dense_like = [&](View const& view) {
    View dense = temporaries.take(view.dtype(), view.shape());
    taken.push_back(dense.data());
    return dense;
  };
  auto const usable = [&](View const& view) {
    if (is_usable(view)) return matrices_of(view);
    View const saved = dense_like(view);
    backend.copy(make_copy_nest(saved, view));
    return matrices_of(saved);
  };
  matmul.a = usable(matmul.view_of_a());
  matmul.b = usable(matmul.view_of_b());

  View const target = matmul.view_of_out();
  bool const direct = is_usable(target) && !output_may_overlap(matmul);
  View const result = direct ? target : dense_like(target);
  matmul.out = matrices_of(result);
  bool const rows_are_runs = std::abs(matmul.out.column_stride) <= std::abs(matmul.out.row_stride);
  backend.multiply(rows_are_runs ? matmul : matmul.transposed());
  if (!direct) backend.copy(make_copy_nest(target, result));
  for (void* const data : taken) temporaries.give_back(data);
}

}  // namespace transom::expr
