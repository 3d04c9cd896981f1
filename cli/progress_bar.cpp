#include "progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "console.hpp"

namespace transom::cli {

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)), on_terminal_(::isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (!shown_.empty()) print_aside(fmt::format("\r{:{}}\r", "", shown_.size()));
}

void ProgressBar::show(double fraction) {
  if (!on_terminal_) return;
  constexpr int width = 40;
  auto const percent = static_cast<int>(100 * std::clamp(fraction, 0.0, 1.0));
  std::string line =
      fmt::format("{} [{:<{}}] {:3}%", label_, std::string(percent * width / 100, '#'), width, percent);
  if (line == shown_) return;
  shown_ = std::move(line);
  print_aside('\r' + shown_);
}

}  // namespace transom::cli
