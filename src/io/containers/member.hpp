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
/// An archive of these .npy files, uncompressed. Returns its size.
std::int64_t write_npz(os::RandomFile const& out,
                       std::vector<std::pair<std::string, os::StoredInput>> const& files);

Member open_safetensors(os::StoredInput const& file, Choose const& choose);
/// An array that is to be written.
struct PlacedMember {
  std::string name;
  NpyDType element;
  Dims shape;
  std::int64_t offset = 0;  ///< Of its elements, among those of all.

  [[nodiscard]] std::int64_t bytes() const {
    return static_cast<std::int64_t>(bytes_of(shape, element.dtype.size()));
  }
};

[[nodiscard]] bool safetensors_has(NpyDType const& element);

/// All that precedes the elements.
std::string format_safetensors_header(std::vector<PlacedMember> const& members);

}  // namespace transom::io
