#include "check/report.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "architecture.hpp"

namespace transom::cli {
namespace {

using check::Findings;
using check::Line;
using Json = nlohmann::ordered_json;

char const* name_of(check::Space space) {
  return std::array{"global", "shared", "local"}.at(static_cast<int>(space));
}
char const* name_of(check::AccessKind kind) {
  return std::array{"load", "store", "atomic"}.at(static_cast<int>(kind));
}
char const* unit_of(check::Space space) { return space == check::Space::shared ? "wavefront" : "sector"; }

char const* name_of(check::Fault fault) {
  return std::array{"race",    "out_of_bounds", "misaligned", "uninitialized",
                    "barrier", "early_exit",    "constant"}
      .at(static_cast<int>(fault));
}

std::string in_words(check::Fault fault) {
  std::string name = name_of(fault);
  std::ranges::replace(name, '_', ' ');
  return name;
}

/// A terminal would obey a control character.
std::string printable(std::string text, unsigned char kept = '\t') {
  std::erase(text, '\r');
  std::ranges::replace_if(
      text,
      [kept](unsigned char letter) {
        return (letter < ' ' && letter != '\t' && letter != kept) || letter == 0x7f;
      },
      '?');
  return text;
}

/// Each with its line break.
std::vector<std::string> lines_of(std::string const& file) {
  std::string const text = file.empty() ? "" : check::read_source(file);
  std::vector<std::string> lines;
  for (std::size_t at = 0; at < text.size(); at += lines.back().size())
    lines.push_back(text.substr(at, std::min(text.find('\n', at), text.size()) + 1 - at));
  return lines;
}

std::string place_of(Findings const& findings, Line line) {
  return fmt::format("line {}{}", line.number,
                     findings.files.size() > 1 ? " of " + findings.files[line.file] : "");
}

std::map<Line, std::vector<Mark>> marks_of(Findings const& findings) {
  using enum Mark::Tone;
  std::map<Line, std::vector<Mark>> marks;
  for (check::LineFault const& error : findings.errors) {
    bool const names_other = error.fault == check::Fault::race && error.other != error.line;
    auto const add = [&](Line line, Line other) {
      marks[line].push_back(
          {wrong, in_words(error.fault) + (names_other ? fmt::format(" with line {}", other.number) : "")});
    };
    add(error.line, error.other.value_or(Line{}));
    if (names_other) add(error.other.value_or(Line{}), error.line);
  }
  if (findings.stopped) marks[findings.stopped->first].push_back({wrong, "stopped here"});
  for (check::LineAccess const& access : findings.accesses) {
    auto const [requests, units, fewest, repeats] = access.cost;
    std::string const turns = repeats == 0 ? "" : fmt::format(", in {:.3g} turns", 1 + repeats / units);
    std::string const each = fmt::format("{:.3g}", units / requests);
    std::string const least = fmt::format("{:.3g}", fewest / requests);
    marks[access.line].push_back(
        {units + repeats > 1.1 * fewest || access.space == check::Space::local ? slow : fine,
         fmt::format("{} {}: {} {}{}{}{}", name_of(access.space), name_of(access.kind), each,
                     unit_of(access.space), each == "1" ? "" : "s", each == least ? "" : ", fewest " + least,
                     turns),
         &access});
  }
  for (auto const& [line, count] : findings.branches) {
    double const share = count.divergent / count.executed;
    if (share > 0)
      marks[line].push_back(
          {share > 0.25 ? slow : fine,
           share < 0.01 ? "rarely diverges" : fmt::format("diverges in {:.0f}% of runs", 100 * share)});
  }
  return marks;
}

std::string sentence_of(CheckReport const& report, Line line, check::Witness const& witness) {
  return fmt::format("{}: thread {} of block {} {}", place_of(report.findings, line),
                     check::index_text(witness.thread, report.launch.block),
                     check::index_text(witness.block, report.launch.grid), witness.what);
}

std::string coverage_of(Findings const& findings) {
  std::string const run = fmt::format("{} of {}", findings.blocks_run, how_many(findings.blocks, "block"));
  if (findings.stopped || findings.blocks_run - findings.blocks_cut_short == findings.blocks)
    return run + '.';
  return fmt::format(
      "A sample: {}, with the corners{}. --every-block runs it all.", run,
      findings.blocks_cut_short == 0 ? "" : fmt::format(", and {} only in part", findings.blocks_cut_short));
}

std::string resources_of(CheckReport const& report) {
  hardware::Occupancy const& occupancy = report.findings.occupancy;
  std::optional<int> const registers = report.compiled.registers;
  std::string const limit =
      std::array{"warps", "blocks", "registers", "shared memory"}.at(static_cast<int>(occupancy.limited_by));
  return fmt::format("{}{} of shared memory. Occupancy is {}{:.0f}%{}.",
                     registers ? how_many(*registers, "register") + " and " : "",
                     how_many(report.findings.shared_bytes, "byte"), registers ? "" : "at most ",
                     100 * occupancy.occupancy, occupancy.occupancy < 1 ? ", limited by " + limit : "");
}

std::string agreement_of(GpuRun const& run) {
  std::string text = run.differences.empty() ? "Every array equals the GPU's, bit for bit. " : "";
  for (auto const& [array, count, largest] : run.differences) {
    text += fmt::format("The GPU's {} differs in {}{}. ", array, how_many(count, "number"),
                        largest ? fmt::format(", by up to {:.1e} of its largest", *largest) : "");
  }
  return text + fmt::format("It takes {:.3g} ms there, which is {:.2f} of copy speed.", run.seconds * 1e3,
                            run.copy_fraction);
}

Json json_at(Findings const& findings, Line line) {
  return {{"file", findings.files[line.file]}, {"line", line.number}};
}

Json json_of(Findings const& findings, Line line, check::Witness const& witness) {
  Json made = json_at(findings, line);
  auto const& [block, thread, what] = witness;
  made.update({{"block", {block.x, block.y, block.z}},
               {"thread", {thread.x, thread.y, thread.z}},
               {"message", what}});
  return made;
}

Json json_of(Findings const& findings, std::vector<check::LineFault> const& faults) {
  Json all = Json::array();
  for (auto const& [fault, line, other, witness] : faults) {
    all.push_back({{"kind", name_of(fault)}});
    all.back().update(json_of(findings, line, witness));
    all.back()["other_line"] = other ? Json(other->number) : Json();
  }
  return all;
}

}  // namespace

std::string heading_of(CheckReport const& report) {
  return printable(fmt::format("{}<<<{}, {}>>> on {}, compiled by {}", report.compiled.name,
                               dim3_text(report.launch.grid), dim3_text(report.launch.block),
                               report.launch.gpu.name, report.compiled.compiler));
}

std::vector<ShownLine> listing_of(CheckReport const& report) {
  constexpr int longest_shown_gap = 12;
  Findings const& findings = report.findings;
  std::map<Line, std::vector<Mark>> marks = marks_of(findings);
  std::vector<ShownLine> shown;
  for (int file = 0; file < std::ssize(findings.files); ++file) {
    std::vector const lines = lines_of(findings.files[file]);
    shown.push_back({0, printable(findings.files[file])});
    int last = 0;
    for (Line const line : findings.lines) {
      if (line.file != file || line.number < 1 || line.number > std::ssize(lines)) continue;
      bool const is_apart = last == 0 || line.number - last > longest_shown_gap;
      if (is_apart && last != 0) shown.push_back({0, "..."});
      for (last = is_apart ? line.number - 1 : last; last < line.number; ++last)
        shown.push_back({last + 1, printable(lines[last].substr(0, lines[last].find('\n'))),
                         std::move(marks[{file, last + 1}])});
    }
  }
  return shown;
}

std::vector<std::pair<std::string, std::string>> summary_of(CheckReport const& report) {
  Findings const& findings = report.findings;
  std::vector<std::pair<std::string, std::string>> all;
  auto const add = [&](std::string label, std::string const& text) {
    all.emplace_back(std::move(label), printable(text));
  };
  for (auto const& [fault, line, other, witness] : findings.errors) {
    std::string const also =
        other && other != line ? fmt::format(" (see {})", place_of(findings, *other)) : "";
    add("Error", fmt::format("{} on {}{}.", in_words(fault), sentence_of(report, line, witness), also));
  }
  if (findings.stopped)
    add("Stopped",
        fmt::format("On {}.", sentence_of(report, findings.stopped->first, findings.stopped->second)));
  if (findings.errors.empty() && !findings.stopped) add("Errors", "None.");
  for (check::LineFault const& remark : findings.remarks)
    add("Note", fmt::format("On {}.", sentence_of(report, remark.line, remark.witness)));
  add("Ran", coverage_of(findings));
  add("Uses", resources_of(report));
  if (report.on_gpu) add("GPU", agreement_of(*report.on_gpu));
  add("Advice", findings.advice);
  return all;
}

std::string as_text(CheckReport const& report) {
  std::vector<ShownLine> const listing = listing_of(report);
  std::size_t width = 0;
  for (ShownLine const& line : listing) {
    for (Mark const& mark : line.marks) width = std::max(width, mark.text.size());
  }
  std::string text = printable(report.findings.printed, '\n');
  if (!text.empty()) text += text.ends_with('\n') ? "\n" : "\n\n";
  text += heading_of(report) + "\nCosts are for one request of one warp. ! is slow, and X is wrong.\n\n";
  for (auto const& [number, source, marks] : listing) {
    for (std::size_t at = 0; at == 0 || at < marks.size(); ++at) {
      std::string const row =
          fmt::format("{} {:<{}} {:>4} | {}", marks.empty() ? ' ' : " !X"[static_cast<int>(marks[at].tone)],
                      marks.empty() ? "" : marks[at].text, width,
                      at == 0 && number != 0 ? std::to_string(number) : "", at == 0 ? source : "");
      text += row.substr(0, row.find_last_not_of(" \t") + 1) + '\n';
    }
  }
  text += '\n';
  for (auto const& [label, sentence] : summary_of(report)) text += fmt::format("{:<8} {}\n", label, sentence);
  return text;
}

// Every line keeps its number, and comments from an earlier run are replaced.
std::string as_comments(CheckReport const& report) {
  constexpr std::string_view sign = "// transom: ";
  std::vector<std::string> lines = lines_of(report.file);
  while (!lines.empty() && lines.back().starts_with(sign)) lines.pop_back();
  std::string const newline = !lines.empty() && lines[0].ends_with("\r\n") ? "\r\n" : "\n";
  for (std::string& line : lines)
    line.erase(std::min(line.find(fmt::format("  {}", sign)), line.find_last_not_of("\r\n") + 1));

  std::vector<std::string> closing{heading_of(report)};
  for (auto const& [line, marks] : marks_of(report.findings)) {
    std::vector<std::string_view> texts;
    for (Mark const& mark : marks) texts.push_back(mark.text);
    bool const is_here = report.findings.files[line.file] == report.file && line.number >= 1 &&
                         line.number <= std::ssize(lines);
    if (is_here && !lines[line.number - 1].ends_with('\\')) {
      lines[line.number - 1] += fmt::format("  {}{}", sign, fmt::join(texts, "; "));
    } else {
      closing.push_back(printable(fmt::format("line {} of {}: {}", line.number,
                                              report.findings.files[line.file], fmt::join(texts, "; "))));
    }
  }
  for (auto const& [label, sentence] : summary_of(report))
    closing.push_back(fmt::format("{}: {}", label, sentence));
  for (std::string const& comment : closing) lines.push_back(std::string(sign) + comment);
  return fmt::format("{}{}", fmt::join(lines, newline), newline);
}

std::string as_json(CheckReport const& report) {
  Findings const& findings = report.findings;
  auto const whole = [](double count) { return count < 9e18 ? Json(std::llround(count)) : Json(count); };
  Json all{{"kernel", report.compiled.name},
           {"architecture", report.launch.gpu.name},
           {"compiler", report.compiled.compiler},
           {"accesses", Json::array()},
           {"branches", Json::array()}};
  for (check::LineAccess const& access : findings.accesses) {
    all["accesses"]
        .emplace_back(json_at(findings, access.line))
        .update({{"space", name_of(access.space)},
                 {"kind", name_of(access.kind)},
                 {"requests", whole(access.cost.requests)},
                 {unit_of(access.space) + std::string("s"), whole(access.cost.units)},
                 {"fewest", whole(access.cost.fewest)}});
  }
  for (auto const& [line, count] : findings.branches)
    all["branches"]
        .emplace_back(json_at(findings, line))
        .update({{"executed", whole(count.executed)}, {"divergent", whole(count.divergent)}});
  all.update(
      {{"errors", json_of(findings, findings.errors)},
       {"notes", json_of(findings, findings.remarks)},
       {"stopped",
        findings.stopped ? json_of(findings, findings.stopped->first, findings.stopped->second) : Json()},
       {"registers", report.compiled.registers ? Json(*report.compiled.registers) : Json()},
       {"shared_bytes", findings.shared_bytes},
       {"occupancy", findings.occupancy.occupancy},
       {"blocks_run", findings.blocks_run},
       {"blocks_cut_short", findings.blocks_cut_short},
       {"blocks", findings.blocks},
       {"advice", findings.advice},
       {"output", findings.printed}});
  if (report.on_gpu) {
    all["gpu"] = {{"seconds", report.on_gpu->seconds},
                  {"copy_fraction", report.on_gpu->copy_fraction},
                  {"differences", Json::array()}};
    for (auto const& [array, count, largest] : report.on_gpu->differences)
      all["gpu"]["differences"].push_back(
          {{"array", array}, {"count", count}, {"largest", largest ? Json(*largest) : Json()}});
  }
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace transom::cli
