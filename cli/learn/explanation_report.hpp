// An explanation as text and as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "learn/explain/explanation.hpp"

namespace transom::cli {

std::string explanation_as_text(explain::Explanation const& explanation, arch::GpuLimits const& gpu);

/// A list with an item for each step.
nlohmann::ordered_json steps_as_json(explain::Explanation const& explanation, arch::GpuLimits const& gpu);

}  // namespace transom::cli
