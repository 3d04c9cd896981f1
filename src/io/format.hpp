// An input's format comes from its first bytes, since a pipe has no name and a name can be wrong. An output's
// comes from its extension.
#pragma once

#include <cstddef>
#include <string_view>

namespace transom::io {

enum class Format { npy, text, matrix_market };

/// How much of an input `detect_format` wants to see.
inline constexpr std::size_t format_prefix_bytes = 512;

/// Throws `io_failure` for anything else, naming it if it is a format that people often mistake for these.
Format detect_format(std::string_view prefix);

/// `unsupported` is a well-known format that Transom does not write, such as .npz.
enum class Extension { npy, csv, tsv, mtx, unsupported, other };

Extension extension_of(std::string_view path);

}  // namespace transom::io
