#include "device/scratch.hpp"

#include "device/out_of_memory.hpp"
#include "os/fail.hpp"

namespace transom::device {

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

}  // namespace transom::device
