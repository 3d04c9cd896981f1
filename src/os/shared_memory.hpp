// Memory that one process writes and others on its machine read. It has no name in any file system, so
// nothing is left behind however they end, and the size of /dev/shm does not bound it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace transom::os {

class SharedMemory {
 public:
  /// Plain bytes, to be sent to the readers.
  struct Key {
    std::int32_t process;
    std::int32_t descriptor;
    /// Random. In another container, or on another machine, the two numbers above mean something else.
    std::uint64_t token;
    std::uint64_t bytes;
  };

  /// Null if the system refuses. A page costs no memory until it is written.
  static std::unique_ptr<SharedMemory> create(std::size_t bytes);
  /// For reading only. Null if that memory is out of this process's reach, or is no longer offered.
  static std::unique_ptr<SharedMemory> open(Key const& key);

  ~SharedMemory();
  SharedMemory(SharedMemory const&) = delete;
  SharedMemory& operator=(SharedMemory const&) = delete;

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] Key const& key() const { return key_; }

  /// Gives back the file descriptor. Those who have opened the memory keep it.
  void stop_offering();

 private:
  explicit SharedMemory(Key const& key) : key_(key) {}
  bool map(int protection);

  Key key_;
  int descriptor_ = -1;
  std::byte* data_ = nullptr;
};

}  // namespace transom::os
