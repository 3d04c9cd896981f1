#include "gpu/runtime/library_search.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <sstream>

#include "os/shared_library.hpp"

namespace transom::gpu {

namespace fs = std::filesystem;

namespace {

/// Never destroyed, since a thread may search while the process exits.
Paths& own_python_path() {
  static auto* const folders = new Paths;
  return *folders;
}

}  // namespace

Paths folders_in(char const* variable) {
  Paths folders;
  std::istringstream list(environment(variable));
  for (std::string folder; std::getline(list, folder, ':');) folders.emplace_back(folder);
  return folders;
}

std::string environment(char const* name) {
  char const* const value = ::secure_getenv(name);
  return value != nullptr ? value : "";
}

bool is_file(fs::path const& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

Paths children_named(fs::path const& folder, std::string_view prefix) {
  Paths children;
  std::error_code error;
  for (fs::directory_iterator child(folder, error), end; child != end; child.increment(error)) {
    if (child->path().filename().native().starts_with(prefix)) children.push_back(child->path());
  }
  std::ranges::sort(children, std::greater());
  return children;
}

Paths files_under(Paths const& roots, std::initializer_list<char const*> folders, std::string const& name) {
  Paths files;
  for (fs::path const& root : roots) {
    for (char const* const folder : folders) {
      if (root.is_absolute() && is_file(root / folder / name)) files.push_back(root / folder / name);
    }
  }
  return files;
}

Paths already_loaded(std::string const& name) {
  Paths files = os::loaded_libraries();
  std::erase_if(files, [&](fs::path const& file) { return !file.filename().native().starts_with(name); });
  return files;
}

void set_python_path(Paths folders) { own_python_path() = std::move(folders); }

Paths python_packages() {
  Paths prefixes{environment("VIRTUAL_ENV"), environment("CONDA_PREFIX"), environment("HOME") + "/.local"};
  for (fs::path const& folder : folders_in("PATH")) {
    if (is_file(folder / "python3")) prefixes.push_back(folder / "..");
  }
  prefixes.emplace_back("/usr/local");

  Paths packages = own_python_path();
  std::ranges::copy(folders_in("PYTHONPATH"), std::back_inserter(packages));
  for (fs::path const& prefix : prefixes) {
    for (fs::path const& python : children_named(prefix / "lib", "python3")) {
      packages.insert(packages.end(), {python / "site-packages", python / "dist-packages"});
    }
  }
  return packages;
}

}  // namespace transom::gpu
