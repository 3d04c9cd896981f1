#include "gpu/runtime/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string_view>
#include <vector>

#include "os/atomic_file.hpp"
#include "os/fail.hpp"

namespace transom::gpu {
namespace {

namespace fs = std::filesystem;

// An entry is its heading, the value, and the hash of both.
constexpr std::size_t hash_digits = 16;

std::string heading(std::string const& key) {
  return fmt::format("transom kernel 1\n{}\n{}\n", key.size(), key);
}

/// FNV-1a. It has only accidents to catch: the folder is private, and keys are compared in full.
std::string hash(std::string_view bytes) {
  std::uint64_t state = 0xcbf29ce484222325;
  for (char const byte : bytes) state = (state ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return fmt::format("{:016x}", state);
}

bool is_private(struct stat const& status) {
  return status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

bool is_private_folder(fs::path const& folder) {
  struct stat status{};
  return ::stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && is_private(status);
}

void create_private_folders(fs::path const& folder) {
  fs::path parent;
  for (fs::path const& name : folder) ::mkdir((parent /= name).c_str(), S_IRWXU);
}

/// Entries, and temporary files that a crash left. Nothing else in the folder is ever removed.
bool is_ours(fs::path const& file) { return file.filename().native().find(".transom-") != std::string::npos; }

fs::path folder_in(char const* variable) {
  char const* const value = ::secure_getenv(variable);
  return value != nullptr ? value : "";
}

}  // namespace

fs::path default_cache_folder() {
  std::error_code error;
  if (fs::path const own = folder_in("TRANSOM_CACHE_DIR"); !own.empty()) {
    return fs::absolute(own / "kernels", error);
  }
  if (fs::path const xdg = folder_in("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "transom/kernels";
  if (fs::path const home = folder_in("HOME"); home.is_absolute()) return home / ".cache/transom/kernels";
  return {};
}

fs::path DiskCache::file_for(std::string const& key) const {
  return folder_ / (hash(key) + ".transom-kernel");
}

std::optional<std::string> DiskCache::find(std::string const& key) const {
  fs::path const file = file_for(key);
  struct stat status{};
  if (!is_private_folder(folder_) || ::lstat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      !is_private(status)) {
    return std::nullopt;
  }
  std::string const start = heading(key);
  auto const size = static_cast<std::size_t>(status.st_size);
  if (size < start.size() + hash_digits || size > capacity_) return std::nullopt;

  std::string entry(size, '\0');
  std::ifstream(file, std::ios::binary).read(entry.data(), status.st_size);
  std::string_view const hashed = std::string_view(entry).substr(0, size - hash_digits);
  if (!entry.starts_with(start) || !entry.ends_with(hash(hashed))) return std::nullopt;

  ::utimensat(AT_FDCWD, file.c_str(), nullptr, 0);  // Its time is that of its last use.
  return std::string(hashed.substr(start.size()));
}

bool DiskCache::store(std::string const& key, std::string const& value) const {
  std::string entry = heading(key) + value;
  entry += hash(entry);
  create_private_folders(folder_);
  if (!is_private_folder(folder_) || entry.size() > capacity_) return false;

  // Whatever has the name is no good, and writing over it would inherit its mode or follow it as a link.
  fs::path const name = file_for(key);
  std::error_code ignored;
  fs::remove(name, ignored);
  shrink_to(capacity_ - entry.size());
  try {
    os::AtomicFile file(name, S_IRUSR | S_IWUSR);
    file.write(entry);
    file.commit();
    return true;
  } catch (Error const&) {
    return false;
  }
}

void DiskCache::shrink_to(std::uintmax_t bytes) const {
  struct Entry {
    fs::path file;
    std::uintmax_t size;
    std::pair<std::int64_t, std::int64_t> last_use;
  };
  std::vector<Entry> entries;
  std::uintmax_t total = 0;
  std::error_code error;
  for (fs::directory_iterator item(folder_, error), end; item != end; item.increment(error)) {
    struct stat status{};
    if (!is_ours(item->path()) || ::lstat(item->path().c_str(), &status) != 0) continue;
    auto const size = static_cast<std::uintmax_t>(status.st_size);
    entries.push_back({item->path(), size, {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}});
    total += size;
  }
  if (total <= bytes) return;

  std::ranges::sort(entries, {}, &Entry::last_use);
  for (Entry const& entry : entries) {
    if (total <= bytes) break;
    fs::remove(entry.file, error);
    total -= entry.size;
  }
}

}  // namespace transom::gpu
