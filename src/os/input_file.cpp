#include "os/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "os/fail.hpp"

namespace transom::os {

Source StoredInput::source() const {
  return [whole = *this, done = std::int64_t{0}](std::span<char> to) mutable {
    to = to.first(std::min<std::size_t>(to.size(), whole.bytes - done));
    whole.file.read(std::exchange(done, done + std::ssize(to)), std::as_writable_bytes(to));
    return to.size();
  };
}

InputFile::InputFile(std::string const& path)
    : name_(path == "-" ? "standard input" : path), owns_descriptor_(path != "-") {
  descriptor_ = owns_descriptor_ ? ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY) : STDIN_FILENO;
  if (descriptor_ < 0) fail_with(errno);
  struct stat status{};
  off_t const position = ::lseek(descriptor_, 0, SEEK_CUR);
  // A file in /proc has no size, and is read like a pipe.
  if (::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) && position >= 0 &&
      position < status.st_size)
    stored_ = {RandomFile(descriptor_, name_, position), status.st_size - position};
}

InputFile::~InputFile() {
  // Whoever shares the descriptor sees it consumed, as after `cat`.
  if (stored_ && descriptor_ >= 0) ::lseek(descriptor_, 0, SEEK_END);
  if (owns_descriptor_) ::close(descriptor_);
}

std::size_t InputFile::read_some(std::span<char> to) {
  while (true) {
    ssize_t const count =
        source_ ? static_cast<ssize_t>(source_(to)) : ::read(descriptor_, to.data(), to.size());
    if (count >= 0) {
      at_end_ = count == 0;
      return count;
    }
    if (errno == EAGAIN) {  // The parent may have left the descriptor non-blocking.
      pollfd readable{.fd = descriptor_, .events = POLLIN, .revents = 0};
      ::poll(&readable, 1, -1);
    } else if (errno != EINTR) {
      fail_with(errno);
    }
  }
}

std::string_view InputFile::first(std::size_t bytes) {
  while (!at_end_ && end_ - begin_ < bytes) {
    arrived_.reserve(end_ + 1);
    constexpr std::size_t longest_read = std::size_t{256} << 10;
    end_ += read_some(
        {reinterpret_cast<char*>(arrived_.data()) + end_, std::min(arrived_.size() - end_, longest_read)});
  }
  return {reinterpret_cast<char*>(arrived_.data()) + begin_, std::min(bytes, end_ - begin_)};
}

std::size_t InputFile::take(std::span<char> to) {
  if (begin_ == end_) return at_end_ ? 0 : read_some(to);
  std::size_t const count = first(std::min(to.size(), end_ - begin_)).copy(to.data(), to.size());
  begin_ += count;
  return count;
}

void InputFile::fail_with(int error) const {
  fail(ErrorCode::io_failure, "cannot read {}: {}", name_, std::generic_category().message(error));
}

}  // namespace transom::os
