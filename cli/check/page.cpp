// One page with no script, which fetches nothing.
#include <fmt/core.h>

#include "check/report.hpp"
#include "learn/access_drawing.hpp"

namespace transom::cli {
namespace {

constexpr std::string_view page_start = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.25em }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .3em 1em } dt { font-weight: 600 } dd { margin: 0 }
pre { margin: 0; tab-size: 4; white-space: pre-wrap; font-size: 13px }
pre span { display: inline-block; width: 3em; margin-right: 1em; text-align: right; opacity: .55; user-select: none }
.mark { margin: .2em 0 .3em 4.5em; padding: .1em .6em; border-left: 4px solid; font-size: 13px; overflow-x: auto }
.fine { border-color: #2a9d5c; background: #2a9d5c14 } .slow { border-color: #e09400; background: #e094001c }
.wrong { border-color: #d33; background: #dd33331c } summary { cursor: pointer } p { margin: .4em 0 }
table { border-spacing: 2px; font: 11px monospace; text-align: center; margin-bottom: .4em }
th { font-weight: 400; opacity: .7; white-space: nowrap } td { min-width: 19px; background: #8882 }
</style>
)";

std::string escaped(std::string_view text) {
  std::string made;
  for (char const letter : text)
    made += std::string_view("&<>\"'").find(letter) == std::string_view::npos
                ? std::string(1, letter)
                : fmt::format("&#{};", int{letter});
  return made;
}

std::string picture_of(check::LineAccess const& access, hardware::Architecture const& gpu) {
  bool const is_shared = access.space == check::Space::shared;
  hardware::Request request = access.worst;
  check::Word first = UINT64_MAX;
  check::for_each_lane(request.active, [&](int lane) { first = std::min(first, request.addresses[lane]); });
  // Sectors are numbered from the request's first.
  for (check::Word& address : request.addresses) address -= is_shared ? 0 : first - first % gpu.sector_bytes;
  auto const [heading, rows, noun] = is_shared ? draw_banks(gpu, request) : draw_sectors(gpu, request);
  std::string made = fmt::format(
      "<p>Its worst request, to {}. Each row is a {}, and each cell has the first lane that wants "
      "it.</p><table><tr><th>{}",
      escaped(access.array), noun, heading.label);
  for (int const cell : heading.cells) made += fmt::format("<th>{}", cell);
  for (auto const& [label, cells] : rows) {
    made += "\n<tr><th>" + label;
    for (int const lane : cells) {
      made += lane == no_lane ? "<td>"
                              : fmt::format("<td style='color:#000;background:hsl({} 70% 72%)'>{}",
                                            lane * 300 / gpu.warp_size, lane);
    }
  }
  return made + "</table>";
}

}  // namespace

std::string as_page(CheckReport const& report) {
  std::string page =
      fmt::format("{0}<title>{1}</title><h1>{1}</h1>\n<dl>\n", page_start, escaped(heading_of(report)));
  for (auto const& [label, sentence] : summary_of(report))
    page += fmt::format("<dt>{}<dd>{}\n", label, escaped(sentence));
  if (!report.findings.printed.empty())
    page += fmt::format("<dt>Prints<dd><pre>{}</pre>\n", escaped(report.findings.printed));
  page += "</dl>\n<p>Costs are for one request of one warp. Click one to see its lanes.</p>\n";
  for (auto const& [number, source, marks] : listing_of(report)) {
    page += fmt::format("<pre><span>{}</span>{}</pre>\n", number == 0 ? " " : std::to_string(number),
                        escaped(source));
    for (auto const& [tone, text, access] : marks) {
      char const* const style = std::array{"fine", "slow", "wrong"}.at(static_cast<int>(tone));
      page += access == nullptr
                  ? fmt::format("<div class=\"mark {}\">{}</div>\n", style, escaped(text))
                  : fmt::format("<details class=\"mark {}\"{}><summary>{}</summary>{}</details>\n", style,
                                tone == Mark::Tone::fine ? "" : " open", escaped(text),
                                picture_of(*access, report.launch.gpu));
    }
  }
  return page;
}

}  // namespace transom::cli
