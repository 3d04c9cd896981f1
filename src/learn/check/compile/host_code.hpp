// A file's host code may need headers that are not installed, and NVRTC takes none at all. So where a file
// does not compile as it is, it is compiled without its host functions and variables. Every line keeps its
// number.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

namespace transom::check {

/// One object serves all the files of a compilation, since a macro of one can mark device code in another.
class HostCodeRemover {
 public:
  /// `include` takes what an `#include` names, with its quotes or brackets, and gives what to name instead.
  [[nodiscard]] std::string removed(std::string text,
                                    std::function<std::string(std::string_view)> const& include);

 private:
  std::set<std::string, std::less<>> marks_ = {"__global__", "__device__",  "__constant__",
                                               "__shared__", "__managed__", "constexpr"};
};

}  // namespace transom::check
