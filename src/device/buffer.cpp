#include "device/buffer.hpp"

#include <sys/mman.h>

#include <cstdlib>

#include "device/out_of_memory.hpp"
#include "device/release.hpp"
#include "gpu/runtime/queue.hpp"

namespace transom::device {
namespace {

/// NumPy's threshold. A transpose touches a new page with every row, so it gains more from huge pages than
/// most work does.
constexpr std::size_t huge_page_threshold = 4 << 20;
constexpr std::size_t huge_page = 2 << 20;
constexpr std::size_t cache_line = 64;

void* allocate_on_host(std::size_t bytes) {
  bool const large = bytes >= huge_page_threshold;
  void* memory = nullptr;
  if (::posix_memalign(&memory, large ? huge_page : cache_line, bytes) != 0) return nullptr;
  if (large) ::madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

}  // namespace

Buffer::Buffer(std::size_t bytes, Device device) : size_(bytes), device_(device) {
  void* memory = nullptr;
  if (device.kind() != Device::Kind::cpu) {
    gpu::Queue const queue(device, nullptr);
    if (bytes != 0) memory = queue.driver().allocate(bytes);
  } else if (bytes != 0) {
    memory = allocate_on_host(bytes);
  }
  if (memory == nullptr && bytes != 0) fail_to_allocate(bytes, "", device, nullptr);
  data_ = static_cast<std::byte*>(memory);
}

Buffer::~Buffer() {
  if (device_.kind() == Device::Kind::cpu) {
    std::free(data_);
  } else {
    release(device_, data_, &gpu::Driver::free);
  }
}

}  // namespace transom::device
