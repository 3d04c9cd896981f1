// Where a result goes: standard output, or a file that appears whole or not at all.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/format.hpp"
#include "io/gzip.hpp"
#include "io/text_writer.hpp"
#include "os/atomic_file.hpp"
#include "os/random_file.hpp"
#include "os/watched_file.hpp"

namespace transom::cli {

class Output {
 public:
  /// "-" is standard output. A file is opened at once, so that a bad path fails before any work is done.
  explicit Output(std::string path);
  ~Output();
  Output(Output const&) = delete;
  Output& operator=(Output const&) = delete;

  [[nodiscard]] io::Extension extension() const { return io::extension_of(path_); }
  /// Whether it is the file that is open as `descriptor`, under any name.
  [[nodiscard]] bool is_same_file(int descriptor) const;
  /// Before an input is read. Nothing will be written or committed once it has changed. Returns whether
  /// committing replaces it.
  bool watch(int descriptor, std::string name);
  void check_inputs() const;

  [[nodiscard]] std::string const& path() const { return path_; }
  /// Nothing for a device or a pipe.
  [[nodiscard]] std::optional<std::filesystem::path> folder() const;
  /// The file, if what is written goes there as it is.
  [[nodiscard]] std::optional<os::RandomFile> plain_file() const;

  /// With gzip, as if its name ended in .gz. Call it before any `write`.
  void compress();
  void write(std::string_view bytes);
  [[nodiscard]] io::Sink sink() {
    return [this](std::string_view bytes) { write(bytes); };
  }
  void commit(os::AtomicFile::Commit how);

 private:
  void write_as_it_is(std::string_view bytes);

  std::string path_;
  std::optional<os::AtomicFile> file_;
  std::optional<io::GzipWriter> gzip_;
  std::vector<os::WatchedFile> inputs_;
  std::optional<os::WatchedFile> replaced_;
  bool has_begun_ = false;
};

}  // namespace transom::cli
