// The findings of `transom check` in each of their forms.
#pragma once

#include "check/on_gpu.hpp"

namespace transom::cli {

struct CheckReport {
  std::string file;
  check::Compiled const& compiled;
  check::Launch const& launch;
  check::Findings findings;
  std::optional<GpuRun> on_gpu = {};
};

/// What stands beside a line.
struct Mark {
  enum class Tone { fine, slow, wrong };

  Tone tone;
  std::string text;
  check::LineAccess const* access = nullptr;
};

/// A line of the source that is shown. One whose number is 0 names the file that follows, or is a gap.
struct ShownLine {
  int number;
  std::string text;
  std::vector<Mark> marks = {};
};

// These hold no control character but a tab.
[[nodiscard]] std::string heading_of(CheckReport const& report);
[[nodiscard]] std::vector<ShownLine> listing_of(CheckReport const& report);
/// Pairs of a label and a sentence.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> summary_of(CheckReport const& report);

[[nodiscard]] std::string as_text(CheckReport const& report);
[[nodiscard]] std::string as_comments(CheckReport const& report);
[[nodiscard]] std::string as_json(CheckReport const& report);
[[nodiscard]] std::string as_page(CheckReport const& report);

}  // namespace transom::cli
