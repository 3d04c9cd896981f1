// All that a kernel needs from the hardware, and but for the tensor cores the only header that speaks a
// vendor's language. On the host, the emulator defines the same names before it includes a kernel.
#pragma once

#include "gpu/vector.cuh"

#if defined(TRANSOM_ON_GPU)

#if defined(__HIPCC_RTC__)
/// HIP's second bound is in other units, and would make the compiler spill to meet an estimate for an H100.
#define TRANSOM_KERNEL(name, threads, resident_blocks, Arguments) \
  extern "C" __global__ void __launch_bounds__(threads) name(Arguments const arguments)
#else
#if __CUDA_ARCH__ >= 700
/// Arguments stay in the constant bank, even where their address is taken.
#define TRANSOM_GRID_CONSTANT __grid_constant__
#else
#define TRANSOM_GRID_CONSTANT
#endif
/// A source defines this as the attribute that makes clusters of its blocks.
#if !defined(TRANSOM_CLUSTER)
#define TRANSOM_CLUSTER
#endif
#define TRANSOM_ENTRY(name, threads, resident_blocks, Arguments)                         \
  extern "C" __global__ void TRANSOM_CLUSTER __launch_bounds__(threads, resident_blocks) \
      name(TRANSOM_GRID_CONSTANT Arguments const arguments)
#if defined(TRANSOM_OVERLAPS)
/// The next kernel may start once all blocks of this one have. Blocks that have started early wait here until
/// the kernel before has ended, unless they are independent of it. Then only the last waits, at its end, so
/// that whatever waits for this kernel has waited for both. The branch keeps all loads after the wait.
#define TRANSOM_KERNEL(name, threads, resident_blocks, Arguments)                                           \
  TRANSOM_INLINE void body(Arguments const& arguments);                                                     \
  TRANSOM_ENTRY(name, threads, resident_blocks, Arguments) {                                                \
    int is_free = 1;                                                                                        \
    if (!TRANSOM_OVERLAPS) asm volatile("griddepcontrol.wait;" : "+r"(is_free)::"memory");                  \
    asm volatile("griddepcontrol.launch_dependents;");                                                      \
    if (is_free != 0) body(arguments);                                                                      \
    if (TRANSOM_OVERLAPS && blockIdx.x == gridDim.x - 1) asm volatile("griddepcontrol.wait;" ::: "memory"); \
  }                                                                                                         \
  TRANSOM_INLINE void body(Arguments const& arguments)
#else
#define TRANSOM_KERNEL TRANSOM_ENTRY
#endif
#endif

#define TRANSOM_SHARED(name, bytes) __shared__ __attribute__((aligned(16))) char name[bytes]
/// More than 48 KiB can only be asked for at the launch.
#define TRANSOM_LAUNCHED_SHARED(name) extern __shared__ __align__(128) char name[]

namespace transom::kernels {

TRANSOM_INLINE unsigned thread_index(unsigned threads) {
  unsigned const index = threadIdx.x;
  __builtin_assume(index < threads);
  return index;
}
TRANSOM_INLINE unsigned block_index() { return blockIdx.x; }
TRANSOM_INLINE void sync_block() { __syncthreads(); }

/// No instruction. It begins each turn of a loop that only some lanes may take, so that the emulator can tell
/// which accesses make one request. `round` tells apart the runs of a loop that lanes leave at different
/// turns.
TRANSOM_INLINE void next_pass(int /*round*/ = 0) {}

/// No instruction. It keeps a branch from becoming a select for each value.
TRANSOM_INLINE void keep_branch() { asm volatile(""); }

/// Each digit of the selector picks one of the eight bytes of `high:low`.
TRANSOM_INLINE unsigned pick_bytes(unsigned low, unsigned high, unsigned selector) {
  return __byte_perm(low, high, selector);
}

/// `sum` plus the products of four pairs of unsigned bytes.
TRANSOM_INLINE unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
#if __CUDA_ARCH__ >= 610
  asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
  for (int at = 0; at < 32; at += 8) sum += (a >> at & 0xFF) * (b >> at & 0xFF);
#endif
  return sum;
}

/// An atomic `|=`. Most callers find their bits set already, and only read.
TRANSOM_INLINE void set_bits(unsigned* bits, unsigned more) {
  if ((more & ~*static_cast<unsigned volatile*>(bits)) != 0) atomicOr(bits, more);
}

/// One access of 1, 2, 4, 8 or 16 bytes, at an address that is a multiple of that.
TRANSOM_INLINE Vector load(char const* from, int bytes) {
  if (bytes == 1) return {*reinterpret_cast<unsigned char const*>(from)};
  if (bytes == 2) return {*reinterpret_cast<unsigned short const*>(from)};
  if (bytes == 4) return {*reinterpret_cast<unsigned const*>(from)};
  if (bytes == 8) {
    uint2 const value = *reinterpret_cast<uint2 const*>(from);
    return {value.x, value.y};
  }
  uint4 const value = *reinterpret_cast<uint4 const*>(from);
  return {value.x, value.y, value.z, value.w};
}

TRANSOM_INLINE void store(char* to, Vector const& value, int bytes) {
  unsigned const* const unit = value.unit;
  if (bytes == 1) *reinterpret_cast<unsigned char*>(to) = unit[0];
  if (bytes == 2) *reinterpret_cast<unsigned short*>(to) = unit[0];
  if (bytes == 4) *reinterpret_cast<unsigned*>(to) = unit[0];
  if (bytes == 8) *reinterpret_cast<uint2*>(to) = {unit[0], unit[1]};
  if (bytes == 16) *reinterpret_cast<uint4*>(to) = {unit[0], unit[1], unit[2], unit[3]};
}

// The blocks of a cluster run together, and can read each other's shared memory. Only Hopper and later have
// clusters of more than one.
#if __CUDA_ARCH__ >= 900
TRANSOM_INLINE void sync_cluster() {
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
  // The barrier's own fence would wait for global memory too.
  asm volatile("fence.release.sync_restrict::shared::cta.cluster; barrier.cluster.arrive.relaxed;" ::
                   : "memory");
#else
  asm volatile("barrier.cluster.arrive;" ::: "memory");
#endif
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

/// The same place in the block of that rank.
TRANSOM_INLINE char const* in_block(unsigned rank, char const* shared) {
  char const* there;
  asm("mapa.u64 %0, %1, %2;" : "=l"(there) : "l"(shared), "r"(rank));
  return there;
}
#else
TRANSOM_INLINE void sync_cluster() { sync_block(); }
TRANSOM_INLINE char const* in_block(unsigned /*rank*/, char const* shared) { return shared; }
#endif

#if defined(__HIPCC_RTC__)

// NVIDIA's versions, below, say what each of these is for.

TRANSOM_INLINE unsigned shuffle_xor(unsigned value, unsigned mask) {
  return __shfl_xor(value, mask);  // The forms with a mask of lanes came only with ROCm 6.2.
}

TRANSOM_INLINE unsigned funnel_shift(unsigned low, unsigned high, unsigned bits) {
  return __builtin_amdgcn_alignbit(high, low, bits);
}

/// Left to itself the compiler keeps sums in 64 bits, and adds several products up first. Either makes a tile
/// of sums spill.
TRANSOM_INLINE unsigned multiply_add(unsigned a, unsigned b, unsigned sum) {
  unsigned value = a * b;
  asm("" : "+v"(value));
  value += sum;
  asm("" : "+v"(value));
  return value;
}

TRANSOM_INLINE void issue_load(Vector const& /*value*/, int /*bytes*/) {}

TRANSOM_INLINE void disguise(unsigned& unit) { asm volatile("" : "+v"(unit)); }

TRANSOM_INLINE void prefetch(char const* /*from*/) {}

TRANSOM_INLINE void store_shared_if(bool condition, char* shared, int offset, Vector const& value,
                                    int bytes) {
  if (condition) store(shared + offset, value, bytes);
}

/// ROCm 6 does not see by itself that a pointer among the arguments is global. It then makes `flat` accesses,
/// which also hold up those to shared memory.
template <class T>
using InGlobal = T __attribute__((address_space(1)));
using TwoUnits = unsigned __attribute__((ext_vector_type(2)));
using FourUnits = unsigned __attribute__((ext_vector_type(4)));

TRANSOM_INLINE void store_global(char* to, Vector const& value, int bytes) {
  unsigned const* const unit = value.unit;
  if (bytes == 1) *(InGlobal<unsigned char>*)to = unit[0];
  if (bytes == 2) *(InGlobal<unsigned short>*)to = unit[0];
  if (bytes == 4) *(InGlobal<unsigned>*)to = unit[0];
  if (bytes == 8) *(InGlobal<TwoUnits>*)to = TwoUnits{unit[0], unit[1]};
  if (bytes == 16) *(InGlobal<FourUnits>*)to = FourUnits{unit[0], unit[1], unit[2], unit[3]};
}

TRANSOM_INLINE void store_global_if(bool condition, char* to, Vector const& value, int bytes) {
  if (condition) store_global(to, value, bytes);
}

TRANSOM_INLINE Vector load_global(char const* from, int bytes) {
  if (bytes == 1) return {*(InGlobal<unsigned char> const*)from};
  if (bytes == 2) return {*(InGlobal<unsigned short> const*)from};
  if (bytes == 4) return {*(InGlobal<unsigned> const*)from};
  if (bytes == 8) {
    TwoUnits const value = *(InGlobal<TwoUnits> const*)from;
    return {value.x, value.y};
  }
  FourUnits const value = *(InGlobal<FourUnits> const*)from;
  return {value.x, value.y, value.z, value.w};
}

TRANSOM_INLINE Vector load_global_if(bool condition, char const* from, int bytes) {
  return condition ? load_global(from, bytes) : Vector{};
}

#else

/// What the thread whose number differs in the bits of `mask`, within the warp, passes. All threads call it.
TRANSOM_INLINE unsigned shuffle_xor(unsigned value, unsigned mask) {
  return __shfl_xor_sync(~0U, value, mask);
}

/// The low half of `high:low` shifted right.
TRANSOM_INLINE unsigned funnel_shift(unsigned low, unsigned high, unsigned bits) {
  return __funnelshift_r(low, high, bits);
}

TRANSOM_INLINE unsigned multiply_add(unsigned a, unsigned b, unsigned sum) { return a * b + sum; }

/// No instruction. It keeps the compiler from putting a load off until its value is used, which behind a
/// store that may alias it the assembler could not undo.
TRANSOM_INLINE void issue_load(Vector const& value, int bytes) {
  TRANSOM_UNROLL
  for (int unit = 0; unit < 4 && unit * 4 < bytes; ++unit) asm volatile("" ::"r"(value.unit[unit]));
}

/// No instruction. The compiler takes the value for a new one, and so keeps nothing that it made from the
/// old.
TRANSOM_INLINE void disguise(unsigned& unit) { asm volatile("" : "+r"(unit)); }

/// Brings a cache line into L2, and waits for nothing.
TRANSOM_INLINE void prefetch(char const* from) { asm volatile("prefetch.global.L2 [%0];" ::"l"(from)); }

#define TRANSOM_STORE(instruction, address)                                                            \
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st." instruction "; }" ::"r"(int{condition}), \
               address, "r"(value.unit[0]), "r"(value.unit[1]), "r"(value.unit[2]), "r"(value.unit[3]) \
               : "memory")
#define TRANSOM_STORE_IF(space, address)                                  \
  if (bytes == 1) TRANSOM_STORE(space ".u8 [%1], %2", address);           \
  if (bytes == 2) TRANSOM_STORE(space ".u16 [%1], %2", address);          \
  if (bytes == 4) TRANSOM_STORE(space ".u32 [%1], %2", address);          \
  if (bytes == 8) TRANSOM_STORE(space ".v2.u32 [%1], {%2, %3}", address); \
  if (bytes == 16) TRANSOM_STORE(space ".v4.u32 [%1], {%2, %3, %4, %5}", address)

/// A store to shared memory under a predicate. Given an `if`, the compiler moves the address arithmetic
/// inside it, and so repeats for every store what could have been shared.
TRANSOM_INLINE void store_shared_if(bool condition, char* shared, int offset, Vector const& value,
                                    int bytes) {
  auto const to = static_cast<unsigned>(__cvta_generic_to_shared(shared)) + offset;
  TRANSOM_STORE_IF("shared", "r"(to));
}

TRANSOM_INLINE void store_global(char* to, Vector const& value, int bytes) { store(to, value, bytes); }

/// Under a predicate, for the same reason.
TRANSOM_INLINE void store_global_if(bool condition, char* to, Vector const& value, int bytes) {
  TRANSOM_STORE_IF("global", "l"(to));
}

// A vector load asks L2 for the 256 bytes around it, which the next tile would want anyway: on an H100 that
// gains 1 to 4% where runs are not aligned to them. A kernel that only reads does without: on an H200 the
// request would cost it up to 7%.
#if __CUDA_ARCH__ >= 800 && !defined(TRANSOM_NO_PREFETCH)
#define TRANSOM_VECTOR_LOAD ".L2::256B.v4.u32"
#else
#define TRANSOM_VECTOR_LOAD ".v4.u32"
#endif

// The kernel before one that starts early can still be writing, so nothing is read-only (`.nc`) for that.
#if defined(TRANSOM_OVERLAPS)
#define TRANSOM_READ_ONLY
#else
#define TRANSOM_READ_ONLY ".nc"
#endif

/// A load of memory that no thread of this launch writes.
TRANSOM_INLINE Vector load_global(char const* from, int bytes) {
  if (bytes == 16) {
    Vector value;
    asm("ld.global" TRANSOM_READ_ONLY TRANSOM_VECTOR_LOAD " {%0, %1, %2, %3}, [%4];"
        : "=r"(value.unit[0]), "=r"(value.unit[1]), "=r"(value.unit[2]), "=r"(value.unit[3])
        : "l"(from));
    return value;
  }
  return load(from, bytes);
}

/// A load under a predicate, else zeros, for the reason that `store_shared_if` has. The thread may go on to
/// overwrite what it loaded, as in `a = a + b`, so this is not a read-only (`.nc`) load.
TRANSOM_INLINE Vector load_global_if(bool condition, char const* from, int bytes) {
  Vector value{};
#define TRANSOM_LOAD(instruction)                                                  \
  asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p ld.global" instruction ", [%2]; }" \
      : "+r"(value.unit[0])                                                        \
      : "r"(int{condition}), "l"(from))
  if (bytes == 1) TRANSOM_LOAD(".u8 %0");
  if (bytes == 2) TRANSOM_LOAD(".u16 %0");
  if (bytes == 4) TRANSOM_LOAD(".u32 %0");
#undef TRANSOM_LOAD
  if (bytes == 8) {
    asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.v2.u32 {%0, %1}, [%3]; }"
        : "+r"(value.unit[0]), "+r"(value.unit[1])
        : "r"(int{condition}), "l"(from));
  }
  if (bytes == 16) {
    asm("{ .reg .pred p; setp.ne.u32 p, %4, 0; @p ld.global" TRANSOM_VECTOR_LOAD " {%0, %1, %2, %3}, [%5]; }"
        : "+r"(value.unit[0]), "+r"(value.unit[1]), "+r"(value.unit[2]), "+r"(value.unit[3])
        : "r"(int{condition}), "l"(from));
  }
  return value;
}

#endif

}  // namespace transom::kernels

#endif
