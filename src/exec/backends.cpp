#include "exec/backends.hpp"

#include <algorithm>

#include "cpu/copy/copy.hpp"
#include "cpu/map/map.hpp"
#include "cpu/matmul/matmul.hpp"
#include "cpu/reduce/reduce.hpp"
#include "exec/streamed_matmul.hpp"
#include "gpu/copy.hpp"
#include "gpu/map.hpp"
#include "gpu/multiply.hpp"
#include "gpu/reduce.hpp"

namespace transom::exec {

std::byte* DeviceBackend::scratch(std::size_t bytes) { return add_block(scratch_, bytes); }

std::byte* DeviceBackend::add_block(std::forward_list<device::Scratch>& blocks, std::size_t bytes) const {
  // Our own memory is aligned, but an `Allocator` promises nothing.
  constexpr std::size_t alignment = alignof(expr::Value);
  std::size_t const slack = options_.allocator != nullptr ? alignment - 1 : 0;
  std::byte* const data = blocks.emplace_front(bytes + slack, device_, options_).data();
  return data + -reinterpret_cast<std::uintptr_t>(data) % alignment;
}

void CpuBackend::copy(LoopNest const& nest) { cpu::copy(nest); }

void CpuBackend::map(expr::Map const& step) { cpu::map(step); }

void CpuBackend::reduce(expr::Reduction const& step) {
  cpu::reduce(step, [this](std::size_t bytes) { return scratch(bytes); });
}

void CpuBackend::multiply(expr::Matmul const& matmul) {
  if (options().device.value_or(Device::cpu()) != Device::cpu()) return stream_matmul(matmul, options());
  with_own_scratch([&](auto const& scratch) { cpu::multiply(matmul, scratch); });
}

void GpuBackend::copy(LoopNest const& nest) { gpu::copy(queue_, nest); }

void GpuBackend::map(expr::Map const& step) { gpu::map(queue_, step); }

void GpuBackend::reduce(expr::Reduction const& step) {
  gpu::reduce(queue_, step, [this](std::size_t bytes) { return scratch(bytes); });
}

void GpuBackend::multiply(expr::Matmul const& matmul) {
  auto const limit =
      static_cast<std::int64_t>(std::min<std::size_t>(options().memory, std::int64_t{1} << 40));
  with_own_scratch([&](auto const& scratch) {
    gpu::multiply(queue_, matmul, limit != 0 ? limit : queue_.usual_scratch_bytes(), scratch);
  });
}

}  // namespace transom::exec
