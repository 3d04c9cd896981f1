#include "os/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <fstream>
#include <utility>

#include "os/fail.hpp"
#include "os/float_mode.hpp"

namespace transom::os {
namespace {

namespace fs = std::filesystem;

struct SearchFolders {
  std::vector<fs::path> chosen;  ///< From the program's run path and $LD_LIBRARY_PATH.
  std::vector<fs::path> system;
};

SearchFolders search_folders() {
  SearchFolders folders;
  void* const program = ::dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  if (program == nullptr || ::dlinfo(program, RTLD_DI_SERINFOSIZE, &size) != 0) return folders;
  // The answer is a header, then the entries and their text. The header must arrive holding the sizes.
  std::vector<Dl_serinfo> answer(size.dls_size / sizeof size + 1, size);
  if (::dlinfo(program, RTLD_DI_SERINFO, answer.data()) != 0) return folders;
  Dl_serpath const* const entries = answer.front().dls_serpath;
  for (unsigned entry = 0; entry < size.dls_cnt; ++entry) {
    std::string const name = entries[entry].dls_name;
    bool const is_system = name.starts_with("/lib") || name.starts_with("/usr/lib");
    (is_system ? folders.system : folders.chosen).emplace_back(name);
  }
  return folders;
}

/// Every format of ldconfig's cache keeps its paths as plain null-terminated strings.
std::vector<fs::path> ldconfig_entries(std::string const& name) {
  std::vector<fs::path> files;
  std::string const ending = "/" + name;
  std::ifstream cache("/etc/ld.so.cache", std::ios::binary);
  for (std::string text; std::getline(cache, text, '\0');) {
    if (text.starts_with('/') && text.ends_with(ending)) files.emplace_back(text);
  }
  return files;
}

void* open_library(std::string const& name) {
  IeeeMode const
      ieee;  // A library may set another as it loads, and threads that it starts would inherit ours.
  return ::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
}

}  // namespace

SharedLibrary::SharedLibrary(std::string name) : name_(std::move(name)), handle_(open_library(name_)) {
  if (handle_ != nullptr) return;
  char const* const why = ::dlerror();  // NOLINT(concurrency-mt-unsafe): it is kept per thread.
  fail(ErrorCode::device_unavailable, "{}", why != nullptr ? why : name_.c_str());
}

void* SharedLibrary::address_of(char const* symbol) const {
  void* const address = ::dlsym(handle_, symbol);
  if (address == nullptr) fail(ErrorCode::device_unavailable, "{} has no function {}", name_, symbol);
  return address;
}

std::vector<fs::path> loaded_libraries() {
  std::vector<fs::path> files;
  auto const add = [](dl_phdr_info* library, std::size_t, void* list) {
    static_cast<std::vector<fs::path>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  ::dl_iterate_phdr(add, &files);
  return files;
}

std::vector<fs::path> loader_candidates(std::string const& name) {
  auto [files, system] = search_folders();
  for (fs::path& folder : files) folder /= name;
  for (fs::path& file : ldconfig_entries(name)) files.push_back(std::move(file));
  for (fs::path const& folder : system) files.push_back(folder / name);
  std::erase_if(files, [](fs::path const& file) {
    std::error_code absent;
    return !fs::is_regular_file(file, absent);
  });
  return files;
}

}  // namespace transom::os
