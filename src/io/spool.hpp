// Bytes that a reader piles up: in memory while its budget lasts, and then in a temporary file.
#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <optional>

#include "os/growing_memory.hpp"
#include "os/random_file.hpp"

namespace transom::io {

/// Is told how much memory is wanted. It gives a temporary file instead if that is too much.
using Spill = std::function<std::optional<os::RandomFile>(std::int64_t bytes)>;

struct Spool {
  std::shared_ptr<os::GrowingMemory> memory = std::make_shared<os::GrowingMemory>();
  std::optional<os::RandomFile> file = std::nullopt;
  std::int64_t size = 0;

  /// Makes room for so many more, and returns where they begin.
  std::int64_t extend(std::int64_t bytes, Spill const& spill) {
    if (!file && spill && (file = spill(size + bytes))) {
      file->write(0, {memory->data(), static_cast<std::size_t>(size)});
      memory.reset();
    }
    if (!file) memory->reserve(size + bytes);
    return std::exchange(size, size + bytes);
  }

  // Several threads may call these at once.
  void write(std::int64_t offset, std::span<std::byte const> from) const {
    if (file) return file->write(offset, from);
    if (!from.empty()) std::memcpy(memory->data() + offset, from.data(), from.size());
  }
  void read(std::int64_t offset, std::span<std::byte> to) const {
    if (file) return file->read(offset, to);
    if (!to.empty()) std::memcpy(to.data(), memory->data() + offset, to.size());
  }
};

}  // namespace transom::io
