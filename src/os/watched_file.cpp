#include "os/watched_file.hpp"

#include <fcntl.h>

#include <utility>

#include "os/fail.hpp"
#include "os/random_file.hpp"

namespace transom::os {

WatchedFile::WatchedFile(int descriptor, std::string name)
    : descriptor_(owned_descriptor(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0))), name_(std::move(name)) {
  ::fstat(descriptor, &before_);
}

bool WatchedFile::is_at(std::string const& path) const {
  struct stat there{};
  return ::stat(path.c_str(), &there) == 0 && there.st_dev == before_.st_dev &&
         there.st_ino == before_.st_ino;
}

void WatchedFile::check() const {
  if (!S_ISREG(before_.st_mode)) return;
  auto const same = [](timespec a, timespec b) { return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec; };
  struct stat now{};
  // A writer can put the first time back, but not the second. Deleting the file also moves that, harmlessly.
  if (::fstat(*descriptor_, &now) == 0 && now.st_size == before_.st_size &&
      same(now.st_mtim, before_.st_mtim) &&
      (same(now.st_ctim, before_.st_ctim) || now.st_nlink != before_.st_nlink)) {
    return;
  }
  fail(ErrorCode::io_failure, "{} changed while it was being read", name_);
}

}  // namespace transom::os
