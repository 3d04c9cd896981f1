#include "core/dtype_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <limits>

namespace transom {
namespace {

struct NamedDType {
  std::string_view name;
  DType dtype;
};

constexpr std::string_view opaque_prefix = "opaque";
constexpr auto numbers = std::to_array<NamedDType>({
    {"bool", boolean},
    {"int8", int8},
    {"int16", int16},
    {"int32", int32},
    {"int64", int64},
    {"uint8", uint8},
    {"uint16", uint16},
    {"uint32", uint32},
    {"uint64", uint64},
    {"float16", float16},
    {"bfloat16", bfloat16},
    {"float32", float32},
    {"float64", float64},
    {"complex64", complex64},
    {"complex128", complex128},
});

}  // namespace

std::string to_string(DType dtype) {
  if (dtype.kind() == DType::Kind::opaque) return fmt::format("{}{}", opaque_prefix, dtype.size());
  auto const* const found = std::ranges::find(numbers, dtype, &NamedDType::dtype);
  if (found != numbers.end()) return std::string(found->name);
  return fmt::format("kind {} of {} bytes", static_cast<int>(dtype.kind()), dtype.size());
}

std::optional<DType> parse_dtype(std::string_view name) {
  auto const* const found = std::ranges::find(numbers, name, &NamedDType::name);
  if (found != numbers.end()) return found->dtype;
  if (!name.starts_with(opaque_prefix)) return std::nullopt;
  std::size_t size = 0;
  char const* const end = name.data() + name.size();
  auto const parsed = std::from_chars(name.data() + opaque_prefix.size(), end, size);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return DType::opaque(size);
}

bool is_valid(DType dtype) {
  if (dtype.kind() == DType::Kind::opaque) return dtype.size() <= std::numeric_limits<std::int64_t>::max();
  return std::ranges::find(numbers, dtype, &NamedDType::dtype) != numbers.end();
}

}  // namespace transom
