// From a typed tree to its value: check it against the output, lower it, and run it.
#pragma once

#include <string_view>

#include "expr/backend.hpp"
#include "expr/tree.hpp"
#include "transom/options.hpp"

namespace transom::ops {

/// On the device of `out`. `operation` begins the message of an error.
void run_tree(std::string_view operation, expr::Tree const& tree, View const& out, Options const& options);

/// On a back end of the caller's choice.
void run_tree(std::string_view operation, expr::Tree const& tree, View const& out, expr::Backend& backend);

}  // namespace transom::ops
