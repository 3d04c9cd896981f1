#pragma once

#include "gpu/plan/word_nest.hpp"
#include "portable/direct.hpp"

namespace transom::gpu {

struct DirectPlan {
  portable::Direct direct;
  portable::DirectArguments<> arguments;
  unsigned blocks;

  [[nodiscard]] unsigned threads() const { return direct.threads; }
};

struct DirectShape {
  int threads;
  int words_per_thread;
  int min_rank;  ///< Nests of lower rank share the kernel for this one.
};

/// The nest has fewer than `Divider::limit` words.
DirectPlan plan_direct(WordNest const& nest, DirectShape shape);

}  // namespace transom::gpu
