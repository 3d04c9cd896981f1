// The middle and the end of a command whose arrays do not fit in memory.
#pragma once

#include <functional>

#include "arrays/job.hpp"
#include "expr/lower/backend.hpp"

namespace transom::cli {

struct Streaming {
  /// In memory, or among the job's places.
  std::vector<ConstView> inputs;
  std::function<void(View const& out, expr::Backend& backend)> run;
};

/// Computes the job's result and writes it, and fills in the report but for the inputs' shapes.
void run_streamed(Streaming const& work, Job& job);

}  // namespace transom::cli
