#include "learn/check/arguments.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "core/dtypes.hpp"
#include "io/lines.hpp"
#include "io/npy/npy.hpp"
#include "math/arithmetic.hpp"
#include "os/fail.hpp"
#include "transom/copy.hpp"

namespace transom::check {
namespace {

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> message, Values&&... values) {
  fail(ErrorCode::invalid_argument, message, std::forward<Values>(values)...);
}

/// SplitMix64.
Word mixed(Word value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

/// Floats from -1 to 1, integers from 0 to 99, and any bytes. Each depends on its place alone.
Fill noise(DType dtype, Word seed) {
  std::optional<Format> const format = float_format_of(dtype);
  int const size = format ? format->bytes() : static_cast<int>(dtype.size());
  Word const range = dtype == boolean ? 2 : size == 1 ? 256 : 100;
  return [=](std::int64_t offset, std::span<std::byte> bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += size) {
      Word const random = mixed((seed << 48 | (offset + at) / size) * 0x9e3779b97f4a7c15 + 1);
      float const real = static_cast<float>(random >> 40) * 0x1p-23F - 1;
      Word const bits = !format     ? random % range
                        : size == 4 ? std::bit_cast<std::uint32_t>(real)
                                    : encode_float(*format, real);
      std::memcpy(&bytes[at], &bits, size);
    }
  };
}

/// Parts at commas that are outside brackets.
std::vector<std::string_view> comma_separated(std::string_view text) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  for (std::size_t at = 0, depth = 0; at <= text.size(); ++at) {
    if (at == text.size() || (text[at] == ',' && depth == 0)) {
      parts.push_back(io::trimmed(text.substr(start, at - start)));
      start = at + 1;
    }
    if (at < text.size()) depth += text[at] == '[' ? 1 : text[at] == ']' ? -1 : 0;
  }
  return parts;
}

template <class Number>
std::optional<Number> number_in(std::string_view text, auto... base) {
  Number value{};
  auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<__int128> integer_in(std::string_view text) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  if (text.starts_with('-')) return number_in<std::int64_t>(text);
  return text.starts_with("0x") ? number_in<Word>(text.substr(2), 16) : number_in<Word>(text);
}

bool names_array(std::string_view word) { return word.ends_with(']') || word.ends_with(".npy"); }

DType dtype_named(std::string_view name) {
  std::optional<DType> const dtype = parse_dtype(name);
  if (!dtype || dtype->kind() == DType::Kind::opaque)
    refuse("'{}' is not a dtype, such as float32 or int32", name);
  return *dtype;
}

/// What a C++ type, or what it points to, is known to be.
std::optional<DType> dtype_of_type(std::string_view type) {
  // clang-format off
  static constexpr auto dtypes = std::to_array<std::pair<std::string_view, DType>>({
      {"float", float32}, {"double", float64}, {"__half", float16}, {"__nv_bfloat16", bfloat16}, {"bool", boolean},
      {"short", int16}, {"int", int32}, {"long", int64}, {"long long", int64}, {"unsigned short", uint16},
      {"unsigned int", uint32}, {"unsigned long", uint64}, {"unsigned long long", uint64}});
  // clang-format on
  if (type.ends_with('*')) type.remove_suffix(1);
  type = type.substr(0, std::min(type.find(" const"), type.find(" volatile")));
  auto const* const found = std::ranges::find(dtypes, type, &decltype(dtypes)::value_type::first);
  return found == dtypes.end() ? std::nullopt : std::optional(found->second);
}

bool is_integral(DType dtype) {
  return dtype.kind() == DType::Kind::signed_integer || dtype.kind() == DType::Kind::unsigned_integer;
}

std::string bytes_of_number(std::string_view word, DType dtype) {
  Word bits = 0;
  if (std::optional<Format> const format = float_format_of(dtype)) {
    std::optional const real = number_in<double>(
        word.ends_with('f') && !word.ends_with("inf") ? word.substr(0, word.size() - 1) : word);
    if (!real || dtype.kind() == DType::Kind::complex) refuse("'{}' is not a real number", word);
    bits = encode_float(*format, *real);
  } else {
    std::optional const whole = integer_in(word);
    if (!whole) refuse("'{}' is not a whole number, a .npy file or an array such as float32[64,64]", word);
    __int128 const half = __int128{1} << (8 * dtype.size() - 1);
    if (*whole < -half || *whole >= (dtype == boolean                              ? 2
                                     : dtype.kind() == DType::Kind::signed_integer ? half
                                                                                   : 2 * half))
      refuse("{} is out of range for {}", word, to_string(dtype));
    bits = static_cast<Word>(*whole);
  }
  return {reinterpret_cast<char const*>(&bits), dtype.size()};
}

/// DTYPE:NUMBER, or else a number of that dtype, or else an int32 or a float32.
std::string bytes_of_scalar(std::string_view word, std::optional<DType> dtype) {
  if (std::size_t const colon = word.find(':'); colon != word.npos)
    return bytes_of_number(word.substr(colon + 1), dtype_named(word.substr(0, colon)));
  return bytes_of_number(word, dtype.value_or(integer_in(word) ? int32 : float32));
}

Array array_in_file(std::string const& path, std::string name) {
  os::InputFile file(path);
  io::ArrayLayout const layout = io::read_npy_layout(file);
  std::string_view const all = file.first(layout.offset + layout.bytes() + 1);
  layout.check_size(all.size());
  auto const& [element, shape, is_fortran] = layout.header;
  std::string data(layout.bytes(), '\0');
  View const dense(data.data(), element.dtype, shape);
  copy(dense, layout.view_at(all.data() + layout.offset));
  if (element.swapped) {
    std::string const foreign = data;
    io::swap_bytes(reinterpret_cast<std::byte*>(data.data()),
                   ConstView(foreign.data(), element.dtype, shape));
  }
  return {std::move(name), element.dtype, shape, static_cast<std::int64_t>(layout.bytes()),
          filled_with(std::move(data))};
}

Array array_named(std::string_view word, std::string name, Word seed) {
  if (word.ends_with(".npy")) return array_in_file(std::string(word), std::move(name));
  bool const is_zeros = word.starts_with("zeros:");
  bool const is_empty = word.starts_with("empty:");
  std::string_view const rest = word.substr(is_zeros || is_empty ? 6 : 0);
  std::size_t const open = rest.find('[');
  DType const dtype = dtype_named(rest.substr(0, open));
  Dims shape;
  auto bytes = static_cast<std::int64_t>(dtype.size());
  for (std::string_view const part : comma_separated(rest.substr(open + 1, rest.size() - open - 2))) {
    std::int64_t const extent = number_in<std::int64_t>(part).value_or(-1);
    if (extent < 0) refuse("'{}' in {} is not an extent", part, word);
    if (extent != 0 && bytes > Memory::most_object_bytes / extent) refuse("{} has over 2^40 bytes", word);
    shape.push_back(extent);
    bytes *= extent;
  }
  return {std::move(name), dtype, shape, bytes,
          is_empty   ? Fill()
          : is_zeros ? filled_with({})
                     : noise(dtype, seed)};
}

class Binder {
 public:
  explicit Binder(Arguments& made) : made_(made) {}

  void add_parameter(std::string_view word, ptx::Variable const& declared, std::string_view type) {
    Parameter& parameter = made_.parameters.emplace_back();
    std::optional<DType> const known = dtype_of_type(type);
    bool const is_pointer = type.find('*') != type.npos && !declared.is_array;
    if (word == "{}") {
      parameter.bytes.resize(declared.bytes);
    } else if (word.starts_with('{') && word.ends_with('}')) {
      for (int field = 0; std::string_view const item : comma_separated(word.substr(1, word.size() - 2)))
        add_field(parameter, item, std::nullopt, fmt::format("field {} of {}", field++, own_name()));
      parameter.bytes.resize(math::round_up<std::size_t>(parameter.bytes.size(), declared.alignment));
    } else if (names_array(word)) {
      if (!is_pointer && (known || declared.bytes != 8))
        refuse("it is not a pointer, so it cannot be an array");
      add_field(parameter, word, std::nullopt, own_name());
      DType const given = made_.arrays.back().dtype;
      bool const is_alike =
          known && known->size() == given.size() && is_integral(*known) && is_integral(given);
      if (known && *known != given && !is_alike && given.kind() != DType::Kind::complex)
        refuse("it points to {}, but the array is {}", to_string(*known), to_string(given));
    } else if (is_pointer) {
      if (word != "0")
        refuse("it needs an array, such as {}[1024] or a .npy file, or 0 for null",
               to_string(known.value_or(float32)));
      parameter.bytes.resize(declared.bytes);
    } else if (!known && declared.is_array && word.find(':') == word.npos) {
      refuse("it is a struct, so give its fields in braces, such as '{{64,64,float32[64,64]}}'");
    } else {
      add_field(parameter, word, known ? known : dtype_in_ptx(declared, word), {});
    }
    if (std::ssize(parameter.bytes) != declared.bytes)
      refuse("it has {} bytes, but '{}' makes {}", declared.bytes, word, parameter.bytes.size());
  }

  void add_variable(std::string_view word, ptx::Variable const& declared) {
    std::string const name = source_name(declared.name);
    if (names_array(word)) {
      made_.arrays.push_back(array_named(word, name, made_.arrays.size()));
    } else {
      std::string const bytes =
          bytes_of_scalar(word, declared.is_array ? std::nullopt : dtype_in_ptx(declared, word));
      made_.arrays.push_back({name, uint8, {std::ssize(bytes)}, std::ssize(bytes), filled_with(bytes)});
    }
    Array const& array = made_.arrays.back();
    if (array.bytes > declared.bytes || (!declared.is_array && array.bytes != declared.bytes))
      refuse("it has {} bytes, but '{}' makes {}", declared.bytes, word, array.bytes);
    made_.variables[declared.name] = made_.arrays.size() - 1;
  }

 private:
  /// Newer PTX gives only a size, and then a number's spelling must tell.
  static std::optional<DType> dtype_in_ptx(ptx::Variable const& declared, std::string_view word) {
    bool const is_float =
        declared.type.starts_with('f') || (declared.type.starts_with('b') && !integer_in(word));
    if (declared.bytes > 8 || (is_float && declared.bytes == 1)) return std::nullopt;
    return DType(is_float ? DType::Kind::real : DType::Kind::unsigned_integer, declared.bytes);
  }

  [[nodiscard]] std::string own_name() const {
    return fmt::format("argument {}", made_.parameters.size() - 1);
  }

  void add_field(Parameter& parameter, std::string_view word, std::optional<DType> dtype, std::string name) {
    std::string const bytes = names_array(word) ? std::string(8, '\0') : bytes_of_scalar(word, dtype);
    parameter.bytes.resize(math::round_up(parameter.bytes.size(), bytes.size()));
    if (names_array(word)) {
      parameter.pointers.emplace_back(parameter.bytes.size(), made_.arrays.size());
      made_.arrays.push_back(array_named(word, std::move(name), made_.arrays.size()));
    }
    parameter.bytes += bytes;
  }

  Arguments& made_;
};

template <class Work>
void about(std::string const& subject, Work const& work) {
  try {
    work();
  } catch (Error const& error) {
    fail(error.code(), "{}: {}", subject, error.what());
  }
}

}  // namespace

std::optional<Format> float_format_of(DType dtype) {
  int const bits = 8 * static_cast<int>(dtype.size());
  if (dtype.kind() == DType::Kind::real) return Format{Format::Kind::ieee, bits};
  if (dtype.kind() == DType::Kind::complex) return Format{Format::Kind::ieee, bits / 2};
  if (dtype == bfloat16) return Format{Format::Kind::bfloat, bits};
  if (dtype == float8_e4m3fn) return Format{Format::Kind::e4m3, bits};
  return dtype == float8_e5m2 ? std::optional(Format{Format::Kind::e5m2, bits}) : std::nullopt;
}

Fill filled_with(std::string bytes) {
  return
      [held = std::make_shared<std::string>(std::move(bytes))](std::int64_t offset, std::span<std::byte> to) {
        if (offset < std::ssize(*held)) held->copy(reinterpret_cast<char*>(to.data()), to.size(), offset);
      };
}

std::string source_name(std::string_view mangled) {
  std::string const name = demangled(mangled);
  return name.substr(name.rfind(':') + 1);
}

std::string bound(Parameter const& parameter, std::span<Word const> addresses) {
  std::string bytes = parameter.bytes;
  for (auto const& [offset, array] : parameter.pointers) {
    Word address = 0;
    std::memcpy(&address, &bytes[offset], sizeof address);
    address += addresses[array];
    std::memcpy(&bytes[offset], &address, sizeof address);
  }
  return bytes;
}

Arguments parse_arguments(Compiled const& compiled, std::span<std::string const> words,
                          std::span<std::string const> settings) {
  std::vector<ptx::Variable> const& declared = compiled.entry->parameters;
  std::vector<std::string> types = compiled.parameter_types;
  if (words.size() != declared.size()) {
    refuse("{}({}) takes {} argument{}, not {}", compiled.name, fmt::join(types, ", "), declared.size(),
           declared.size() == 1 ? "" : "s", words.size());
  }
  types.resize(declared.size());
  Arguments made;
  Binder binder(made);
  for (std::size_t at = 0; at < words.size(); ++at) {
    about(fmt::format("argument {}{}", at, types[at].empty() ? "" : " (" + types[at] + ")"),
          [&] { binder.add_parameter(words[at], declared[at], types[at]); });
  }
  for (std::string_view const setting : settings) {
    std::string_view const name = setting.substr(0, setting.find('='));
    auto const variable = std::ranges::find_if(compiled.module.variables, [&](ptx::Variable const& one) {
      return one.space != Space::shared && source_name(one.name) == name;
    });
    if (variable == compiled.module.variables.end() || name == setting)
      refuse("--set takes NAME=ARG for a __constant__ or __device__ variable of the file, not '{}'", setting);
    about(std::string(name), [&] { binder.add_variable(setting.substr(name.size() + 1), *variable); });
  }
  return made;
}

}  // namespace transom::check
