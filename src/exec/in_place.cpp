#include "exec/in_place.hpp"

#include <optional>

#include "core/permutation.hpp"
#include "cpu/copy/copy.hpp"
#include "cpu/inplace/squares.hpp"
#include "exec/device/memory.hpp"
#include "exec/validate.hpp"
#include "gpu/copy.hpp"
#include "gpu/inplace/plan.hpp"
#include "gpu/mirror.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"
#include "transom/transpose_inplace.hpp"

namespace transom {
namespace exec {

void for_each_step(expr::InPlacePlan const& plan, std::byte* data, std::byte* scratch,
                   std::function<void(LoopNest const&)> const& copy,
                   std::function<void(Squares const&)> const& transpose_squares) {
  for (expr::InPlacePlan::Stage const& stage : plan.stages) {
    for (std::int64_t repeat = 0; repeat < stage.repeats; ++repeat) {
      std::byte* const array = data + repeat * stage.stride;
      for (expr::InPlacePlan::Move const& step : stage.steps) {
        if (auto const* const moved = std::get_if<expr::InPlacePlan::Copy>(&step)) {
          auto const view_of = [&](expr::InPlacePlan::Region const& place) {
            return View((place.in_scratch ? scratch : array) + place.offset,
                        DType::opaque(moved->element_bytes), moved->shape, place.strides);
          };
          copy(make_copy_nest(view_of(moved->out), view_of(moved->in)));
        } else {
          auto [offset, squares] = std::get<expr::InPlacePlan::SquareStack>(step);
          squares.data = array + offset;
          transpose_squares(squares);
        }
      }
    }
  }
}

expr::InPlaceTuning cpu_in_place_tuning(std::int64_t array_bytes) {
  return {.scratch_bytes = expr::usual_scratch_bytes(array_bytes),
          .cached_bytes = 4 << 20,
          .step_bytes = 256 << 10,
          .transposes_well = cpu::transposes_well};
}

expr::InPlaceTuning gpu_in_place_tuning(std::int64_t array_bytes) {
  return {.scratch_bytes = expr::usual_scratch_bytes(array_bytes),
          .cached_bytes = 24 << 20,
          .step_bytes = 3 << 20,
          .transposes_well = gpu::transposes_well};
}

}  // namespace exec

namespace {

constexpr char const* in_place_name = "transpose_inplace";

void check_dense(View const& array) {
  Dims const dense = View(array.data(), array.dtype(), array.shape(), array.device()).byte_strides();
  for (std::size_t axis = 0; axis < array.rank(); ++axis) {
    if (array.shape()[axis] == 1 || array.byte_strides()[axis] == dense[axis]) continue;
    fail(ErrorCode::invalid_argument, "{}: the array must be C-contiguous, but shape {} has byte strides {}",
         in_place_name, to_string(array.shape()), to_string(array.byte_strides()));
  }
}

void move_in_place(View const& array, Dims const& axes, Options const& options, gpu::Queue const* queue) {
  auto* const data = static_cast<std::byte*>(array.data());
  auto const element_bytes = static_cast<std::int64_t>(array.dtype().size());
  auto const tuning = queue != nullptr ? exec::gpu_in_place_tuning : exec::cpu_in_place_tuning;
  expr::InPlacePlan const plan =
      expr::plan_in_place(data, element_bytes, array.shape(), axes, tuning(array.size() * element_bytes));
  std::optional<device::Scratch> memory;
  std::byte* const scratch =
      plan.scratch_bytes == 0 ? nullptr : memory.emplace(plan.scratch_bytes, array.device(), options).data();
  if (queue == nullptr)
    return exec::for_each_step(
        plan, data, scratch, [](LoopNest const& nest) { cpu::copy(nest); }, cpu::transpose_squares);
  // A kernel that cannot be had must not leave the array half done.
  auto const prepare = [&](auto const& step) { gpu::prepare(*queue, step); };
  exec::for_each_step(plan, data, scratch, prepare, prepare);
  exec::for_each_step(
      plan, data, scratch, [&](LoopNest const& nest) { gpu::copy(*queue, nest); },
      [&](Squares const& squares) { gpu::transpose_squares(*queue, squares); });
}

}  // namespace

View transpose_inplace(View const& array, Axes const& axes, Options const& options) {
  os::IeeeMode const ieee;
  exec::check_device(in_place_name, array.device());
  exec::check_options(in_place_name, options, array.device());
  if (options.dtype && *options.dtype != array.dtype()) {
    fail(ErrorCode::invalid_argument, "{}: the dtype option is {} but the array is {}, and nothing is cast",
         in_place_name, to_string(*options.dtype), to_string(array.dtype()));
  }
  Dims order = identity_axes(array.rank());
  std::ranges::reverse(order);
  order = axes.list().value_or(order);
  View result(array.data(), array.dtype(), array.transposed(order).shape(), array.device());
  for (std::int64_t& axis : order) axis += axis < 0 ? static_cast<std::int64_t>(array.rank()) : 0;

  // Made even for an empty array, so that an absent device is always an error.
  std::optional<gpu::Queue> queue;
  if (array.device() != Device::cpu()) queue.emplace(array.device(), options.stream);
  if (array.size() == 0 || array.dtype().size() == 0) return result;
  check_dense(array);
  if (queue) queue->check_pointer(array.data(), "transpose_inplace: the array");
  move_in_place(array, order, options, queue ? &*queue : nullptr);
  return result;
}

}  // namespace transom
