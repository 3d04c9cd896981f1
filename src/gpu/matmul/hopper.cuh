// Hopper's instructions, by name: barriers in shared memory, the bulk copy engine (TMA), clusters and
// `wgmma`. They need the target sm_90a. Shared memory is named by 32-bit addresses.
#pragma once

#include "math/arithmetic.hpp"

#if defined(__CUDACC_RTC__)

/// One block to a multiprocessor. Those of a cluster run together, and can reach one another's shared memory.
#define TRANSOM_CLUSTER_KERNEL(name, threads, cluster, Arguments)                          \
  extern "C" __global__ void __launch_bounds__(threads, 1) __cluster_dims__(cluster, 1, 1) \
      name(__grid_constant__ Arguments const arguments)

namespace transom::kernels::hopper {

using math::Uint64;

TRANSOM_INLINE void init_barrier(unsigned barrier, unsigned arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

/// Makes new barriers visible to the copy engine and to the cluster's other blocks.
TRANSOM_INLINE void publish_barriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

/// Until the barrier has completed the phase of this parity. A new one counts as having completed an odd
/// phase.
TRANSOM_INLINE void wait(unsigned barrier, unsigned parity) {
  asm volatile(
      "{ .reg .pred done; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
      " @!done bra AGAIN; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

/// Arrives, and makes the phase wait for so many copied bytes too.
TRANSOM_INLINE void arrive_expecting(unsigned barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

/// At that address in block `rank` of the cluster.
TRANSOM_INLINE void arrive_in(unsigned rank, unsigned barrier) {
  asm volatile(
      "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
      " mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

#define TRANSOM_BULK_COPY "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"

TRANSOM_INLINE void bulk_copy(unsigned to, char const* from, unsigned bytes, unsigned barrier) {
  asm volatile(TRANSOM_BULK_COPY " [%0], [%1], %2, [%3];" ::"r"(to), "l"(from), "r"(bytes), "r"(barrier)
               : "memory");
}

/// One read of L2, to the same address and barrier in both blocks of the cluster.
TRANSOM_INLINE void bulk_copy_to_both(unsigned to, char const* from, unsigned bytes, unsigned barrier) {
  asm volatile(TRANSOM_BULK_COPY ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(to), "l"(from),
               "r"(bytes), "r"(barrier), "h"(static_cast<unsigned short>(0b11))
               : "memory");
}

TRANSOM_INLINE void sync_cluster() {
  asm volatile("barrier.cluster.arrive.release; barrier.cluster.wait.acquire;" ::: "memory");
}

template <int registers>
TRANSOM_INLINE void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(registers));
}

template <int registers>
TRANSOM_INLINE void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(registers));
}

/// How `wgmma` is told of swizzled rows of 128 bytes: their address, the 1,024 bytes from one eight to the
/// next, and the kind of swizzle. Addresses and distances are in units of 16 bytes.
TRANSOM_INLINE Uint64 describe_rows(unsigned address) {
  return (address & 0x3FFFF) >> 4 | Uint64{1} << 16 | Uint64{1024 / 16} << 32 | Uint64{1} << 62;
}

inline constexpr int thread_sums = 128;
using Sums = unsigned[thread_sums];

/// `wgmma` writes registers behind the compiler's back, so no ordinary use of them may be moved past this.
TRANSOM_INLINE void pin(Sums& sums) {
  TRANSOM_UNROLL
  for (unsigned& sum : sums) asm volatile("" : "+r"(sum)::"memory");
}

TRANSOM_INLINE void begin_wgmma() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
TRANSOM_INLINE void commit_wgmma() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Until no more than so many committed groups are unfinished.
template <int pending>
TRANSOM_INLINE void await_wgmma() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

// clang-format off
#define TRANSOM_SUM_NAMES \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, " \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, " \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, " \
  "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, " \
  "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, " \
  "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define TRANSOM_4_SUMS(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3])
#define TRANSOM_16_SUMS(i) TRANSOM_4_SUMS(i), TRANSOM_4_SUMS(i + 4), TRANSOM_4_SUMS(i + 8), TRANSOM_4_SUMS(i + 12)
#define TRANSOM_32_SUMS(i) TRANSOM_16_SUMS(i), TRANSOM_16_SUMS(i + 16)
#define TRANSOM_WGMMA(types)                                                                                  \
  asm volatile("wgmma.mma_async.sync.aligned.m64n256k32.s32" types " {" TRANSOM_SUM_NAMES "}, %128, %129, 1;" \
               : TRANSOM_32_SUMS(0), TRANSOM_32_SUMS(32), TRANSOM_32_SUMS(64), TRANSOM_32_SUMS(96)            \
               : "l"(a), "l"(b))
// clang-format on

/// Starts adding 32 steps of K to the warpgroup's 64 x 256 sums. Without `.satfinite`, they wrap.
template <bool a_signed, bool b_signed>
TRANSOM_INLINE void multiply_add(Sums& sums, Uint64 a, Uint64 b) {
  if constexpr (a_signed && b_signed) TRANSOM_WGMMA(".s8.s8");
  if constexpr (a_signed && !b_signed) TRANSOM_WGMMA(".s8.u8");
  if constexpr (!a_signed && b_signed) TRANSOM_WGMMA(".u8.s8");
  if constexpr (!a_signed && !b_signed) TRANSOM_WGMMA(".u8.u8");
}

}  // namespace transom::kernels::hopper
#endif
