// Between the public dtypes, the types of programs and their names. All of it follows math/dtypes.hpp.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "math/reductions.hpp"
#include "transom/dtype.hpp"

namespace transom {

using math::Op;
using math::Reduce;
using math::Type;

[[nodiscard]] DType to_dtype(Type type);

/// Empty for an opaque dtype.
[[nodiscard]] std::optional<Type> to_type(DType dtype);

/// NumPy's name, for messages: "bool", "float32".
[[nodiscard]] std::string to_string(Type type);

/// The dtype that `to_string` gives this name, if there is one.
[[nodiscard]] std::optional<DType> parse_dtype(std::string_view name);

/// False for a pair of kind and size that names no type, such as a 3-byte float.
[[nodiscard]] bool is_valid(DType dtype);

/// As the enumerators are spelt, for generated source: "boolean", "floor_divide", "max".
[[nodiscard]] std::string_view name_of(Type type);
[[nodiscard]] std::string_view name_of(Op op);
[[nodiscard]] std::string_view name_of(Reduce reduction);

}  // namespace transom
