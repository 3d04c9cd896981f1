// The kernels of a matmul. The tensor cores cannot be emulated, so plain loops stand in for them, between
// the real code that splits, orders and stores.
#pragma once

#include <cstdint>

#include "gpu/matmul/launches.hpp"

namespace transom::emulator {

void run(gpu::PortableLaunch const& work, std::uint64_t seed);
void run(gpu::SplitLaunch const& work, std::uint64_t seed);
void run(gpu::TensorLaunch const& work, std::uint64_t seed);

}  // namespace transom::emulator
