// One array of a file that holds several by name: NumPy's .npz, or safetensors. Failures throw `Malformed`.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/npy/npy.hpp"
#include "os/input_file.hpp"

namespace transom::io {

struct Member {
  std::string name;
  std::int64_t bytes = 0;
  /// Where its bytes lie, unless they are compressed, and come from `source`.
  std::optional<os::StoredInput> stored = std::nullopt;
  os::Source source = {};
  /// With none, the bytes are those of a .npy file.
  std::optional<NpyHeader> header = std::nullopt;
  /// Whether the file holds anything else.
  bool has_others = false;
};

/// Picks one of the names in a file, or throws.
using Choose = std::function<std::size_t(std::vector<std::string> const& names)>;

Member open_npz(os::StoredInput const& file, Choose const& choose);
/// An archive of that one .npy file, uncompressed. Returns its size.
std::int64_t write_npz(os::RandomFile const& out, std::string const& name, os::StoredInput const& npy);

Member open_safetensors(os::StoredInput const& file, Choose const& choose);
/// All that precedes the elements in a file of one array. Nothing if the format has no such dtype.
std::optional<std::string> format_safetensors_header(std::string const& name, NpyDType const& element,
                                                     Dims const& shape);

}  // namespace transom::io
