// What the back ends see of a matmul. Vectors, broadcasting, bools, overlap and empty axes have all been
// dealt with before.
//
// A matmul that is too large for one go is cut into *panels*: smaller matmuls over ranges of its axes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include "expr/ir/graph.hpp"
#include "expr/lower/bindings.hpp"
#include "math/value.hpp"
#include "transom/view.hpp"

namespace transom::expr {

/// A stack of matrices. Strides are in bytes, and may be negative; an input's may be 0.
struct Matrices {
  std::byte* data;  ///< The element at index 0 of every axis. Only the output's is written through.
  math::Type type;
  std::int64_t row_stride;  ///< From one row to the next.
  std::int64_t column_stride;
  Dims batch_strides;

  [[nodiscard]] Matrices transposed() const { return {data, type, column_stride, row_stride, batch_strides}; }
};

/// out[i, j] is the sum of a[i, p] * b[p, j], for each index of the batch. Every element is aligned to its
/// size, and the output shares no byte with an input.
///
/// - Integers: an input's type can be narrower than the output's, and of either sign. Its values are extended
///   as its own type says, and the sums wrap in the output's. With a modulus, they have any integer types.
/// - Floats: all three have one type, and each has a layout that BLAS takes: one stride is the element's
///   size, and the other is at least what that spans. 16-bit floats are summed in float32 and rounded once,
///   so on a GPU a panel with only a part of K has an output of float32.
///
/// The output's rows are its runs: `out.column_stride` is no larger in magnitude than `out.row_stride`. The
/// stride of an axis of size 1 is made up to suit these rules.
struct Matmul {
  Dims batch;      ///< Innermost first. Each is at least 2.
  std::int64_t m;  ///< The output's rows. This and the next are at least 1.
  std::int64_t n;  ///< The output's columns.
  std::int64_t k;  ///< At least 2, except in a panel.
  Matrices out;
  Matrices a;
  Matrices b;
  Modulo modulo = {};

  [[nodiscard]] std::int64_t batch_size() const {
    std::int64_t size = 1;
    for (std::int64_t const extent : batch) size *= extent;
    return size;
  }

  /// What its terms are added in.
  [[nodiscard]] Type sum_type() const { return math::is_half(out.type) ? Type::float32 : out.type; }

  /// The output's transpose, as `b` transposed times `a` transposed.
  [[nodiscard]] Matmul transposed() const {
    return {batch, n, m, k, out.transposed(), b.transposed(), a.transposed(), modulo};
  }

  [[nodiscard]] Matmul bound(Bindings const& bind) const {
    Matmul real = *this;
    for (Matrices* const stack : {&real.out, &real.a, &real.b}) stack->data = bind(stack->data);
    return real;
  }

  /// Where matrix number `index` of one of the three begins.
  [[nodiscard]] std::byte* matrix(Matrices const& stack, std::int64_t index) const {
    std::byte* data = stack.data;
    for (std::size_t axis = 0; axis < batch.size(); index /= batch[axis++]) {
      data += index % batch[axis] * stack.batch_strides[axis];
    }
    return data;
  }

  /// With the batch's axes in front, outermost first. Where an input repeats along one, it has size 1.
  [[nodiscard]] View view_of_out() const { return view_of(out, m, n); }
  [[nodiscard]] View view_of_a() const { return view_of(a, m, k); }
  [[nodiscard]] View view_of_b() const { return view_of(b, k, n); }

 private:
  [[nodiscard]] View view_of(Matrices const& stack, std::int64_t rows, std::int64_t columns) const;
};

/// The other way: from a view with the batch's axes in front.
[[nodiscard]] Matrices matrices_of(ConstView const& view);

/// A matmul as the fused sum that defines it. That is also the best way to multiply by a vector.
class MatmulAsSum {
 public:
  explicit MatmulAsSum(Matmul const& matmul);

  [[nodiscard]] Reduction step() const { return {program_, {}, nest_, Reduce::sum, output_type_}; }

 private:
  Program program_;
  LoopNest nest_;
  Type output_type_;
};

/// The extents of a panel, or where one begins.
struct Panel {
  Dims batch = {};
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;

  friend bool operator==(Panel const&, Panel const&) = default;
};

[[nodiscard]] inline Panel whole(Matmul const& matmul) {
  return {matmul.batch, matmul.m, matmul.n, matmul.k};
}

/// How many matrices of a stack a panel takes. Those that repeat count once.
[[nodiscard]] std::int64_t matrices_in(Panel const& panel, Matrices const& stack);

[[nodiscard]] std::int64_t panel_count(Matmul const& matmul, Panel const& size);

/// Halves the outermost axis of the batch that can be. False if none can.
bool halve_batch(Panel& size);

/// Calls `visit(panel, corner)`, with K as the innermost loop, then the rows, the columns and the batch. An
/// axis of a panel's batch can have size 1.
void for_each_panel(Matmul const& matmul, Panel const& size,
                    std::function<void(Matmul const&, Panel const&)> const& visit);

}  // namespace transom::expr
