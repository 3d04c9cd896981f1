#include "os/file_access.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/fs.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace transom::os {

constexpr unsigned mount_root = 0x2000;  ///< `STATX_ATTR_MOUNT_ROOT`, which headers before Linux 5.8 lack.
namespace {

/// What a call such as `getxattr` puts in a buffer.
template <class Call>
std::optional<std::string> answer_of(Call const& call) {
  std::string buffer(XATTR_SIZE_MAX, '\0');
  ssize_t const size = call(buffer.data(), buffer.size());
  return size < 0 ? std::nullopt : std::optional(buffer.substr(0, size));
}

/// Returns the name of one that it could not copy. The ACL is one of them.
std::optional<std::string> copy_attributes(int descriptor, char const* old) {
  ::fremovexattr(descriptor, "system.posix_acl_access");  // It may have come from the folder's default.
  std::string const names =
      answer_of([&](char* to, std::size_t size) { return ::listxattr(old, to, size); }).value_or("");
  for (std::size_t at = 0; at < names.size(); at = names.find('\0', at) + 1) {
    char const* const name = &names[at];
    // These vouch for the old contents, and any write would void them.
    constexpr std::string_view voided[] = {"security.capability", "security.ima", "security.evm"};
    if (std::ranges::count(voided, name) != 0) continue;
    auto const value = answer_of([&](char* to, std::size_t size) { return ::getxattr(old, name, to, size); });
    if (!value) return name;
    if (value ==
        answer_of([&](char* to, std::size_t size) { return ::fgetxattr(descriptor, name, to, size); }))
      continue;
    if (::fsetxattr(descriptor, name, value->data(), value->size(), 0) != 0) return name;
  }
  return std::nullopt;
}

/// Those of `chattr` that a file's owner may set. They are hints, which not every file system has.
void copy_flags(int descriptor, char const* old) {
  constexpr int hints = FS_NODUMP_FL | FS_NOATIME_FL | FS_SYNC_FL | FS_NOCOW_FL | FS_COMPR_FL;
  int const source = ::open(old, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (source < 0) return;
  int wanted = 0;
  int flags = 0;
  if (::ioctl(source, FS_IOC_GETFLAGS, &wanted) == 0 && ::ioctl(descriptor, FS_IOC_GETFLAGS, &flags) == 0) {
    flags = (flags & ~hints) | (wanted & hints);
    ::ioctl(descriptor, FS_IOC_SETFLAGS, &flags);
  }
  ::close(source);
}

}  // namespace

std::optional<std::string> take_over(int descriptor, std::filesystem::path const& old) {
  struct statx theirs{};
  struct stat mine{};
  if (::statx(AT_FDCWD, old.c_str(), 0, STATX_BASIC_STATS, &theirs) != 0 || ::fstat(descriptor, &mine) != 0)
    return std::generic_category().message(errno);
  if (theirs.stx_nlink > 1) return "it has other hard links, which would keep the old contents";
  if ((theirs.stx_attributes & mount_root) != 0) return "it is a mount point";
  if ((theirs.stx_attributes & STATX_ATTR_APPEND) != 0) return "it is append-only";
  bool const has_same_owners = mine.st_uid == theirs.stx_uid && mine.st_gid == theirs.stx_gid;
  if (!has_same_owners && ::fchown(descriptor, theirs.stx_uid, theirs.stx_gid) != 0)
    return "its owner and group could not be kept";
  if (auto const lost = copy_attributes(descriptor, old.c_str()))
    return fmt::format("its attribute {} could not be kept", *lost);
  copy_flags(descriptor, old.c_str());
  ::fchmod(descriptor, theirs.stx_mode & ACCESSPERMS);  // Some file systems have no modes.
  return std::nullopt;
}

}  // namespace transom::os
