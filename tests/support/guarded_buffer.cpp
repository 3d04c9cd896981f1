#include "support/guarded_buffer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace transom::test {

GuardedBuffer::GuardedBuffer(std::size_t size, Flush flush) {
  auto const page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::size_t const usable = (size + page - 1) / page * page;
  void* const start = mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {static_cast<std::byte*>(start), usable + 2 * page};
  if (mprotect(mapping_.data() + page, usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  bytes_ = mapping_.subspan(page + (flush == Flush::with_end ? usable - size : 0), size);
  ASAN_POISON_MEMORY_REGION(flush == Flush::with_end ? mapping_.data() + page : data() + size, usable - size);
}

GuardedBuffer::~GuardedBuffer() {
  ASAN_UNPOISON_MEMORY_REGION(mapping_.data(), mapping_.size());
  munmap(mapping_.data(), mapping_.size());
}

}  // namespace transom::test
