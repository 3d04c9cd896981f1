// Turns the plan of a matmul into launches, for a GPU or the emulator, and gives the source of their kernels.
#pragma once

#include <cstddef>
#include <string>
#include "gpu/matmul/plan.hpp"
#include "gpu/runtime/kernel_call.hpp"

namespace transom::gpu {

struct PortableLaunch {
  kernels::MatmulTypes types;
  std::optional<kernels::MatmulTile> tile;  ///< None for the direct kernel.
  kernels::MatmulArguments arguments;
  unsigned blocks;
};

enum class Scheme { limbs, residues };

struct SplitLaunch {
  kernels::Split split;
  kernels::SplitArguments arguments;
  Scheme scheme = Scheme::limbs;
};

struct TensorLaunch {
  MatmulMethod method;
  kernels::TensorShape shape;
  kernels::TensorArguments arguments;
  unsigned blocks;
  Scheme scheme = Scheme::limbs;
};

struct JoinLaunch {
  kernels::Join join;
  kernels::JoinArguments arguments;
};

class MatmulLauncher {
 public:
  virtual ~MatmulLauncher() = default;

  /// It lasts until the matmul has been queued.
  [[nodiscard]] virtual std::byte* scratch(std::size_t bytes) = 0;
  virtual void clear(std::byte* data, std::size_t bytes) = 0;
  virtual void reduce(expr::Reduction const& step) = 0;
  virtual void launch(PortableLaunch const& work) = 0;
  virtual void launch(SplitLaunch const& work) = 0;
  virtual void launch(TensorLaunch const& work) = 0;
  virtual void launch(JoinLaunch const& work) = 0;
};

void launch_matmul(expr::Matmul const& matmul, MatmulPlan const& plan, arch::GpuLimits const& gpu,
                   MatmulLauncher& launcher);

/// The few lines that are compiled for each kernel of a matmul.
std::string kernel_source(PortableLaunch const& work);
std::string kernel_source(SplitLaunch const& work);
std::string kernel_source(TensorLaunch const& work);
std::string kernel_source(JoinLaunch const& work);

KernelCall kernel_call(PortableLaunch const& work, arch::GpuLimits const& gpu);
KernelCall kernel_call(SplitLaunch const& work, arch::GpuLimits const& gpu);
KernelCall kernel_call(TensorLaunch const& work, arch::GpuLimits const& gpu);
KernelCall kernel_call(JoinLaunch const& work, arch::GpuLimits const& gpu);

}  // namespace transom::gpu
