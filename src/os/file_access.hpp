// What a new file must take over from an old one to stand in for it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace transom::os {

/// Gives the file that is open as `descriptor` the owner, group, mode, ACL, extended attributes and flags of
/// the one at `old`. Returns the reason if it cannot, or if a rename could not put it in that one's place.
std::optional<std::string> take_over(int descriptor, std::filesystem::path const& old);

}  // namespace transom::os
