// From a typed graph to its value: check it against the output, lower it, and run it.
#pragma once

#include <string_view>

#include "expr/ir/graph.hpp"
#include "expr/lower/backend.hpp"
#include "transom/options.hpp"

namespace transom::exec {

/// On the device of `out`. `operation` begins the message of an error.
void run_tree(std::string_view operation, expr::Graph const& graph, View const& out, Options const& options);

/// On a back end of the caller's choice.
void run_tree(std::string_view operation, expr::Graph const& graph, View const& out, expr::Backend& backend);

}  // namespace transom::exec
