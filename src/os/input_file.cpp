#include "os/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "os/fail.hpp"

namespace transom::os {

InputFile::InputFile(std::string const& path)
    : name_(path == "-" ? "standard input" : path), owns_descriptor_(path != "-") {
  descriptor_ = owns_descriptor_ ? ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY) : STDIN_FILENO;
  if (descriptor_ < 0) fail_with(errno);
  struct stat status{};
  if (::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) map(status.st_size);
}

InputFile::~InputFile() {
  if (mapping_ != nullptr) ::munmap(mapping_, mapping_size_);
  if (owns_descriptor_) ::close(descriptor_);
}

/// A file that cannot be mapped, such as one in /proc, is left to be read like a pipe.
void InputFile::map(std::size_t file_size) {
  off_t const position = ::lseek(descriptor_, 0, SEEK_CUR);
  if (position < 0 || static_cast<std::size_t>(position) >= file_size) return;
  void* const mapping = ::mmap(nullptr, file_size, PROT_READ, MAP_PRIVATE, descriptor_, 0);
  if (mapping == MAP_FAILED) return;
  mapping_ = static_cast<char*>(mapping);
  mapping_size_ = end_ = file_size;
  begin_ = position;
  at_end_ = true;
  ::lseek(descriptor_, 0, SEEK_END);  // Whoever shares the descriptor sees it consumed, as after `cat`.
}

void InputFile::grow() {
  constexpr std::size_t first_size = std::size_t{1} << 20;
  std::size_t const size = std::max(first_size, 2 * mapping_size_);
  // Remapping moves page tables and copies nothing, and pages cost no memory until they are written.
  void* const mapping =
      mapping_ == nullptr ? ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                          : ::mremap(mapping_, mapping_size_, size, MREMAP_MAYMOVE);
  if (mapping == MAP_FAILED) {
    fail(ErrorCode::out_of_memory, "cannot read {}: out of memory after {} bytes", name_, end_);
  }
  mapping_ = static_cast<char*>(mapping);
  mapping_size_ = size;
  if (size > first_size) ::madvise(mapping_, size, MADV_HUGEPAGE);
}

void InputFile::read_some() {
  if (end_ == mapping_size_) grow();
  ssize_t const count = ::read(descriptor_, mapping_ + end_, mapping_size_ - end_);
  if (count >= 0) {
    end_ += count;
    at_end_ = count == 0;
  } else if (errno == EAGAIN) {  // The parent may have left the descriptor non-blocking.
    pollfd readable{.fd = descriptor_, .events = POLLIN, .revents = 0};
    ::poll(&readable, 1, -1);
  } else if (errno != EINTR) {
    fail_with(errno);
  }
}

std::string_view InputFile::first(std::size_t bytes) {
  while (!at_end_ && end_ - begin_ < bytes) read_some();
  return {mapping_ + begin_, std::min(bytes, end_ - begin_)};
}

void InputFile::load() const {
#ifdef MADV_POPULATE_READ
  if (::madvise(mapping_, end_, MADV_POPULATE_READ) == 0) return;
#endif
  constexpr std::size_t smallest_page = 4096;
  char const volatile* const bytes = mapping_;
  for (std::size_t at = begin_; at < end_; at += smallest_page) static_cast<void>(bytes[at]);
}

void InputFile::fail_with(int error) const {
  fail(ErrorCode::io_failure, "cannot read {}: {}", name_, std::generic_category().message(error));
}

}  // namespace transom::os
