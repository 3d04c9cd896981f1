// A GPU's back end, with the emulator for the GPU and host memory for its memory.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "arch/architectures.hpp"
#include "expr/lower/backend.hpp"
#include "gpu/copy/plan.hpp"
#include "gpu/map/plan.hpp"
#include "gpu/map/program.hpp"
#include "gpu/matmul/launches.hpp"

namespace transom::emulator {

class Backend : public expr::Backend, private gpu::MatmulLauncher {
 public:
  explicit Backend(std::uint64_t seed, arch::GpuLimits gpu = arch::h100())
      : gpu_(std::move(gpu)), random_(seed) {}

  [[nodiscard]] bool needs_aligned_elements() const override { return true; }
  [[nodiscard]] std::byte* scratch(std::size_t bytes) override;
  void copy(LoopNest const& nest) override;
  void map(expr::Map const& step) override;
  void reduce(expr::Reduction const& step) override;
  void multiply(expr::Matmul const& matmul) override;

 protected:
  [[nodiscard]] arch::GpuLimits const& limits() const { return gpu_; }

  /// The planner's choices. A test can make others.
  virtual gpu::ProgramPlan plan(expr::Map const& step);
  virtual gpu::ProgramPlan plan(expr::Reduction const& step);
  virtual gpu::MatmulPlan plan(expr::Matmul const& matmul);

  // Every launch goes through one of these.
  virtual void launch(gpu::CopyPlan const& chosen, LoopNest const& nest);
  virtual void launch(gpu::ProgramPlan const& chosen, gpu::KernelProgram const& body, LoopNest const& nest);
  void clear(std::byte* data, std::size_t bytes) override;
  void launch(gpu::PortableLaunch const& work) override;
  void launch(gpu::SplitLaunch const& work) override;
  void launch(gpu::TensorLaunch const& work) override;

 private:
  arch::GpuLimits gpu_;
  std::mt19937_64 random_;
  std::vector<std::vector<std::byte>> scratch_;
};

}  // namespace transom::emulator
