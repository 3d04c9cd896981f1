// The host's side of gpu/platform.cuh. Include it before any kernel.
#pragma once

#include <cstdint>

#include "gpu/vector.cuh"
#include "learn/emulator/memory.hpp"

namespace transom::kernels {

using emulator::Where;

inline unsigned thread_index(unsigned /*threads*/) { return emulator::current_thread(); }
inline unsigned block_index() { return emulator::current_block(); }
inline void sync_block() { emulator::barrier(); }
inline void sync_cluster() { emulator::cluster_barrier(); }
inline char const* in_block(unsigned rank, char const* shared) { return emulator::in_block(rank, shared); }
inline unsigned shuffle_xor(unsigned value, unsigned mask) {
  return emulator::shuffle(value, emulator::current_thread() ^ mask);
}

inline void next_pass(int round = 0, Where where = Where::current()) {
  if (emulator::recorder != nullptr) emulator::recorder->next_pass(where.line(), round);
}

inline void set_bits(unsigned* bits, unsigned more, Where where = Where::current()) {
  if (emulator::begin_access(emulator::AccessKind::atomic, bits, sizeof *bits, true, where)) *bits |= more;
}

inline unsigned funnel_shift(unsigned low, unsigned high, unsigned bits) {
  return static_cast<unsigned>((std::uint64_t{high} << 32 | low) >> bits);
}

inline unsigned pick_bytes(unsigned low, unsigned high, unsigned selector) {
  unsigned picked = 0;
  for (int place = 0; place < 4; ++place)
    picked |= (funnel_shift(low, high, (selector >> 4 * place & 7) * 8) & 0xff) << 8 * place;
  return picked;
}

inline unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
  for (int at = 0; at < 32; at += 8) sum += (a >> at & 0xFF) * (b >> at & 0xFF);
  return sum;
}

inline Vector load(char const* from, int bytes, Where where = Where::current()) {
  return emulator::read<Vector>(from, bytes, where);
}

inline Vector load_global(char const* from, int bytes, Where where = Where::current()) {
  return load(from, bytes, where);
}

inline Vector load_global_if(bool condition, char const* from, int bytes, Where where = Where::current()) {
  return emulator::read<Vector>(from, bytes, where, condition);
}

inline void issue_load(Vector const& /*value*/, int /*bytes*/) {}
inline void keep_branch() {}
inline void prefetch(char const* /*from*/) {}
inline void disguise(unsigned& /*unit*/) {}
inline void store(char* to, Vector const& value, int bytes, Where where = Where::current()) {
  emulator::write(to, &value, bytes, where);
}

inline void store_global(char* to, Vector const& value, int bytes, Where where = Where::current()) {
  store(to, value, bytes, where);
}

inline void store_global_if(bool condition, char* to, Vector const& value, int bytes,
                            Where where = Where::current()) {
  emulator::write(to, &value, bytes, where, condition);
}

inline void store_shared_if(bool condition, char* shared, int offset, Vector const& value, int bytes,
                            Where where = Where::current()) {
  emulator::write(shared + offset, &value, bytes, where, condition);
}

}  // namespace transom::kernels
