// What `--read` is told about a stream of numbers, such as 'm n A[m,n] B[n,m]'.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "io/malformed.hpp"

namespace transom::io {

struct StreamItem {
  /// A number, or the name of an earlier size.
  using Extent = std::variant<std::int64_t, std::string>;

  std::string name;
  /// None for a single number.
  std::optional<std::vector<Extent>> extents = std::nullopt;
  /// A single number that a later array has as an extent.
  bool is_size = false;
};

using StreamLayout = std::vector<StreamItem>;

/// Throws `invalid_argument`.
StreamLayout parse_stream_layout(std::string_view text);

/// The length of the name that `text` starts with, as in Python; 0 if there is none.
std::size_t length_of_name(std::string_view text);

}  // namespace transom::io
