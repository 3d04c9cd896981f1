// An input's format comes from its first bytes, since a pipe has no name and a name can be wrong. An output's
// comes from its extension.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace transom::io {

/// No first bytes tell of `raw`: the user does.
enum class Format { npy, raw, text, matrix_market, npz, safetensors };

/// For messages, such as "a .npy file".
std::string_view name_of(Format format);

/// How much of an input `detect_format` wants to see.
inline constexpr std::size_t format_prefix_bytes = 512;

/// Throws `io_failure` for anything else, naming it if it is a format that people often mistake for these.
Format detect_format(std::string_view prefix);

/// `unsupported` is a well-known format that Transom does not write, such as .h5.
enum class Extension { npy, raw, csv, tsv, mtx, npz, safetensors, unsupported, other };

/// Such as ".csv", in lower case.
std::string suffix_of(std::string_view path);
/// The same, or the one before it if that is gzip's or bgzip's.
std::string plain_suffix_of(std::string_view path);
bool names_gzip(std::string_view path);

/// By the plain suffix.
Extension extension_of(std::string_view path);

}  // namespace transom::io
