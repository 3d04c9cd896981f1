// What work on files may use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

namespace transom::disk {

struct Budget {
  std::int64_t memory;
  std::filesystem::path temporary_folder;
  /// Is told, on the calling thread, how many bytes have been dealt with. `total` is 0 while it is not known.
  std::function<void(std::int64_t done, std::int64_t total)> progress = [](std::int64_t, std::int64_t) {};
};

}  // namespace transom::disk
