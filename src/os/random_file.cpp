#include "os/random_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "os/fail.hpp"

namespace transom::os {

std::shared_ptr<int const> owned_descriptor(int descriptor) {
  return {new int(descriptor), [](int const* owned) {
            if (*owned >= 0) ::close(*owned);
            delete owned;
          }};
}

RandomFile::RandomFile(int descriptor, std::string name, std::int64_t origin)
    : descriptor_(std::make_shared<int const>(descriptor)), name_(std::move(name)), origin_(origin) {}

RandomFile RandomFile::open_to_write(std::filesystem::path const& path, std::string name) {
  RandomFile file(-1, std::move(name));
  file.descriptor_ = owned_descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (*file.descriptor_ < 0) file.fail_to("write", errno);
  return file;
}

RandomFile RandomFile::temporary(std::filesystem::path const& folder) {
  RandomFile file(-1, fmt::format("a temporary file in {}", folder.string()));
  int descriptor = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) {
    std::string name = folder / ".transom-XXXXXX";
    descriptor = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) file.fail_to("make", errno);
    ::unlink(name.c_str());
  }
  file.descriptor_ = owned_descriptor(descriptor);
  return file;
}

RandomFile RandomFile::from(std::int64_t offset) const {
  RandomFile rest = *this;
  rest.origin_ += offset;
  return rest;
}

void RandomFile::read(std::int64_t offset, std::span<std::byte> to) const {
  while (!to.empty()) {
    ssize_t const count = ::pread(*descriptor_, to.data(), to.size(), origin_ + offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to("read", errno);
    if (count == 0) fail(ErrorCode::io_failure, "cannot read {}: it shrank while it was in use", name_);
    to = to.subspan(count);
    offset += count;
  }
}

void RandomFile::write(std::int64_t offset, std::span<std::byte const> from) const {
  while (!from.empty()) {
    ssize_t const count = ::pwrite(*descriptor_, from.data(), from.size(), origin_ + offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail_to("write", count < 0 ? errno : ENOSPC);
    from = from.subspan(count);
    offset += count;
  }
}

void RandomFile::sync() const {
  if (::fsync(*descriptor_) != 0 && errno != EINVAL) fail_to("write", errno);
}

std::shared_ptr<void const> RandomFile::map(std::size_t bytes) const {
  std::int64_t const lead = origin_ % ::sysconf(_SC_PAGESIZE);
  std::size_t const length = lead + std::max<std::size_t>(bytes, 1);
  void* const mapping =
      ::mmap(nullptr, length, PROT_READ, MAP_PRIVATE | MAP_POPULATE, *descriptor_, origin_ - lead);
  if (mapping == MAP_FAILED && errno == ENOMEM)
    fail(ErrorCode::out_of_memory, "out of memory: cannot map {} bytes of {}", bytes, name_);
  if (mapping == MAP_FAILED) fail_to("map", errno);
  return {static_cast<char const*>(mapping) + lead, [=](char const*) { ::munmap(mapping, length); }};
}

void RandomFile::reserve(std::int64_t bytes) const {
  check_room(bytes);
  while (bytes > 0 && ::fallocate(*descriptor_, 0, origin_, bytes) != 0) {
    bool const is_unsupported = errno == EOPNOTSUPP || errno == ENOSYS || errno == EINVAL;
    if (is_unsupported && ::ftruncate(*descriptor_, origin_ + bytes) == 0) return;
    if (errno != EINTR) fail_to("write", errno);
  }
}

void RandomFile::check_room(std::int64_t bytes) const {
  struct statvfs disk{};
  if (::fstatvfs(*descriptor_, &disk) != 0 || disk.f_blocks == 0) return;
  auto const free = static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize);
  if (bytes <= free) return;
  constexpr std::int64_t mebibyte = 1 << 20;
  fail(ErrorCode::io_failure, "cannot write {}: {} MiB of free space are needed there, but it has {} MiB",
       name_, (bytes + mebibyte - 1) / mebibyte, free / mebibyte);
}

bool RandomFile::shares_disk_with(RandomFile const& other) const {
  struct stat mine{};
  struct stat theirs{};
  return ::fstat(*descriptor_, &mine) == 0 && ::fstat(*other.descriptor_, &theirs) == 0 &&
         mine.st_dev == theirs.st_dev;
}

void RandomFile::will_read(std::int64_t offset, std::int64_t bytes) const {
  ::posix_fadvise(*descriptor_, origin_ + offset, bytes, POSIX_FADV_WILLNEED);
}

void RandomFile::discard(std::int64_t offset, std::int64_t bytes) const {
  ::fallocate(*descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, origin_ + offset, bytes);
}

void RandomFile::fail_to(char const* action, int error) const {
  fail(ErrorCode::io_failure, "cannot {} {}: {}", action, name_, std::generic_category().message(error));
}

}  // namespace transom::os
