#include "os/growing_memory.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "os/fail.hpp"

namespace transom::os {

GrowingMemory::~GrowingMemory() {
  if (data_ != nullptr) ::munmap(data_, size_);
}

void GrowingMemory::reserve(std::size_t bytes, std::size_t most) {
  constexpr std::size_t first_size = std::size_t{1} << 20;
  if (bytes <= size_) return;
  std::size_t size = std::max(first_size, size_);
  while (size < bytes) size *= 2;  // Powers of two keep huge pages whole when they move.
  size = std::max(bytes, std::min(size, most));
  void* const mapping =
      data_ == nullptr ? ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                       : ::mremap(data_, size_, size, MREMAP_MAYMOVE);
  if (mapping == MAP_FAILED) {
    fail(ErrorCode::out_of_memory, "out of memory: cannot allocate {} bytes for the input", size);
  }
  data_ = static_cast<std::byte*>(mapping);
  size_ = size;
  if (size > first_size) ::madvise(data_, size, MADV_HUGEPAGE);
}

}  // namespace transom::os
