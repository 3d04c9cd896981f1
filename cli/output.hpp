// Where a result goes: standard output, or a file that appears whole or not at all.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/format.hpp"
#include "io/text_writer.hpp"
#include "os/atomic_file.hpp"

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
  /// Whether committing replaces that file.
  [[nodiscard]] bool replaces(int descriptor) const;

  void write(std::string_view bytes);
  [[nodiscard]] io::Sink sink() {
    return [this](std::string_view bytes) { write(bytes); };
  }
  void commit(os::AtomicFile::Commit how);

 private:
  std::string path_;
  std::optional<os::AtomicFile> file_;
};

}  // namespace transom::cli
