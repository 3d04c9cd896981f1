// A file that appears whole or not at all. Its bytes go to a nameless file in the same folder, which takes
// the name by one rename at the end, so a failure, a full disk or a kill leaves any old file as it was.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace transom::os {

/// A symbolic link is followed. A file that is replaced keeps its access and its attributes, and one for
/// which a rename cannot do that, such as a hard link, is refused at once. A device, a pipe or /dev/stdout
/// cannot be replaced, and is written directly. Failures throw `io_failure`.
class AtomicFile {
 public:
  /// `durable` waits until the bytes are on the disk, so that the promise holds after a power cut too.
  enum class Commit { quick, durable };

  /// Other processes can open it only if it has a name. That is then left behind by a kill.
  enum class Naming { at_the_end, at_once };

  /// A new file gets `mode` less the umask.
  explicit AtomicFile(std::filesystem::path path, unsigned mode = 0666, Naming naming = Naming::at_the_end);
  /// Discards the file unless it was committed.
  ~AtomicFile() { discard(); }
  AtomicFile(AtomicFile const&) = delete;
  AtomicFile& operator=(AtomicFile const&) = delete;

  /// False for a device or a pipe, which can be neither read nor taken back.
  [[nodiscard]] bool is_atomic() const { return !target_.empty(); }
  /// Open for reading too if `is_atomic`, so that it can be worked on.
  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// Where it will be, if `is_atomic`.
  [[nodiscard]] std::filesystem::path folder() const;
  /// For a signal handler to remove. Empty while the file has no name.
  [[nodiscard]] std::filesystem::path const& temporary_path() const { return temporary_; }

  void write(std::span<std::byte const> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  void commit(Commit how = Commit::quick);

 private:
  void open_beside_target(unsigned mode, Naming naming);
  void name_temporary();
  void discard();
  [[noreturn]] void fail_with(int error) const;

  std::filesystem::path path_;       ///< As the caller spelled it, for messages.
  std::filesystem::path target_;     ///< With links followed; empty when writing directly.
  std::filesystem::path temporary_;  ///< Empty while the file has no name.
  int descriptor_ = -1;
};

}  // namespace transom::os
