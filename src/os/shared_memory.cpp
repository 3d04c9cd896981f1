#include "os/shared_memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <random>
#include <utility>

namespace transom::os {
namespace {

std::string label_of(SharedMemory::Key const& key) { return fmt::format("transom-{:016x}", key.token); }

/// It counts as a file, and to pass that limit raises SIGXFSZ.
bool is_within_file_limit(std::size_t bytes) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

}  // namespace

std::unique_ptr<SharedMemory> SharedMemory::create(std::size_t bytes) {
  if (!is_within_file_limit(bytes)) return nullptr;
  std::random_device random;
  std::unique_ptr<SharedMemory> memory(
      new SharedMemory({::getpid(), -1, std::uniform_int_distribution<std::uint64_t>()(random), bytes}));
  memory->descriptor_ = memory->key_.descriptor = ::memfd_create(label_of(memory->key_).c_str(), MFD_CLOEXEC);
  if (memory->descriptor_ < 0 || ::ftruncate(memory->descriptor_, static_cast<off_t>(bytes)) != 0 ||
      !memory->map(PROT_READ | PROT_WRITE))
    return nullptr;
  return memory;
}

std::unique_ptr<SharedMemory> SharedMemory::open(Key const& key) {
  std::string const path = fmt::format("/proc/{}/fd/{}", key.process, key.descriptor);
  std::error_code ignored;
  if (std::filesystem::read_symlink(path, ignored).native().find(label_of(key)) == std::string::npos)
    return nullptr;
  std::unique_ptr<SharedMemory> memory(new SharedMemory(key));
  memory->descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (memory->descriptor_ < 0 || !memory->map(PROT_READ)) return nullptr;
  memory->stop_offering();
  return memory;
}

SharedMemory::~SharedMemory() {
  stop_offering();
  if (data_ != nullptr) ::munmap(data_, key_.bytes);
}

void SharedMemory::stop_offering() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

bool SharedMemory::map(int protection) {
  void* const mapping = ::mmap(nullptr, key_.bytes, protection, MAP_SHARED, descriptor_, 0);
  if (mapping != MAP_FAILED) data_ = static_cast<std::byte*>(mapping);
  return data_ != nullptr;
}

}  // namespace transom::os
