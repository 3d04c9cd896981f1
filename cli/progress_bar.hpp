// One line on standard error, if that is a terminal. It is erased at the end.
#pragma once

#include <string>

namespace transom::cli {

class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ~ProgressBar();
  ProgressBar(ProgressBar const&) = delete;
  ProgressBar& operator=(ProgressBar const&) = delete;

  /// From 0 to 1.
  void show(double fraction);

 private:
  std::string label_;
  bool on_terminal_;
  std::string shown_;
};

}  // namespace transom::cli
