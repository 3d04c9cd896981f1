// A benchmark case is NumPy's `ascontiguousarray(a.transpose(axes))` for a dense `a`. Cases are kept as
// tab-separated text, so that the command and the scripts that score other libraries read the same file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "transom/view.hpp"

namespace transom::bench {

struct Case {
  std::string suite;
  std::string name;
  DType dtype;
  Dims shape;  ///< Of the input.
  Dims axes;

  /// The size of the input, and of the output.
  [[nodiscard]] std::size_t bytes() const;
  /// The input at `data`, already permuted: the case is `copy(out_view(...), in_view(...))`.
  [[nodiscard]] ConstView in_view(void const* data, Device device = {}) const;
  [[nodiscard]] View out_view(void* data, Device device = {}) const;
};

/// The line `suite name dtype shape axes`, then one case a line. Errors name `source` and the line.
std::vector<Case> parse_cases(std::string_view text, std::string_view source);

std::vector<Case> read_cases(std::filesystem::path const& file);

/// The cases of bench/permute.tsv, which is compiled in.
std::vector<Case> builtin_cases();

/// The cases of one suite. Throws, naming the suites that there are, if it has none.
std::vector<Case> cases_of_suite(std::vector<Case> cases, std::string_view suite);

}  // namespace transom::bench
