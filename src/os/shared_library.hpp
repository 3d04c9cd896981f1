// Libraries loaded at run time, so that one build runs with or without them. They are never unloaded: a
// driver has threads and exit handlers of its own that would outlive its code.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace transom::os {

class SharedLibrary {
 public:
  /// `name` is a path, or a file name for the loader to search for. Throws `device_unavailable`.
  explicit SharedLibrary(std::string name);

  /// Points `function` at `symbol`. Throws `device_unavailable` if the library has none.
  template <class Function>
  void bind(Function*& function, char const* symbol) const {
    function = reinterpret_cast<Function*>(address_of(symbol));
  }

 private:
  [[nodiscard]] void* address_of(char const* symbol) const;

  std::string name_;
  void* handle_;
};

/// The files of the libraries that this process has loaded.
std::vector<std::filesystem::path> loaded_libraries();

/// The files that the loader would try for `name`, in its order, found without loading any.
std::vector<std::filesystem::path> loader_candidates(std::string const& name);

}  // namespace transom::os
