// Compiled kernels kept between runs, one file each. A cache may only ever cost time: an entry holds its
// whole key and a checksum, appears by atomic rename, and whatever goes wrong is a miss.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

namespace transom::gpu {

/// kernels/ under `$TRANSOM_CACHE_DIR`, else `$XDG_CACHE_HOME/transom`, else `~/.cache/transom`; else empty.
std::filesystem::path default_cache_folder();

/// Any number of threads and processes may share a folder. Entries are code that will run, so a folder or a
/// file that another user could have written is ignored.
class DiskCache {
 public:
  /// Room for a few thousand kernels.
  static constexpr std::uintmax_t default_capacity = 128 << 20;

  /// With an empty `folder` nothing is kept.
  explicit DiskCache(std::filesystem::path folder, std::uintmax_t capacity_bytes = default_capacity)
      : folder_(std::move(folder)), capacity_(capacity_bytes) {}

  [[nodiscard]] std::optional<std::string> find(std::string const& key) const;

  /// Makes room by removing the entries that were used longest ago. False if it could not be kept.
  bool store(std::string const& key, std::string const& value) const;

 private:
  [[nodiscard]] std::filesystem::path file_for(std::string const& key) const;
  void shrink_to(std::uintmax_t bytes) const;

  std::filesystem::path folder_;
  std::uintmax_t capacity_;
};

}  // namespace transom::gpu
