// Files are given addresses at which there is no memory. Views, loop nests and the lowering of expressions
// then serve arrays in files as they are, and only a back end has to know the difference.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>

#include "exec/boxes.hpp"
#include "os/random_file.hpp"

namespace transom::disk {

using exec::Box;
using exec::Grid;

/// Where an operand's element at index 0 is: in a file, or else at `memory`.
struct StoredArray {
  os::RandomFile const* file;
  std::int64_t offset;
  std::byte* memory;
  /// If above 1, the size of the numbers whose bytes are to be reversed as they are read.
  std::int64_t swapped_bytes;

  void read(std::int64_t at, std::span<std::byte> to) const;
  void write(std::int64_t at, std::span<std::byte const> from) const;

  /// These take a buffer with `packed_strides`.
  void read_box(Box const& box, LoopNest::Operand const& operand, std::byte* to) const;
  void write_box(Box const& box, LoopNest::Operand const& operand, std::byte const* from) const;
};

class StoredArrays {
 public:
  /// The address of the file's offset 0.
  std::byte* add(os::RandomFile file, std::int64_t swapped_bytes = 0);

  [[nodiscard]] StoredArray find(void const* address) const;

 private:
  struct Entry {
    os::RandomFile file;
    std::int64_t swapped_bytes;
  };

  std::deque<Entry> entries_;
};

}  // namespace transom::disk
