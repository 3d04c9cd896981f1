#include "exec/device/memory.hpp"
#include <sys/mman.h>
#include <algorithm>
#include <cstdlib>
#include <exception>
#include <string>
#include "exec/device/inventory.hpp"
#include "exec/device/stream.hpp"
#include "gpu/runtime/queue.hpp"
#include "gpu/runtime/runtime.hpp"
#include "os/fail.hpp"

namespace transom::device {
namespace {

std::string in_units(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  char const* prefix = "KMGTPE";
  for (; amount >= 1024; ++prefix) amount /= 1024;
  return fmt::format("{:.1f} {}iB", amount, *prefix);
}

}  // namespace

void fail_to_allocate(std::size_t bytes, char const* purpose, Device device, void* stream) {
  std::uint64_t unused = 0;
  std::uint64_t total = 0;
  if (device.kind() == Device::Kind::cpu) {
    DeviceInfo const host = describe(device);
    total = host.memory_bytes;
    unused = host.free_memory_bytes.value_or(0);
  } else {
    total = gpu::Runtime::of(device).gpu(device.index()).properties().memory_bytes;
    unused = gpu::Queue(device, stream).driver().free_memory_bytes();
  }
  fail(ErrorCode::out_of_memory, "out of memory: cannot allocate {}{} on {}, which has {} free of {}",
       in_units(bytes), purpose, to_string(device), in_units(unused), in_units(total));
}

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

Scratch::Scratch(std::size_t bytes, Device device, Options const& options)
    : size_(bytes), device_(device), stream_(options.stream), allocator_(options.allocator) {
  if (allocator_ != nullptr) {
    data_ = static_cast<std::byte*>(allocator_->allocate(bytes, device, stream_));
    if (data_ == nullptr) {
      fail(ErrorCode::out_of_memory, "out of memory: the allocator refused {} bytes of scratch on {}", bytes,
           to_string(device));
    }
  } else if (device.kind() == Device::Kind::cpu) {
    heap_ = Buffer(bytes);
    data_ = heap_.data();
  } else {
    data_ = static_cast<std::byte*>(queue_.emplace(device, stream_).allocate_scratch(bytes));
    if (data_ == nullptr) fail_to_allocate(bytes, " of scratch", device, stream_);
  }
}

Scratch::~Scratch() {
  if (allocator_ != nullptr) allocator_->deallocate(data_, size_, device_, stream_);
  if (queue_) queue_->free_scratch(data_);
}

std::byte* ScratchBlocks::operator()(std::size_t bytes) {
  std::size_t const alignment = alignment_on(device_);
  std::byte* data = blocks_.emplace_front(bytes, device_, options_).data();
  if (options_.allocator == nullptr || reinterpret_cast<std::uintptr_t>(data) % alignment == 0) return data;
  blocks_.pop_front();
  data = blocks_.emplace_front(bytes + alignment - 1, device_, options_).data();
  return data + -reinterpret_cast<std::uintptr_t>(data) % alignment;
}

LentMemory::LentMemory(std::size_t bytes, Device device) : device_(device) {
  bytes = std::max<std::size_t>(bytes, 1);  // Not every borrower takes a null pointer.
  if (device.kind() == Device::Kind::cpu) {
    heap_ = Buffer(bytes);
    data_ = heap_.data();
  } else {
    data_ = static_cast<std::byte*>(gpu::Queue(device, nullptr).allocate_scratch(bytes));
    if (data_ == nullptr) fail_to_allocate(bytes, "", device, nullptr);
  }
}

LentMemory::~LentMemory() {
  if (device_.kind() == Device::Kind::cpu) return;
  try {
    gpu::Queue const queue(device_, nullptr);
    queue.driver().synchronize_context();
    queue.free_scratch(data_);
  } catch (std::exception const&) {
    return;  // The driver is gone, or the memory may still be in use: it is not to be given to another.
  }
}

}  // namespace transom::device
