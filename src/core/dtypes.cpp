#include "core/dtypes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <limits>

namespace transom {
namespace math {
namespace {

struct Row {
  Type type;
  DType dtype;
  std::string_view name;
};

#define TRANSOM_ROW(name, spelling, T, kind) Row{Type::name, {DType::Kind::kind, sizeof(T)}, spelling},
constexpr std::array rows{TRANSOM_DTYPES(TRANSOM_ROW)};
#undef TRANSOM_ROW

}  // namespace
}  // namespace math

constexpr std::string_view opaque_prefix = "opaque";

DType to_dtype(Type type) { return math::rows[static_cast<std::size_t>(type)].dtype; }

std::optional<Type> to_type(DType dtype) {
  auto const* const found = std::ranges::find(math::rows, dtype, &math::Row::dtype);
  return found != math::rows.end() ? std::optional(found->type) : std::nullopt;
}

std::string to_string(Type type) { return std::string(math::rows[static_cast<std::size_t>(type)].name); }

std::string to_string(DType dtype) {
  if (dtype.kind() == DType::Kind::opaque) return fmt::format("{}{}", opaque_prefix, dtype.size());
  if (std::optional<Type> const type = to_type(dtype)) return to_string(*type);
  return fmt::format("kind {} of {} bytes", static_cast<int>(dtype.kind()), dtype.size());
}

std::optional<DType> parse_dtype(std::string_view name) {
  auto const* const found = std::ranges::find(math::rows, name, &math::Row::name);
  if (found != math::rows.end()) return found->dtype;
  if (!name.starts_with(opaque_prefix)) return std::nullopt;
  std::size_t size = 0;
  char const* const end = name.data() + name.size();
  auto const parsed = std::from_chars(name.data() + opaque_prefix.size(), end, size);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return DType::opaque(size);
}

bool is_valid(DType dtype) {
  if (dtype.kind() == DType::Kind::opaque) return dtype.size() <= std::numeric_limits<std::int64_t>::max();
  return to_type(dtype).has_value();
}

#define TRANSOM_NAME(name, ...) #name,

std::string_view name_of(Type type) {
  static constexpr std::array names{TRANSOM_DTYPES(TRANSOM_NAME)};
  return names[static_cast<std::size_t>(type)];
}

std::string_view name_of(Op op) {
  static constexpr std::array<char const*, math::op_count> names{
      "input", "scalar", "constant", "cast", "view", TRANSOM_OPERATIONS(TRANSOM_NAME)};
  return names[static_cast<std::size_t>(op)];
}

std::string_view name_of(Reduce reduction) {
  static constexpr std::array names{TRANSOM_REDUCTIONS(TRANSOM_NAME)};
  return names[static_cast<std::size_t>(reduction)];
}

#undef TRANSOM_NAME

}  // namespace transom
