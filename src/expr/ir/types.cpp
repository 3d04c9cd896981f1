#include "expr/ir/types.hpp"

#include <algorithm>
#include <array>

namespace transom::expr {
namespace {

// Each list is in the order of its enumeration.
constexpr std::array dtypes{boolean, int8,    int16,    int32,   int64,   uint8,     uint16,    uint32,
                            uint64,  float16, bfloat16, float32, float64, complex64, complex128};

constexpr auto type_names = std::to_array<std::string_view>(
    {"boolean", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16",
     "bfloat16", "float32", "float64", "complex64", "complex128"});

constexpr auto op_names = std::to_array<std::string_view>(
    {"input",   "scalar",       "constant",    "cast",  "negative",  "invert",  "abs",        "sqrt",
     "exp",     "log",          "conj",        "real",  "imag",      "add",     "subtract",   "multiply",
     "divide",  "floor_divide", "remainder",   "power", "minimum",   "maximum", "bit_and",    "bit_or",
     "bit_xor", "shift_left",   "shift_right", "equal", "not_equal", "less",    "less_equal", "where"});

static_assert(dtypes.size() == math::type_count && type_names.size() == math::type_count &&
              op_names.size() == math::op_count);

}  // namespace

DType to_dtype(Type type) { return dtypes[static_cast<std::size_t>(type)]; }

std::optional<Type> to_type(DType dtype) {
  auto const* const found = std::ranges::find(dtypes, dtype);
  if (found == dtypes.end()) return std::nullopt;
  return static_cast<Type>(found - dtypes.begin());
}

std::string to_string(Type type) { return transom::to_string(to_dtype(type)); }

std::string_view name_of(Type type) { return type_names[static_cast<std::size_t>(type)]; }

std::string_view name_of(Op op) { return op_names[static_cast<std::size_t>(op)]; }

}  // namespace transom::expr
