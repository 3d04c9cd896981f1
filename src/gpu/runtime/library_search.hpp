// The places where a vendor's libraries lie. A search only looks at file names, so that a process whose
// kernels are all cached never loads the compiler.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace transom::gpu {

using Paths = std::vector<std::filesystem::path>;

/// Empty if it is not set, or the program is setuid.
std::string environment(char const* name);

/// Of a variable such as `$PATH`.
Paths folders_in(char const* variable);

bool is_file(std::filesystem::path const& path);

/// Last name first, which tends to be the newest version.
Paths children_named(std::filesystem::path const& folder, std::string_view prefix);

/// Relative folders are skipped: what is loaded must not depend on where a program is run.
Paths files_under(Paths const& roots, std::initializer_list<char const*> folders, std::string const& name);

/// Those whose names start so.
Paths already_loaded(std::string const& name);

/// Where pip installs, for each Python that is in sight.
Paths python_packages();

/// Puts the `sys.path` of the Python that has loaded us first among those. It is called before any search.
void set_python_path(Paths folders);

}  // namespace transom::gpu
