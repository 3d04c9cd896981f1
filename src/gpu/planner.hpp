// Turns steps into a list of launches. It needs no GPU: the driver, the emulator and `explain` each take the
// same launches from it, one by one.
#pragma once

#include <map>
#include <variant>

#include "expr/lower/backend.hpp"
#include "gpu/copy/plan.hpp"
#include "gpu/inplace/plan.hpp"
#include "gpu/map/launch.hpp"
#include "gpu/matmul/launches.hpp"

namespace transom::gpu {

struct Memcpy {
  std::byte* to;
  std::byte const* from;
  std::size_t bytes;
};

struct Memset {
  std::byte* to;
  std::size_t bytes;  ///< Of zeros.
};

/// All but the first two have a `kernel_call`.
using Launch =
    std::variant<Memcpy, Memset, DirectPlan, PiecesPlan, TilePlan, ProgramLaunch, IndicesLaunch,
                 SquareTileSwap, ElementSwap, PortableLaunch, SplitLaunch, TensorLaunch, JoinLaunch>;

class Planner : public expr::DeviceBackend, private MatmulLauncher {
 public:
  explicit Planner(arch::GpuLimits gpu) : gpu_(std::move(gpu)) {}

  [[nodiscard]] arch::GpuLimits const& limits() const { return gpu_; }
  [[nodiscard]] bool needs_aligned_elements() const override { return true; }
  [[nodiscard]] bool moves_vectors() const override { return true; }
  [[nodiscard]] std::byte* scratch(std::size_t bytes) override = 0;
  [[nodiscard]] expr::InPlaceTuning in_place_tuning(std::int64_t array_bytes) const override;

  void copy(LoopNest const& nest) override;
  void copy_pieces(std::span<LoopNest const> nests) override;
  void map(expr::Map const& step) override;
  void reduce(expr::Reduction const& step) override;
  void fuse(expr::Fusion const& step) override;
  [[nodiscard]] bool holds_spans(expr::Fusion const& step) const override;
  void write_indices(View const& out) override;
  void multiply(expr::Matmul const& matmul) override;
  [[nodiscard]] bool takes_moduli() const override { return gpu_.tensor_cores != arch::TensorCores::none; }
  void transpose_squares(Squares const& squares) override;

 protected:
  /// Takes the next launch. `nest` has the operands of a copy or of a program's tile, and is otherwise null.
  virtual void take(Launch const& launch, LoopNest const* nest) = 0;

  /// The cost model's choices. A test can make others.
  virtual ProgramPlan plan(expr::Map const& step);
  virtual std::optional<ProgramPlan> plan(expr::Fusion const& step);
  virtual MatmulPlan plan(expr::Matmul const& matmul);

 private:
  struct PlannedCopy {
    std::vector<CopyPlan> launches;
    std::byte* out;
    std::byte* in;
  };

  void launch(expr::Fusion const& step, ProgramPlan chosen);
  void clear(std::byte* data, std::size_t bytes) override { take(Memset{data, bytes}, nullptr); }
  void launch(PortableLaunch const& work) override { take(work, nullptr); }
  void launch(SplitLaunch const& work) override { take(work, nullptr); }
  void launch(TensorLaunch const& work) override { take(work, nullptr); }
  void launch(JoinLaunch const& work) override { take(work, nullptr); }

  arch::GpuLimits gpu_;
  /// By layout. A transpose in place makes the same few copies at hundreds of offsets.
  std::map<std::string, PlannedCopy> copies_;
};

}  // namespace transom::gpu
