// A safetensors file is a length in eight bytes, a JSON object of that length, and then the elements of all
// its arrays, in C order, little-endian, and with no gaps.
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "io/containers/member.hpp"
#include "io/malformed.hpp"

namespace transom::io {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little);
constexpr std::int64_t length_bytes = sizeof(std::uint64_t);
constexpr std::uint64_t longest_json = std::uint64_t{16} << 20;

struct TensorType {
  std::string_view name;
  DType dtype;
};

constexpr auto tensor_types = std::to_array<TensorType>({{"BOOL", boolean},
                                                         {"I8", int8},
                                                         {"I16", int16},
                                                         {"I32", int32},
                                                         {"I64", int64},
                                                         {"U8", uint8},
                                                         {"U16", uint16},
                                                         {"U32", uint32},
                                                         {"U64", uint64},
                                                         {"F16", float16},
                                                         {"BF16", bfloat16},
                                                         {"F32", float32},
                                                         {"F64", float64},
                                                         {"C64", complex64},
                                                         {"F8_E4M3", float8_e4m3fn},
                                                         {"F8_E5M2", float8_e5m2},
                                                         {"F8_E8M0", float8_e8m0fnu},
                                                         {"F8_E4M3FNUZ", float8_e4m3fnuz},
                                                         {"F8_E5M2FNUZ", float8_e5m2fnuz}});

struct Entry {
  std::string name;
  std::string dtype = {};
  std::vector<std::int64_t> shape = {};
  std::vector<std::int64_t> offsets = {};
};

std::vector<std::int64_t> sizes_in(Json const& entry, char const* key, std::string const& name) {
  auto const is_size = [](Json const& item) {
    return item.is_number_unsigned() && item.get<std::uint64_t>() <= INT64_MAX;
  };
  Json const& list = entry.at(key);
  if (!list.is_array() || list.size() > max_rank || !std::all_of(list.begin(), list.end(), is_size))
    malformed("the {} of '{}' must be at most {} whole numbers from 0 up", key, excerpt(name), max_rank);
  return list.get<std::vector<std::int64_t>>();
}

/// Each is taken out of the JSON as it is parsed, so that a long header takes little memory.
std::vector<Entry> entries_in(std::string const& text, bool& has_metadata) {
  std::vector<Entry> entries;
  std::string name;
  std::size_t values = 0;
  auto const take = [&](int depth, Json::parse_event_t event, Json& parsed) {
    using enum Json::parse_event_t;
    if (depth > 3) malformed("its header is nested too deeply");
    if (depth == 1 && event == key) {
      name = parsed.get<std::string>();
      values = 0;
      has_metadata |= name == "__metadata__";
    }
    if (name == "__metadata__") return depth == 0;
    if (++values > 4 * max_rank ||
        (depth == 1 && event != key && event != object_start && event != object_end))
      malformed("its header does not describe '{}' as an array", excerpt(name));
    if (depth != 1 || event != object_end) return true;
    entries.push_back({name, parsed.at("dtype").get<std::string>(), sizes_in(parsed, "shape", name),
                       sizes_in(parsed, "data_offsets", name)});
    if (entries.back().offsets.size() != 2) malformed("the data_offsets of '{}' must be two", excerpt(name));
    parsed = nullptr;
    return true;
  };
  try {
    std::ignore = Json::parse(text, take);
  } catch (Json::exception const& error) {
    std::string_view const reason = error.what();
    malformed("its safetensors header is damaged: {}", excerpt(reason.substr(reason.find(']') + 2)));
  }
  return entries;
}

}  // namespace

Member open_safetensors(os::StoredInput const& file, Choose const& choose) {
  std::uint64_t length = 0;
  file.file.read(0, std::as_writable_bytes(std::span(&length, 1)));
  if (length > longest_json || std::cmp_greater(length, file.bytes - length_bytes))
    malformed("its header claims {} bytes, but the file has {}, and the limit is 16 MiB", length, file.bytes);
  std::string text(length, '\0');
  file.file.read(length_bytes, std::as_writable_bytes(std::span(text)));
  bool has_metadata = false;
  std::vector<Entry> entries = entries_in(text, has_metadata);

  std::ranges::sort(entries, {}, &Entry::offsets);
  std::int64_t const start = length_bytes + std::ssize(text);
  std::int64_t end = 0;
  std::vector<std::string> names;
  for (Entry const& entry : entries) {
    if (entry.offsets[0] != end || entry.offsets[1] < end) {
      malformed("the offsets of '{}' are {} to {}, but the array before it ends at {}", excerpt(entry.name),
                entry.offsets[0], entry.offsets[1], end);
    }
    end = entry.offsets[1];
    names.push_back(entry.name);
  }
  if (end != file.bytes - start)
    malformed("its header describes {} bytes of data, but it holds {}", end, file.bytes - start);

  Entry const& entry = entries[choose(names)];
  auto const* const type = std::ranges::find(tensor_types, entry.dtype, &TensorType::name);
  if (type == tensor_types.end())
    malformed("'{}' has the dtype {}, which is not read", excerpt(entry.name), excerpt(entry.dtype));
  NpyHeader const header{npy_dtype_of(type->dtype).value_or(NpyDType{"", type->dtype}), Dims(entry.shape)};
  std::int64_t const bytes = entry.offsets[1] - entry.offsets[0];
  if (std::cmp_not_equal(bytes, bytes_of(header.shape, type->dtype.size()))) {
    malformed("'{}' has {} bytes, but shape {} of {} takes {}", excerpt(entry.name), bytes,
              to_string(header.shape), entry.dtype, bytes_of(header.shape, type->dtype.size()));
  }
  return {.name = entry.name,
          .bytes = bytes,
          .stored = os::StoredInput{file.file.from(start + entry.offsets[0]), bytes},
          .header = header,
          .has_others = entries.size() > 1 || has_metadata};
}

bool safetensors_has(NpyDType const& element) {
  return std::ranges::count(tensor_types, element.dtype, &TensorType::dtype) != 0;
}

std::string format_safetensors_header(std::vector<PlacedMember> const& members) {
  Json all;
  for (PlacedMember const& member : members) {
    all[member.name] = {
        {"dtype",
         std::string(std::ranges::find(tensor_types, member.element.dtype, &TensorType::dtype)->name)},
        {"shape", std::vector(member.shape.begin(), member.shape.end())},
        {"data_offsets", {member.offset, member.offset + member.bytes()}}};
  }
  std::string text = all.dump();
  text.resize((text.size() + length_bytes - 1) / length_bytes * length_bytes, ' ');
  std::uint64_t const length = text.size();
  return std::string(reinterpret_cast<char const*>(&length), length_bytes) + text;
}

}  // namespace transom::io
