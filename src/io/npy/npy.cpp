#include "io/npy/npy.hpp"
#include <algorithm>
#include <optional>
#include "io/malformed.hpp"
#include "os/counted.hpp"
#include "transom/copy.hpp"

namespace transom::io {
namespace {

constexpr std::size_t max_dict_bytes = std::size_t{1} << 20;
constexpr std::size_t version_offset = npy_magic.size();
constexpr std::size_t length_offset = version_offset + 2;

constexpr std::size_t dict_offset(int version) { return length_offset + (version == 1 ? 2 : 4); }

unsigned byte_at(std::string_view text, std::size_t at) { return static_cast<unsigned char>(text[at]); }

int version_of(std::string_view file) {
  if (file.size() < npy_preamble_bytes) {
    malformed("the file is truncated: it ends inside its .npy header, after {} bytes", file.size());
  }
  if (!file.starts_with(npy_magic)) malformed("it lacks the .npy magic string");
  unsigned const major = byte_at(file, version_offset);
  unsigned const minor = byte_at(file, version_offset + 1);
  if (major < 1 || major > 3 || minor != 0) {
    malformed("its .npy version is {}.{}, but only 1.0, 2.0 and 3.0 are known", major, minor);
  }
  return static_cast<int>(major);
}

std::string latin1_to_utf8(std::string_view latin1) {
  std::string utf8;
  for (unsigned char const code : latin1) {
    if (code >= 0x80) utf8 += static_cast<char>(0xc0 | (code >> 6));
    utf8 += static_cast<char>(code >= 0x80 ? 0x80 | (code & 0x3f) : code);
  }
  return utf8;
}

/// Nothing if a character lies beyond U+00FF.
std::optional<std::string> utf8_to_latin1(std::string_view utf8) {
  std::string latin1;
  for (std::size_t at = 0; at < utf8.size(); ++at) {
    unsigned code = byte_at(utf8, at);
    if (code >= 0x80) {
      if ((code != 0xc2 && code != 0xc3) || ++at == utf8.size()) return std::nullopt;
      code = ((code & 0x03) << 6) | (byte_at(utf8, at) & 0x3f);
    }
    latin1 += static_cast<char>(code);
  }
  return latin1;
}

Literal const& entry(Literal const& dict, std::string_view key) {
  for (std::size_t index = 0; index < dict.items.size(); index += 2) {
    if (unquoted(dict.items[index]) == key) return dict.items[index + 1];
  }
  malformed("the header has no '{}'", key);
}

NpyHeader from_dict(Literal const& dict) {
  if (dict.kind != Literal::Kind::dict) malformed("the header {} is not a dict", excerpt(dict.source));
  Literal const& descr = entry(dict, "descr");
  Literal const& order = entry(dict, "fortran_order");
  Literal const& shape = entry(dict, "shape");
  if (dict.items.size() != 6) malformed("the header has keys besides 'descr', 'fortran_order' and 'shape'");
  if (order.source != "True" && order.source != "False") {
    malformed("the header's fortran_order is {}, not True or False", excerpt(order.source));
  }
  return {
      .element = parse_descr(descr), .shape = parse_shape(shape), .fortran_order = order.source == "True"};
}

/// Spaces and a newline bring the elements to a multiple of 64 bytes, so that a mapping of them is aligned.
std::size_t padded_length(std::string_view dict, int version) {
  constexpr std::size_t alignment = 64;
  std::size_t const unpadded = dict.size() + 1;
  return unpadded + alignment - (dict_offset(version) + unpadded) % alignment;
}

std::string with_preamble(std::string_view dict, int version) {
  std::size_t const length = padded_length(dict, version);
  std::string header(npy_magic);
  header += {static_cast<char>(version), '\0'};
  for (int shift = 0; header.size() < dict_offset(version); shift += 8) {
    header += static_cast<char>(length >> shift);
  }
  header += dict;
  header.append(length - dict.size() - 1, ' ');
  return header + '\n';
}

}  // namespace

std::size_t npy_data_offset(std::string_view file) {
  std::size_t const start = dict_offset(version_of(file));
  std::size_t length = 0;
  for (std::size_t at = start; at-- > length_offset;) length = (length << 8) | byte_at(file, at);
  if (length > max_dict_bytes) malformed("its header claims {} bytes, but the limit is 1 MiB", length);
  return start + length;
}

NpyHeader parse_npy_header(std::string_view file) {
  int const version = version_of(file);
  std::size_t const end = npy_data_offset(file);
  if (file.size() < end) {
    malformed("the file is truncated: it ends after {} of its header's {} bytes", file.size(), end);
  }
  std::string_view const dict = file.substr(dict_offset(version), end - dict_offset(version));
  std::string const utf8 = version == 3 ? std::string(dict) : latin1_to_utf8(dict);
  return from_dict(parse_literal(utf8));
}

std::string format_npy_header(NpyDType const& element, Dims const& shape) {
  std::string dict =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", element.descr, to_string(shape));
  // NumPy leaves room for the first extent to grow to 21 digits, and tools that append in place rely on it.
  constexpr std::size_t most_digits = 21;
  if (!shape.empty()) dict.append(most_digits - std::to_string(shape[0]).size(), ' ');

  auto const latin1 = utf8_to_latin1(dict);
  if (!latin1) return with_preamble(dict, 3);
  return with_preamble(*latin1, padded_length(*latin1, 1) <= 0xffff ? 1 : 2);
}

ConstView ArrayLayout::view_at(void const* elements) const {
  Dims shape = header.shape;
  if (header.fortran_order) std::ranges::reverse(shape);
  ConstView const stored(elements, header.element.dtype, shape);
  return header.fortran_order ? stored.transposed() : stored;
}

void ArrayLayout::check_size(std::size_t file_bytes, bool has_more) const {
  std::size_t const held = file_bytes - offset;
  if (held == bytes()) return;
  std::string_view const over = has_more ? "over " : "";
  if (offset == 0) {
    malformed("it holds {}{}, but shape {} of {} takes {}", over, counted(held, "byte"),
              to_string(header.shape), to_string(header.element.dtype), bytes());
  }
  if (held < bytes()) {
    malformed("the file is truncated: shape {} of {} needs {} bytes of data, but it holds {}",
              to_string(header.shape), excerpt(header.element.descr), bytes(), held);
  }
  malformed(
      "it holds {}{} more than its header describes, such as a second array; head -c {} gives the first",
      over, counted(held - bytes(), "byte"), offset + bytes());
}

ArrayLayout read_npy_layout(os::InputFile& file) {
  std::size_t const offset = npy_data_offset(file.first(npy_preamble_bytes));
  return {parse_npy_header(file.first(std::max(offset, npy_preamble_bytes))), offset};
}

std::int64_t swapped_bytes_of(DType dtype) {
  return static_cast<std::int64_t>(dtype.kind() == DType::Kind::complex ? dtype.size() / 2 : dtype.size());
}

void swap_bytes(std::byte* to, ConstView const& array) {
  // It is a copy of bytes in which the last axis runs backwards.
  auto const size = static_cast<std::int64_t>(array.dtype().size());
  std::int64_t const part = swapped_bytes_of(array.dtype());
  Dims const shape{array.size() * (size / part), part};
  auto const* const from = static_cast<std::byte const*>(array.data());
  if (array.size() > 0) copy(View(to, uint8, shape), ConstView(from + part - 1, uint8, shape, {part, -1}));
}

}  // namespace transom::io
