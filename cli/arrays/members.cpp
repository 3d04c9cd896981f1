#include "arrays/members.hpp"

#include <algorithm>
#include <filesystem>

#include "io/malformed.hpp"
#include "os/counted.hpp"
#include "os/fail.hpp"

namespace transom::cli {

std::pair<std::string, std::optional<std::string>> split_member(std::string const& argument) {
  std::error_code absent;
  if (std::filesystem::exists(argument, absent)) return {argument, std::nullopt};
  for (std::size_t colon = 0; (colon = argument.find(':', colon + 1)) != argument.npos;) {
    std::string const path = argument.substr(0, colon);
    if (path == "-" || path == "/dev/stdin" || is_container(io::extension_of(path)))
      return {path, argument.substr(colon + 1)};
  }
  return {argument, std::nullopt};
}

io::Choose by_name(std::optional<std::string> const& name, std::string const& path) {
  return [=](std::vector<std::string> const& names) -> std::size_t {
    if (names.empty()) io::malformed("it holds no array");
    if (!name && names.size() == 1) return 0;
    auto const matches = name ? std::ranges::count(names, *name) : 0;
    if (matches == 1) return std::ranges::find(names, *name) - names.begin();
    if (matches > 1) io::malformed("it holds {} named '{}'", counted(matches, "array"), io::excerpt(*name));
    constexpr std::size_t most_listed = 32;
    std::string list;
    for (std::size_t index = 0; index < std::min(names.size(), most_listed); ++index)
      list += (index == 0 ? "" : ", ") + io::excerpt(names[index], 200);
    io::malformed("it holds {}: {}{}; name one{}, as in {}:{}", counted(std::ssize(names), "array"), list,
                  names.size() > most_listed ? ", ..." : "",
                  name ? fmt::format(" of those, and not '{}'", io::excerpt(*name, 200)) : "", path,
                  io::excerpt(names[0], 200));
  };
}

io::Member open_member(os::StoredInput const& file, io::Format format, io::Choose const& choose) {
  return format == io::Format::npz ? io::open_npz(file, choose) : io::open_safetensors(file, choose);
}

void refuse_other_members(std::string const& path, std::vector<std::string> const& written) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return;
  os::InputFile file(path);
  std::vector<std::string> held;
  try {
    io::Format const format = io::detect_format(file.first(io::format_prefix_bytes));
    if (!is_container(format)) return;
    open_member(*file.stored(), format, [&](std::vector<std::string> const& names) -> std::size_t {
      held = names;
      io::malformed("only its names are wanted");
    });
  } catch (io::Malformed const&) {
    if (held.empty()) return;  // No array could be had from it anyway.
  }
  for (std::string const& name : written.empty() ? std::vector{held[0]} : written) std::erase(held, name);
  if (held.empty()) return;
  fail(ErrorCode::io_failure,
       "{} holds other arrays, such as '{}', which replacing it would lose; remove it, or use another -o",
       path, io::excerpt(held[0]));
}

}  // namespace transom::cli
