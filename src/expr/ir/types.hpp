// Between the dtypes of views and the types of programs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "math/operation.hpp"
#include "transom/dtype.hpp"

namespace transom::expr {

using math::Op;
using math::Type;

[[nodiscard]] DType to_dtype(Type type);
/// Empty for an opaque dtype.
[[nodiscard]] std::optional<Type> to_type(DType dtype);

/// NumPy's name, for messages: "bool", "float32".
[[nodiscard]] std::string to_string(Type type);

/// As the enumerators are spelt, for generated source: "boolean", "floor_divide".
[[nodiscard]] std::string_view name_of(Type type);
[[nodiscard]] std::string_view name_of(Op op);

}  // namespace transom::expr
