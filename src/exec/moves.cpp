#include "exec/moves.hpp"

#include <algorithm>

#include "exec/dispatch.hpp"
#include "expr/lower/schedule.hpp"
#include "os/fail.hpp"
#include "transom/copy.hpp"
#include "transom/transpose_inplace.hpp"

namespace transom {

void exec::Copy::check(Call const& call) const {
  View const out = call.arguments[0].view();
  ConstView const in = call.arguments[1].view();
  check_options(name(), call.options, out.device());
  check_devices(name(), out, in);
  if (in.dtype() != out.dtype()) {
    fail(ErrorCode::invalid_argument, "copy: the output is {} but the input is {}, and a copy never casts",
         to_string(out.dtype()), to_string(in.dtype()));
  }
  if (DType const asked = call.options.dtype.value_or(in.dtype()); asked != in.dtype()) {
    fail(ErrorCode::invalid_argument,
         "copy: the dtype option is {} but the input is {}, and a copy never casts", to_string(asked),
         to_string(in.dtype()));
  }
  check_broadcast(name(), out, in);
  if (call.arguments[0].has_bytes()) check_no_self_overlap(name(), out, make_copy_nest(out, in));
}

expr::ScalarProgram exec::Copy::lower(expr::DeviceBackend& backend, Call const& call) const {
  if (call.arguments[0].has_bytes())
    schedule_copy(backend, call.arguments[0].view(), call.arguments[1].view());
  return expr::ScalarProgram();
}

exec::InPlaceTranspose::InPlaceTranspose(View const& array, Axes const& axes)
    : axes_(identity_axes(array.rank())) {
  std::ranges::reverse(axes_);
  axes_ = axes.list().value_or(axes_);
  std::ignore = array.transposed(axes_);
  for (std::int64_t& axis : axes_) {
    axis += axis < 0 ? static_cast<std::int64_t>(array.rank()) : 0;
    key_ += static_cast<char>(axis);
  }
}

void exec::InPlaceTranspose::check(Call const& call) const {
  View const array = call.arguments[0].view();
  check_device(name(), array.device());
  check_options(name(), call.options, array.device());
  if (DType const asked = call.options.dtype.value_or(array.dtype()); asked != array.dtype()) {
    fail(ErrorCode::invalid_argument, "{}: the dtype option is {} but the array is {}, and nothing is cast",
         name(), to_string(asked), to_string(array.dtype()));
  }
  Dims const dense = View(array.data(), array.dtype(), array.shape(), array.device()).byte_strides();
  for (std::size_t axis = 0; axis < array.rank() && call.arguments[0].has_bytes(); ++axis) {
    if (array.shape()[axis] == 1 || array.byte_strides()[axis] == dense[axis]) continue;
    fail(ErrorCode::invalid_argument, "{}: the array must be C-contiguous, but shape {} has byte strides {}",
         name(), to_string(array.shape()), to_string(array.byte_strides()));
  }
}

expr::ScalarProgram exec::InPlaceTranspose::lower(expr::DeviceBackend& backend, Call const& call) const {
  if (!call.arguments[0].has_bytes()) return expr::ScalarProgram();
  View const array = call.arguments[0].view();
  auto* const data = static_cast<std::byte*>(array.data());
  auto const element_bytes = static_cast<std::int64_t>(array.dtype().size());
  expr::InPlacePlan const plan = plan_in_place(data, element_bytes, array.shape(), axes_,
                                               backend.in_place_tuning(array.size() * element_bytes));
  for_each_step(
      plan, data, plan.scratch_bytes == 0 ? nullptr : backend.scratch(plan.scratch_bytes),
      [&](LoopNest const& nest) { backend.copy(nest); },
      [&](Squares const& squares) { backend.transpose_squares(squares); });
  return expr::ScalarProgram();
}

void copy(View const& out, ConstView const& in, Options const& options) {
  dispatch(exec::Copy(), {std::array<exec::Argument, 2>{out, in}, 1, options});
}

View transpose_inplace(View const& array, Axes const& axes, Options const& options) {
  exec::InPlaceTranspose const operation(array, axes);
  dispatch(operation, {std::array<exec::Argument, 1>{array}, 1, options});
  return {array.data(), array.dtype(), permuted(array.shape(), operation.axes()), array.device()};
}

}  // namespace transom
