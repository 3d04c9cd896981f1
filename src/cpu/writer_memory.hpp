// What a writer works in: one buffer to be filled while it empties the other, and the part lines it holds
// back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "cpu/kernels/write.hpp"
#include "cpu/workspace.hpp"

namespace transom::cpu {

struct WriterMemory {
  /// The kernels read up to a cache line on either side of a buffer.
  static std::int64_t bytes(std::int64_t buffer_bytes, std::int64_t tail_count) {
    return 2 * Arena::room_for(buffer_bytes + line_bytes) + Arena::room_for(tail_count * tail_bytes);
  }

  WriterMemory(std::int64_t buffer_bytes, std::int64_t tail_count, Arena& arena)
      : filling(arena.take(line_bytes + buffer_bytes) + line_bytes),
        emptying(arena.take(buffer_bytes + line_bytes)),
        tails(reinterpret_cast<PartLine*>(arena.take(tail_count * tail_bytes)), tail_count) {
    std::ranges::uninitialized_default_construct(tails);
  }

  static constexpr std::int64_t tail_bytes = sizeof(PartLine);

  std::byte* filling;
  std::byte* emptying;
  std::span<PartLine> tails;
};

}  // namespace transom::cpu
