// The front end of a copy: validate, make the loop nest, take overlap out of it, and hand it to a back end.
#include "transom/copy.hpp"

#include "core/loop_nest.hpp"
#include "core/overlap.hpp"
#include "cpu/copy/copy.hpp"
#include "exec/device/memory.hpp"
#include "exec/validate.hpp"
#include "gpu/copy.hpp"
#include "gpu/runtime/queue.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"

namespace transom {
namespace {

void check_dtypes(View const& out, ConstView const& in, Options const& options) {
  if (in.dtype() != out.dtype()) {
    fail(ErrorCode::invalid_argument, "copy: the output is {} but the input is {}, and a copy never casts",
         to_string(out.dtype()), to_string(in.dtype()));
  }
  if (options.dtype && *options.dtype != in.dtype()) {
    fail(ErrorCode::invalid_argument,
         "copy: the dtype option is {} but the input is {}, and a copy never casts",
         to_string(*options.dtype), to_string(in.dtype()));
  }
}

/// The input of `nest` without its repeats: a broadcast axis has size 1.
ConstView distinct_input(LoopNest const& nest) {
  LoopNest::Operand const& in = nest.input();
  Dims shape = nest.extents;
  for (std::size_t axis = 0; axis < nest.rank(); ++axis) {
    if (in.strides[axis] == 0) shape[axis] = 1;
  }
  return {in.data, DType::opaque(in.element_size), shape, in.strides};
}

/// Dense strides with the axes in the input's own order, so that saving the input is as near a `memcpy` as
/// it can be, and only the second pass transposes.
Dims packed_strides(LoopNest::Operand const& in, Dims const& shape) {
  Dims strides = shape;
  std::int64_t stride = in.element_size;
  for (std::int64_t const axis : axes_by_stride(in)) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

template <class Run>
void copy_through_scratch(LoopNest const& nest, Device device, Options const& options, Run const& run) {
  ConstView const in = distinct_input(nest);
  device::Scratch const scratch(static_cast<std::size_t>(in.size()) * in.dtype().size(), device, options);
  View const saved(scratch.data(), in.dtype(), in.shape(), packed_strides(nest.input(), in.shape()));
  View const out(nest.output().data, in.dtype(), nest.extents, nest.output().strides);
  run(make_copy_nest(saved, in));
  run(make_copy_nest(out, saved));
}

/// `run` is the back end: it takes a nest whose operands share no byte.
template <class Run>
void copy_with(View const& out, ConstView const& in, Options const& options, Run const& run) {
  if (out.size() == 0 || out.dtype().size() == 0) return;
  LoopNest const nest = make_copy_nest(out, in);
  exec::check_no_self_overlap("copy", out, nest);
  if (same_elements(nest.output(), nest.input())) return;
  if (overlap_between(nest.extents, nest.output(), nest.input()) == Overlap::none) {
    run(nest);
  } else {
    copy_through_scratch(nest, out.device(), options, run);
  }
}

}  // namespace

void copy(View const& out, ConstView const& in, Options const& options) {
  os::IeeeMode const ieee;  // Plans are scored in floating point.
  exec::check_options("copy", options, out.device());
  exec::check_devices("copy", out, in);
  check_dtypes(out, in, options);
  exec::check_broadcast("copy", out, in);
  if (out.device().kind() == Device::Kind::cpu) {
    copy_with(out, in, options, [](LoopNest const& nest) { cpu::copy(nest); });
  } else {
    // Made even for an empty array, so that an absent device is always an error.
    gpu::Queue const queue(out.device(), options.stream);
    if (out.size() != 0 && out.dtype().size() != 0) {
      queue.check_pointer(out.data(), "copy: the output");
      queue.check_pointer(in.data(), "copy: the input");
    }
    copy_with(out, in, options, [&](LoopNest const& nest) { gpu::copy(queue, nest); });
  }
}

}  // namespace transom
