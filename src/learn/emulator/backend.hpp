// A GPU's back end, with the emulator for the GPU and host memory for its memory.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "gpu/planner.hpp"

namespace transom::emulator {

// What a GPU has compiled in is a run-time value here, so any plan can run. A program is interpreted, through
// the functions that its generated source calls. The tensor cores cannot be emulated, so plain loops stand in
// for them, between the real code that splits, orders and stores.
void run(gpu::TilePlan const& plan, std::uint64_t seed);
void run(gpu::DirectPlan const& plan, std::uint64_t seed);
void run(gpu::PiecesPlan const& plan, std::uint64_t seed);
void run(gpu::ProgramLaunch const& work, std::uint64_t seed);
void run(gpu::IndicesLaunch const& work, std::uint64_t seed);
void run(gpu::SquareTileSwap const& work, std::uint64_t seed);
void run(gpu::ElementSwap const& work, std::uint64_t seed);
void run(gpu::PortableLaunch const& work, std::uint64_t seed);
void run(gpu::SplitLaunch const& work, std::uint64_t seed);
void run(gpu::TensorLaunch const& work, std::uint64_t seed);
void run(gpu::JoinLaunch const& work, std::uint64_t seed);

inline void run(gpu::Memcpy const& copy, std::uint64_t /*seed*/) {
  std::copy_n(copy.from, copy.bytes, copy.to);
}
inline void run(gpu::Memset const& fill, std::uint64_t /*seed*/) {
  std::fill_n(fill.to, fill.bytes, std::byte{});
}

class Backend : public gpu::Planner {
 public:
  explicit Backend(std::uint64_t seed, arch::GpuLimits gpu = arch::h100())
      : Planner(std::move(gpu)), random_(seed) {}

  /// Not zeros, which would hide a partial sum that was never written.
  [[nodiscard]] std::byte* scratch(std::size_t bytes) override {
    return scratch_.emplace_back(bytes, std::byte{0x7B}).data();
  }

 protected:
  void take(gpu::Launch const& launch, LoopNest const* /*nest*/) override {
    std::visit([&](auto const& work) { run(work, random_()); }, launch);
  }

 private:
  std::mt19937_64 random_;
  std::vector<std::vector<std::byte>> scratch_;
};

}  // namespace transom::emulator
