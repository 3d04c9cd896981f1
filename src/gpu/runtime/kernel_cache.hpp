// From source to a loaded kernel by the cheapest way: an image in memory, one on disk, or the compiler.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "gpu/runtime/compiler.hpp"
#include "gpu/runtime/disk_cache.hpp"
#include "gpu/runtime/slot_map.hpp"

namespace transom::gpu {

/// The images for one target. Different sources compile in parallel, and the same source once.
class KernelCache {
 public:
  /// Gives an image to the driver. Throws `device_failure` if the driver will not have it.
  using Load = std::function<void(std::string const& image)>;

  KernelCache(std::unique_ptr<Compiler> compiler, std::string target, DiskCache disk);

  [[nodiscard]] Compiler const& compiler() const { return *compiler_; }

  /// An image from disk that `load` rejects is compiled afresh and replaced.
  /// `target_suffix` is the same whenever the source is.
  void get(std::string const& source, Load const& load, char const* target_suffix = "");

  /// So that `get` need not. It leaves an image on disk for that to try.
  void compile_ahead(std::string const& source, char const* target_suffix);

 private:
  std::unique_ptr<Compiler> compiler_;
  std::string target_;
  std::string key_prefix_;  ///< All that an image depends on besides its source.
  DiskCache disk_;
  SlotMap<std::string> images_;  ///< The latest, for other contexts and in case there is no disk.
};

}  // namespace transom::gpu
