#include "learn/commands.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "architecture.hpp"
#include "console.hpp"
#include "learn/ladder_report.hpp"
#include "learn/ladders/run.hpp"
#include "os/fail.hpp"

namespace transom::cli {
namespace {

using ladders::Rung;

/// In the ladder's order.
std::vector<Rung const*> rungs_for(ladders::Ladder const& ladder, std::vector<std::string> const& names) {
  for (std::string const& name : names) rung_named(ladder, name);
  std::vector<Rung const*> rungs;
  for (Rung const& rung : ladder.rungs) {
    if (names.empty() || std::ranges::count(names, rung.name) != 0) rungs.push_back(&rung);
  }
  return rungs;
}

std::vector<ladders::Sizes> ladder_sizes(ladders::Ladder const& ladder, std::vector<std::string> const& texts,
                                         ladders::Venue const& venue) {
  if (texts.empty()) return venue.gpu ? ladder.sizes : ladder.emulated_sizes;
  std::vector<ladders::Sizes> sizes;
  sizes.reserve(texts.size());
  for (std::string const& text : texts) sizes.push_back(parse_sizes("--size", text, ladder.task));
  return sizes;
}

}  // namespace

void run_ladder(LadderArguments const& arguments, SharedOptions const& options) {
  ladders::Ladder const& ladder = ladder_named(arguments.ladder);
  std::vector<Rung const*> const rungs = rungs_for(ladder, arguments.rungs);
  ladders::LaunchRequest const launch = launch_of(arguments.launch, rungs.size() == 1 && rungs[0]->kernel);
  ladders::Venue const venue = choose_venue(options, arguments.arch);
  explain::Inspector inspector = as_usage([&] { return explain::Inspector(venue.limits); });
  std::vector<ladders::Sizes> const all_sizes = ladder_sizes(ladder, arguments.sizes, venue);
  for (ladders::Sizes const& sizes : all_sizes) {
    for (Rung const* const rung : rungs)
      check_launch({ladder, *rung, launch}, {ladder.task, ladder.dtype, {.sizes = sizes}}, venue);
  }

  nlohmann::ordered_json report = ladder_as_json(ladder, venue);
  if (!options.json) print(ladder_heading(ladder, venue));
  std::optional<std::string> first_fault;
  for (ladders::Sizes const& sizes : all_sizes) {
    LadderRun run{
        ladder, venue, sizes, bench::climb(ladder, sizes, rungs, venue, {launch, !arguments.check_only}), {}};
    for (bench::RungResult const& result : run.climb.rungs) {
      Rung const& rung = *result.rung;
      bool const launches = rung.kernel || rung.kind == Rung::Kind::transom;
      run.explanations.push_back(
          launches ? explain_rung(rung, {ladder.task, ladder.dtype, {.sizes = sizes}}, inspector, launch)
                   : explain::Explanation{});
      if (result.fault && !first_fault)
        first_fault = fmt::format("{} at {}: {}", rung.name, sizes_text(sizes, ladder.task), *result.fault);
    }
    report["sizes"].push_back(run_as_json(run));
    if (!options.json) print(run_as_text(run));
  }
  print(options.json ? report.dump(2) + '\n' : ladder_legend(ladder, venue));
  if (first_fault) fail(ErrorCode::device_failure, "{}", *first_fault);
}

}  // namespace transom::cli
