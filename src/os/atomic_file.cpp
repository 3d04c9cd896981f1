#include "os/atomic_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include "os/fail.hpp"
#include "os/file_access.hpp"

namespace transom::os {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(fs::path const& path) { return path.has_parent_path() ? path.parent_path() : "."; }

bool is_in_proc(fs::path const& path) {
  struct statfs system{};
  return ::statfs(folder_of(path).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/// Where a chain of links ends, even if nothing is there yet. Empty if it passes through /proc, as
/// /dev/stdout does: such a link stands for an open file, which a rename would cut off from its owner.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;  // The kernel's own limit.
  for (int links = 0; links < most_links; ++links) {
    std::error_code not_a_link;
    fs::path const next = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    if (is_in_proc(path)) return {};
    path = folder_of(path) / next;
  }
  return path;
}

fs::path random_name_beside(fs::path const& target) {
  std::random_device random;
  return folder_of(target) / fmt::format(".transom-{:08x}{:08x}.tmp", random(), random());
}

std::string link_to(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

}  // namespace

AtomicFile::AtomicFile(fs::path path, unsigned mode, Naming naming) : path_(std::move(path)) {
  if (path_.empty()) fail_with(ENOENT);
  struct stat old{};
  bool const exists = ::stat(path_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail_with(errno);
  if (!exists || S_ISREG(old.st_mode)) target_ = follow_links(path_);

  if (!is_atomic()) {
    // A regular file here is one that the shell opened, perhaps with >>.
    int const append = S_ISREG(old.st_mode) ? O_APPEND : 0;
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY | append);
    if (descriptor_ < 0) fail_with(errno);
    return;
  }

  // A rename asks only the folder's permission, and would replace a file that its owner has protected.
  if (exists && ::faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0) fail_with(errno);
  open_beside_target(exists ? S_IRUSR | S_IWUSR : mode, naming);
  if (auto const obstacle = exists ? take_over(descriptor_, target_) : std::nullopt) {
    discard();
    fail(ErrorCode::io_failure, "cannot replace {}: {}; write to another name, and copy that over it with cp",
         path_.string(), *obstacle);
  }
}

void AtomicFile::discard() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

fs::path AtomicFile::folder() const { return folder_of(target_); }

void AtomicFile::open_beside_target(unsigned mode, Naming naming) {
  if (naming == Naming::at_the_end)
    descriptor_ = ::open(folder_of(target_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  if (descriptor_ >= 0) {
    if (::access(link_to(descriptor_).c_str(), F_OK) == 0) return;
    ::close(descriptor_);  // With no /proc, it could never be given a name.
  }
  fs::path name = random_name_beside(target_);
  descriptor_ = ::open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
  if (descriptor_ < 0) fail_with(errno);
  temporary_ = std::move(name);
}

void AtomicFile::write(std::span<std::byte const> bytes) {
  while (!bytes.empty()) {
    ssize_t const written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) fail_with(written < 0 ? errno : ENOSPC);
    bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
}

/// A link cannot replace a file, so a nameless one takes a temporary name just before the rename.
void AtomicFile::name_temporary() {
  fs::path name = random_name_beside(target_);
  if (::linkat(AT_FDCWD, link_to(descriptor_).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail_with(errno);
  }
  temporary_ = std::move(name);
}

void AtomicFile::commit(Commit how) {
  if (is_atomic()) {
    if (how == Commit::durable && ::fsync(descriptor_) != 0 && errno != EINVAL) fail_with(errno);
    if (temporary_.empty()) name_temporary();
  }
  // A network file system may report a full disk only here.
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail_with(errno);
  if (!is_atomic()) return;
  if (::rename(temporary_.c_str(), target_.c_str()) != 0) fail_with(errno);
  temporary_.clear();
}

void AtomicFile::fail_with(int error) const {
  fail(ErrorCode::io_failure, "cannot write {}: {}", path_.string(), std::generic_category().message(error));
}

}  // namespace transom::os
