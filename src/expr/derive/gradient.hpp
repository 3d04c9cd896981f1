// Derivatives, as more nodes of the same graph. Only the reverse mode has rules.
#pragma once

#include "expr/ir/terms.hpp"

namespace transom::expr {

/// One for each of the `inputs`, given one for each of the `outputs`. It is 0 where they do not depend on it.
[[nodiscard]] std::vector<int> cotangents_of(TermBuilder& graph, std::span<int const> inputs,
                                             std::span<int const> outputs, std::span<int const> cotangents);

/// One for each of the `outputs`, given one for each of the `inputs`.
[[nodiscard]] std::vector<int> tangents_of(TermBuilder& graph, std::span<int const> outputs,
                                           std::span<int const> inputs, std::span<int const> tangents);

/// What both the `outputs` and the cotangents of the `inputs` need, and is cheaper to keep than to compute
/// again: a matmul, or the last of the values that a reduction leads to without growing.
[[nodiscard]] std::vector<int> worth_saving(TermBuilder& graph, std::span<int const> inputs,
                                            std::vector<int> outputs);

}  // namespace transom::expr
