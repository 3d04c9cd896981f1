// Files that are read and written at any offset, by several threads at once. Failures throw `io_failure`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace transom::os {

/// Closes it when the last copy goes.
std::shared_ptr<int const> owned_descriptor(int descriptor);

/// Copies share one descriptor.
class RandomFile {
 public:
  /// For a descriptor that someone else owns. Offsets count from `origin`, and `name` is for messages.
  RandomFile(int descriptor, std::string name, std::int64_t origin = 0);

  /// A file that exists, for writing only.
  static RandomFile open_to_write(std::filesystem::path const& path, std::string name);
  /// It has no name, so it goes when the process ends, however that happens.
  static RandomFile temporary(std::filesystem::path const& folder);

  /// The same file, with its offsets counted from there.
  [[nodiscard]] RandomFile from(std::int64_t offset) const;

  /// All of `to`. It is an error if the file ends first.
  void read(std::int64_t offset, std::span<std::byte> to) const;
  void write(std::int64_t offset, std::span<std::byte const> from) const;
  /// Waits until what was written is on the disk.
  void sync() const;
  /// So many bytes, mapped and brought into memory in bulk. Throws `out_of_memory` too.
  [[nodiscard]] std::shared_ptr<void const> map(std::size_t bytes) const;

  /// Takes the blocks now, so that a full disk is an error before any work. Where that cannot be done it only
  /// checks, and sets the size.
  void reserve(std::int64_t bytes) const;
  /// Throws, with both figures, if its file system has less room.
  void check_room(std::int64_t bytes) const;
  [[nodiscard]] bool shares_disk_with(RandomFile const& other) const;

  // Hints, which may do nothing.
  void will_read(std::int64_t offset, std::int64_t bytes) const;
  void discard(std::int64_t offset, std::int64_t bytes) const;

 private:
  [[noreturn]] void fail_to(char const* action, int error) const;

  std::shared_ptr<int const> descriptor_;
  std::string name_;
  std::int64_t origin_;
};

}  // namespace transom::os
