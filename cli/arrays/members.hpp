// How the command line names one array of an .npz or safetensors file: "model.safetensors:name".
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "io/containers/member.hpp"
#include "io/format.hpp"

namespace transom::cli {

inline bool is_container(io::Extension extension) {
  return extension == io::Extension::npz || extension == io::Extension::safetensors;
}
inline bool is_container(io::Format format) {
  return format == io::Format::npz || format == io::Format::safetensors;
}

/// The path, and the name after it if there is one. A file whose own name has a colon is taken whole.
std::pair<std::string, std::optional<std::string>> split_member(std::string const& argument);

/// With no name, a file must hold just one array. `path` is for messages.
io::Choose by_name(std::optional<std::string> const& name, std::string const& path);

io::Member open_member(os::StoredInput const& file, io::Format format, io::Choose const& choose);

/// Fails if the file holds an array that is not among those `written`: whoever names some expects the rest to
/// stay. With no names, it may hold any one.
void refuse_other_members(std::string const& path, std::vector<std::string> const& written);

}  // namespace transom::cli
