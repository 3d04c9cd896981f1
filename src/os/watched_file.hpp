// Notices that a file was written to while it was being read, which would mix two versions of it.
#pragma once

#include <sys/stat.h>

#include <memory>
#include <string>

namespace transom::os {

class WatchedFile {
 public:
  /// Before any of it is read. It keeps a descriptor of its own. Pipes and devices never count as changed.
  WatchedFile(int descriptor, std::string name);

  /// Whether `path` names this file now.
  [[nodiscard]] bool is_at(std::string const& path) const;
  /// Throws `io_failure` if its size or its times have changed.
  void check() const;

 private:
  std::shared_ptr<int const> descriptor_;
  std::string name_;
  struct stat before_{};
};

}  // namespace transom::os
