// Plans a copy: a pure function from a loop nest and a description of the GPU to the launches that copy it.
#pragma once

#include <variant>
#include <vector>
#include "gpu/copy/arguments.cuh"
#include "gpu/runtime/kernel_call.hpp"
#include "gpu/tile/tile_plan.hpp"
#include "gpu/tile/word_nest.hpp"

namespace transom::gpu {

struct DirectPlan {
  kernels::Direct direct;
  kernels::DirectArguments<> arguments;
  unsigned blocks;

  [[nodiscard]] unsigned threads() const { return direct.threads; }
};

struct DirectShape {
  int threads;
  int words_per_thread;
  int min_rank;  ///< Nests of lower rank share the kernel for this one.
};

/// The nest has fewer than `FastDivmod::limit` words.
DirectPlan plan_direct(WordNest const& nest, DirectShape shape);

struct PiecesPlan {
  kernels::Direct direct;
  kernels::PiecesArguments<> arguments;
  int count;
  unsigned blocks;
};

/// One launch for two or more copies, if the direct kernel suits them all.
std::optional<PiecesPlan> plan_pieces(std::span<LoopNest const> nests);

using CopyPlan = std::variant<DirectPlan, TilePlan>;

/// One launch, but for a direct copy of more words than its kernel can count.
std::vector<CopyPlan> plan_copy(LoopNest const& nest, arch::GpuLimits const& gpu);

/// The orders of the blocks among which a copy chooses.
std::span<GridOrder const> copy_orders(WordNest const& nest);

/// The tile has its staging.
std::string kernel_source(kernels::Tile const& tile, arch::GpuLimits const& gpu);
std::string kernel_source(kernels::Direct const& direct, int pieces = 1);

KernelCall kernel_call(TilePlan const& plan, arch::GpuLimits const& gpu);
KernelCall kernel_call(DirectPlan const& plan, arch::GpuLimits const& gpu);
KernelCall kernel_call(PiecesPlan const& plan, arch::GpuLimits const& gpu);

}  // namespace transom::gpu
