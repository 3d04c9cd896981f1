// An operation that is compiled once, for one set of layouts, and then run on any arrays that have them.
#pragma once

#include <cstddef>
#include <memory>

#include "transom/export.h"
#include "transom/expression.hpp"
#include "transom/sum.hpp"

namespace transom {

/// Making one checks its arguments as the function of the same name would, and compiles its kernels. It reads
/// the views' layouts and never their elements, and keeps no address. A plan never changes, is cheap to copy,
/// and may be run by many threads at once.
class TRANSOM_API Plan {
 public:
  Plan(Expression const& expression, Outputs outputs, Operands operands, Options const& options = {});

  static Plan copy(View const& out, ConstView const& in, Options const& options = {});
  static Plan sum(View const& out, ConstView const& in, Axes const& axes = Axes::all(),
                  Options const& options = {});
  static Plan matmul(View const& out, ConstView const& a, ConstView const& b, Options const& options = {});
  static Plan transpose_inplace(View const& array, Axes const& axes = Axes::all(),
                                Options const& options = {});

  // A move copies too, so that there is no empty plan.
  Plan(Plan const&) = default;
  Plan& operator=(Plan const&) = default;
  ~Plan() = default;

  /// Each view has the dtype, shape, strides and device that was planned; any other is an error. Scalars may
  /// have new values. Arrays that are aligned or overlap in another way are still right, but the first such
  /// run may compile. The options give the stream, the allocator and the progress; the others are the plan's.
  ///
  /// An expression's operands go by name, and those of any other plan in order.
  void run(Outputs outputs, Operands operands, Options const& options = {}) const;

  /// The same with the arrays in order: for `transpose_inplace`, for `copy` and `sum`, and for `matmul`.
  void run(View const& array, Options const& options = {}) const;
  void run(View const& out, ConstView const& in, Options const& options = {}) const;
  void run(View const& out, ConstView const& a, ConstView const& b, Options const& options = {}) const;

  /// What a run asks of the allocator for its temporaries, in one piece that should be aligned as `malloc` or
  /// `cudaMalloc` would. On the CPU, a reduction or a matmul may also ask for its threads' buffers.
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;

 private:
  struct State;

  explicit Plan(std::shared_ptr<State const> state) : state_(std::move(state)) {}

  std::shared_ptr<State const> state_;
};

}  // namespace transom
