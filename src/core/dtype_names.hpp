#pragma once

#include <optional>
#include <string_view>

#include "transom/dtype.hpp"

namespace transom {

/// The dtype that `to_string` gives this name, if there is one.
std::optional<DType> parse_dtype(std::string_view name);

/// False for a pair of kind and size that names no type, such as a 3-byte float.
bool is_valid(DType dtype);

}  // namespace transom
