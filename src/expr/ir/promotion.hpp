// Which type an operation works in, by the rules of NumPy 2. They never look at a value.
#pragma once

#include <optional>

#include "core/dtypes.hpp"
#include "math/value.hpp"

namespace transom::expr {

/// The sorts of Python number. Each can hold the ones before it.
enum class Category { boolean, integer, real, complex };

[[nodiscard]] Category category_of(Type type);

/// What a Python number becomes when no array has a say.
[[nodiscard]] Type default_type(Category category);

/// As `numpy.promote_types`, with the dtypes of ml_dtypes.
[[nodiscard]] Type promote(Type a, Type b);
/// For the arguments of `op`. A function of floats takes each integer to a float first, so int8 and uint8
/// give float16.
[[nodiscard]] Type promote(Op op, Type a, Type b);
/// With a Python number, which changes the type only if it is of a later category.
[[nodiscard]] Type promote(Type type, Category number);

/// What the arguments of `op` are cast to, once they are promoted to `common`: integers are divided as
/// float64, for instance. Empty if NumPy has no such operation. For a minifloat, the caller computes in
/// float32 and rounds back; `nextafter` is empty, since that would undo it.
[[nodiscard]] std::optional<Type> working_type(Op op, Type common);
[[nodiscard]] Type result_type(Op op, Type working);

[[nodiscard]] Type result_type(Reduce reduction, Type term);

/// Wider than the result for narrow floats.
[[nodiscard]] Type accumulator_type(Reduce reduction, Type term);

}  // namespace transom::expr
