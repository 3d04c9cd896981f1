// The host's side of gpu/kernels/platform.cuh. Include it before any kernel.
#pragma once

#include <cstdint>
#include <cstring>

#include "emulator/launch.hpp"
#include "gpu/kernels/chunk.cuh"

namespace transom::kernels {

inline unsigned thread_index(unsigned /*threads*/) { return emulator::current_thread(); }
inline unsigned block_index() { return emulator::current_block(); }
inline void sync_block() { emulator::barrier(); }
inline unsigned shuffle_xor(unsigned value, unsigned mask) {
  return emulator::shuffle(value, emulator::current_thread() ^ mask);
}

inline void set_bits(unsigned* bits, unsigned more) { *bits |= more; }

inline unsigned funnel_shift(unsigned low, unsigned high, unsigned bits) {
  return static_cast<unsigned>((std::uint64_t{high} << 32 | low) >> bits);
}

/// A CPU forgives a misaligned access, and a GPU does not.
inline void check_alignment(char const* address, int bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) emulator::report_fault("misaligned address");
}

inline Chunk load(char const* from, int bytes) {
  check_alignment(from, bytes);
  Chunk value{};
  std::memcpy(value.unit, from, bytes);
  return value;
}

inline void store(char* to, Chunk const& value, int bytes) {
  check_alignment(to, bytes);
  std::memcpy(to, value.unit, bytes);
}

inline void store_shared_if(bool condition, char* shared, int offset, Chunk const& value, int bytes) {
  if (condition) store(shared + offset, value, bytes);
}

inline void store_global_if(bool condition, char* to, Chunk const& value, int bytes) {
  if (condition) store(to, value, bytes);
}

inline Chunk load_global(char const* from, int bytes) { return load(from, bytes); }
inline Chunk load_global_if(bool condition, char const* from, int bytes) {
  return condition ? load(from, bytes) : Chunk{};
}

}  // namespace transom::kernels
