// Gives each step its memory and hands it to a back end. This is the one place that deals with overlap and
// alignment: whatever it schedules runs as if all its inputs were read first.
#pragma once

#include <span>

#include "expr/ir/graph.hpp"
#include "expr/lower/backend.hpp"
#include "expr/lower/temporaries.hpp"

namespace transom::expr {

/// The outputs have the graph's shapes and dtypes, and no byte in them is written twice. `scalars` are the
/// values of its scalar program. With one output, all the scratch is had before that is written.
void schedule(Backend& backend, Graph const& graph, std::span<View const> outputs,
              std::span<Value const> scalars);

/// `in` broadcasts to `out`, which has some bytes.
void schedule_copy(Backend& backend, View const& out, ConstView const& in);

/// Brings a matmul into the form that back ends take. `out` has at least two axes. The inputs broadcast to
/// its batch, and to `k` on their inner axis.
void schedule_matmul(Backend& backend, Temporaries& temporaries, View const& out, ConstView const& a,
                     ConstView const& b, std::int64_t k, Modulo modulo);

}  // namespace transom::expr
