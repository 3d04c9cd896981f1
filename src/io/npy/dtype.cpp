#include "io/npy/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>

#include "core/dtypes.hpp"
#include "io/malformed.hpp"

namespace transom::io {
namespace {

using Kind = Literal::Kind;

constexpr std::size_t max_bytes = std::size_t{1} << 60;

struct Alias {
  std::string_view name;
  DType dtype;
};

/// NumPy itself writes a kind and a size, but it reads C's one-letter codes too, and other writers use them.
constexpr auto aliases = std::to_array<Alias>({
    {"?", boolean},    {"b", int8},         {"B", uint8},   {"h", int16},       {"H", uint16},
    {"i", int32},      {"I", uint32},       {"l", int64},   {"L", uint64},      {"q", int64},
    {"Q", uint64},     {"e", float16},      {"f", float32}, {"d", float64},     {"F", complex64},
    {"D", complex128}, {"double", float64}, {"int", int64}, {"float", float64},
});

std::optional<DType> number(DType::Kind kind, std::size_t size) {
  DType const dtype(kind, size);
  return is_valid(dtype) ? std::optional(dtype) : std::nullopt;
}

bool is_time_unit(std::string_view text) {
  if (!text.starts_with('[') || !text.ends_with(']')) return false;
  text = text.substr(1, text.size() - 2);
  text.remove_prefix(std::min(text.find_first_not_of("0123456789"), text.size()));
  constexpr auto units = std::to_array<std::string_view>(
      {"Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as", "generic"});
  return std::ranges::count(units, text) != 0;
}

/// A type string less its byte order: "f4", "U12", "M8[ns]".
std::optional<DType> from_kind_and_size(std::string_view code) {
  char const kind = code.front();
  std::uint32_t size = 0;
  char const* const end = code.data() + code.size();
  auto const parsed = std::from_chars(code.data() + 1, end, size);
  if (parsed.ec != std::errc{}) return std::nullopt;
  std::string_view const unit(parsed.ptr, end);
  bool const is_time = kind == 'M' || kind == 'm';
  if (!unit.empty() && !(is_time && is_time_unit(unit))) return std::nullopt;

  switch (kind) {
    case 'b':
      return number(DType::Kind::boolean, size);
    case 'i':
      return number(DType::Kind::signed_integer, size);
    case 'u':
      return number(DType::Kind::unsigned_integer, size);
    case 'f':  // The two long doubles mean different numbers on different machines.
      return size == 12 || size == 16 ? DType::opaque(size) : number(DType::Kind::real, size);
    case 'c':
      return size == 24 || size == 32 ? DType::opaque(size) : number(DType::Kind::complex, size);
    case 'M':
    case 'm':
      return size == 8 ? std::optional(DType::opaque(size)) : std::nullopt;
    case 'S':
    case 'a':
    case 'V':
      return DType::opaque(size);
    case 'U':
      return DType::opaque(size * sizeof(char32_t));
    default:
      return std::nullopt;
  }
}

DType from_type_string(std::string_view text) {
  std::string_view const code = text.substr(text.find_first_of("<>=|") == 0 ? 1 : 0);
  if (code.starts_with('O') || code == "object") {
    malformed("its dtype holds Python objects, which are stored as a pickle, and pickles are refused");
  }
  auto const* const alias = std::ranges::find(aliases, code, &Alias::name);
  if (alias != aliases.end()) return alias->dtype;
  if (auto const dtype = code.empty() ? std::nullopt : from_kind_and_size(code)) return *dtype;
  auto const named = parse_dtype(text);
  if (named && named != bfloat16 && named->kind() != DType::Kind::opaque) return *named;
  malformed("the header's dtype '{}' is unknown", excerpt(text));
}

std::size_t size_of(Literal const& descr);

std::size_t size_of_subarray(Literal const& descr, Literal const& shape) {
  // A field's shape may be a bare number.
  Literal const as_tuple{.kind = Kind::tuple, .source = shape.source, .items = {shape}};
  return bytes_of(parse_shape(shape.kind == Kind::word ? as_tuple : shape), size_of(descr));
}

/// (name, descr) or (name, descr, shape), where the name may be (title, name). Padding is a nameless field.
std::size_t size_of_field(Literal const& field) {
  auto const& parts = field.items;
  bool const is_field = field.kind != Kind::dict && (parts.size() == 2 || parts.size() == 3) &&
                        (parts[0].kind == Kind::string || parts[0].items.size() == 2);
  if (!is_field) malformed("the header's field {} is not (name, dtype)", excerpt(field.source));
  return parts.size() == 2 ? size_of(parts[1]) : size_of_subarray(parts[1], parts[2]);
}

std::size_t size_of(Literal const& descr) {
  if (descr.kind == Kind::string) return from_type_string(unquoted(descr)).size();
  if (descr.kind == Kind::tuple && descr.items.size() == 2) {
    return size_of_subarray(descr.items[0], descr.items[1]);
  }
  if (descr.kind != Kind::list) malformed("the header's dtype {} is unknown", excerpt(descr.source));
  std::size_t size = 0;
  for (Literal const& field : descr.items) {
    size += size_of_field(field);
    if (size > max_bytes) malformed("the header's dtype is too large to address");
  }
  return size;
}

}  // namespace

NpyDType parse_descr(Literal const& descr) {
  if (descr.kind == Kind::tuple) {
    malformed("the header's dtype {} is a subarray, which only a field can be", excerpt(descr.source));
  }
  if (descr.kind != Kind::string) return {.descr = to_python(descr), .dtype = DType::opaque(size_of(descr))};
  char const foreign_order = std::endian::native == std::endian::little ? '>' : '<';
  return {.descr = to_python(descr),
          .dtype = from_type_string(unquoted(descr)),
          .swapped = unquoted(descr).starts_with(foreign_order)};
}

std::optional<NpyDType> npy_dtype_of(DType dtype) {
  constexpr std::string_view letters = "Vbiuf-c";  // In the order of `DType::Kind`.
  if (dtype == bfloat16 || dtype.kind() > DType::Kind::complex) return std::nullopt;
  char const order = dtype.size() == 1 ? '|' : std::endian::native == std::endian::little ? '<' : '>';
  return NpyDType{
      .descr = fmt::format("'{}{}{}'", order, letters[static_cast<int>(dtype.kind())], dtype.size()),
      .dtype = dtype};
}

Dims parse_shape(Literal const& shape) {
  if (shape.kind != Kind::tuple) malformed("the header's shape {} is not a tuple", excerpt(shape.source));
  if (shape.items.size() > max_rank) {
    malformed("the header's shape has {} axes, but the limit is {}", shape.items.size(), max_rank);
  }
  Dims extents;
  for (Literal const& item : shape.items) {
    auto const extent = to_integer(item);
    if (!extent || *extent < 0) {
      malformed("the header's shape holds {}, which is not a possible extent", excerpt(item.source));
    }
    extents.push_back(*extent);
  }
  return extents;
}

std::size_t bytes_of(Dims const& shape, std::size_t element_size) {
  // Zeros are left out, since strides are products of the other extents even when the array is empty.
  std::size_t bytes = std::max<std::size_t>(element_size, 1);
  for (std::int64_t const extent : shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes) || bytes > max_bytes) {
      malformed("the shape {} is too large to address", to_string(shape));
    }
  }
  return element_size == 0 || std::ranges::count(shape, 0) != 0 ? 0 : bytes;
}

}  // namespace transom::io
