// An emulated thread's accesses. They move bytes, or inside `trace` are only noted.
#pragma once

#include <cstdint>
#include <cstring>
#include <source_location>

#include "learn/emulator/launch.hpp"
#include "learn/emulator/recorder.hpp"

namespace transom::emulator {

using Where = std::source_location;

/// Whether the access is to be made. A CPU forgives a misaligned one, and a GPU does not.
inline bool begin_access(AccessKind kind, void const* address, int bytes, bool active, Where where) {
  if (recorder != nullptr) [[unlikely]] {
    recorder->access(kind, address, bytes, active, where);
    return false;
  }
  if (active && (reinterpret_cast<std::uintptr_t>(address) & (bytes - 1)) != 0)
    report_fault("misaligned address");
  return active;
}

/// What is not read is zero.
template <class T>
T read(void const* from, int bytes, Where where, bool active = true) {
  T value{};
  if (begin_access(AccessKind::load, from, bytes, active, where)) std::memcpy(&value, from, bytes);
  return value;
}

inline void write(void* to, void const* value, int bytes, Where where, bool active = true) {
  if (begin_access(AccessKind::store, to, bytes, active, where)) std::memcpy(to, value, bytes);
}

}  // namespace transom::emulator
