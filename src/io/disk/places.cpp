#include "io/disk/places.hpp"

#include <algorithm>
#include <cstring>

namespace transom::disk {
namespace {

/// No process has memory so high up. Each file gets 512 TiB.
constexpr std::uintptr_t first_file_address = std::uintptr_t{1} << 60;
constexpr std::uintptr_t file_spacing = std::uintptr_t{1} << 49;

template <class Word>
void reverse_each(std::span<std::byte> bytes, Word (*reverse)(Word)) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Word)) {
    Word word{};
    std::memcpy(&word, &bytes[at], sizeof word);
    word = reverse(word);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

}  // namespace

void StoredArray::read(std::int64_t at, std::span<std::byte> to) const {
  if (file == nullptr) {
    std::memcpy(to.data(), memory + at, to.size());
    return;
  }
  file->read(offset + at, to);
  if (swapped_bytes == 2) reverse_each(to, +[](std::uint16_t word) { return __builtin_bswap16(word); });
  if (swapped_bytes == 4) reverse_each(to, +[](std::uint32_t word) { return __builtin_bswap32(word); });
  if (swapped_bytes == 8) reverse_each(to, +[](std::uint64_t word) { return __builtin_bswap64(word); });
}

void StoredArray::write(std::int64_t at, std::span<std::byte const> from) const {
  if (file != nullptr) return file->write(offset + at, from);
  std::memcpy(memory + at, from.data(), from.size());
}

void StoredArray::read_box(Box const& box, LoopNest::Operand const& operand, std::byte* to) const {
  // A disk that is asked for many short runs at once can fetch them side by side, and in its own order.
  if (std::int64_t const run = exec::run_in(box.extents, operand).bytes;
      file != nullptr && run < exec::long_run_bytes) {
    exec::for_each_run(box, operand, [&](std::int64_t at, std::int64_t /*in_buffer*/, std::size_t /*bytes*/) {
      file->will_read(offset + at, run);
    });
  }
  exec::for_each_run(box, operand, [&](std::int64_t at, std::int64_t in_buffer, std::size_t bytes) {
    read(at, {to + in_buffer, bytes});
  });
}

void StoredArray::write_box(Box const& box, LoopNest::Operand const& operand, std::byte const* from) const {
  exec::for_each_run(box, operand, [&](std::int64_t at, std::int64_t in_buffer, std::size_t bytes) {
    write(at, {from + in_buffer, bytes});
  });
}

std::byte* StoredArrays::add(os::RandomFile file, std::int64_t swapped_bytes) {
  entries_.push_back({std::move(file), swapped_bytes});
  return reinterpret_cast<std::byte*>(first_file_address + (entries_.size() - 1) * file_spacing);
}

StoredArray StoredArrays::find(void const* address) const {
  std::uintptr_t const above = reinterpret_cast<std::uintptr_t>(address) - first_file_address;
  if (above / file_spacing >= entries_.size())
    return {nullptr, 0, static_cast<std::byte*>(const_cast<void*>(address)), 0};
  Entry const& entry = entries_[above / file_spacing];
  return {&entry.file, static_cast<std::int64_t>(above % file_spacing), nullptr, entry.swapped_bytes};
}

}  // namespace transom::disk
