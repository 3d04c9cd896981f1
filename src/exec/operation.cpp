#include "exec/operation.hpp"

#include "core/overlap.hpp"
#include "gpu/runtime/runtime.hpp"
#include "os/fail.hpp"

namespace transom::exec {

ScalarValues::ScalarValues(expr::ScalarProgram const& program, Call const& call)
    : values_(program.value_count()) {
  SmallList<expr::Number> numbers(program.number_count());
  for (expr::Number* next = numbers.get().data(); Argument const& input : call.inputs())
    std::construct_at(next++, input.scalar != nullptr ? expr::to_number(*input.scalar) : expr::Number());
  is_suited_ = program.run(numbers.get(), values_.get());
}

void check_options(std::string_view operation, Options const& options, Device device) {
  if (!options.device) return;
  check_device(operation, *options.device);
  if (device.kind() != Device::Kind::cpu && *options.device != device) {
    fail(ErrorCode::invalid_argument,
         "{}: the device option is {}, but the operands are on {}; only host operands move", operation,
         to_string(*options.device), to_string(device));
  }
  // A GPU that was asked for and is absent is an error, even if there turns out to be nothing to multiply.
  if (*options.device != device && *options.device != Device::cpu()) gpu::Runtime::of(*options.device);
}

void check_devices(std::string_view operation, View const& out, ConstView const& in) {
  Device const device = out.device();
  if (in.device() != device) {
    fail(ErrorCode::invalid_argument, "{}: the output is on {}, but the input is on {}", operation,
         to_string(device), to_string(in.device()));
  }
  check_device(operation, device);
}

void check_device(std::string_view operation, Device device) {
  switch (device.kind()) {
    case Device::Kind::cpu:
      if (device.index() == 0) return;
      fail(ErrorCode::invalid_argument, "{}: the CPU is device 0, not {}", operation, device.index());
    case Device::Kind::cuda:
    case Device::Kind::hip:
      return;
  }
  fail(ErrorCode::invalid_argument, "{}: the operands are on a {}", operation, to_string(device));
}

void check_broadcast(std::string_view operation, View const& out, ConstView const& in) {
  for (std::size_t from_right = 1; from_right <= in.rank(); ++from_right) {
    std::int64_t const extent = in.shape()[in.rank() - from_right];
    if (extent == 1 || (from_right <= out.rank() && extent == out.shape()[out.rank() - from_right])) continue;
    fail(ErrorCode::invalid_argument, "{}: an input of shape {} does not broadcast to the output's shape {}",
         operation, to_string(in.shape()), to_string(out.shape()));
  }
}

void check_no_self_overlap(std::string_view operation, View const& out, LoopNest const& nest) {
  Overlap const overlap = output_self_overlap(nest);
  if (overlap == Overlap::none) return;
  fail(ErrorCode::invalid_argument, "{}: the output, {} of shape {} with byte strides {}, {}", operation,
       to_string(out.dtype()), to_string(out.shape()), to_string(out.byte_strides()),
       overlap == Overlap::some ? "overlaps itself" : "is too tangled to show that no elements overlap");
}

}  // namespace transom::exec
