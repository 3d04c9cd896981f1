#pragma once

#include "expr/ir/graph.hpp"

namespace transom::expr {

/// The `outputs` for each item of a batch, along a new first axis. Each of the `items` stands for one of the
/// array in that place of `batches`.
[[nodiscard]] std::vector<int> batched(GraphBuilder& graph, std::vector<int> outputs,
                                       std::span<int const> items, std::span<int const> batches);

}  // namespace transom::expr
