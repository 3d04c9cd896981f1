// A ladder's figures as a table with bars, and as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

#include "bench/climb.hpp"
#include "learn/explain/explanation.hpp"

namespace transom::cli {

/// At one size.
struct LadderRun {
  ladders::Ladder const& ladder;
  ladders::Venue const& venue;
  ladders::Sizes sizes;
  bench::Climb climb;
  std::vector<explain::Explanation> explanations;  ///< By rung. One that launches no kernel has no steps.
};

std::string ladder_heading(ladders::Ladder const& ladder, ladders::Venue const& venue);
std::string run_as_text(LadderRun const& run);
std::string ladder_legend(ladders::Ladder const& ladder, ladders::Venue const& venue);

nlohmann::ordered_json ladder_as_json(ladders::Ladder const& ladder, ladders::Venue const& venue);
nlohmann::ordered_json run_as_json(LadderRun const& run);

}  // namespace transom::cli
