// Chooses the instruction sets that kernels are compiled for. Include it before any of Highway's headers.
//
// Moving bytes gains nothing from the later extensions of AVX-512 or NEON, and each target costs a
// compilation of every kernel. Vectors whose length is unknown until run time cannot be kept in arrays, as
// blocks are.
#pragma once

// Highway numbers its targets with bits, better ones lower, and gives each architecture a range of them.
// Ranges rather than names also leave out the targets of releases newer than this file.
#define TRANSOM_TARGETS_BEYOND_AVX512 (HWY_AVX3 - 1)
#define TRANSOM_TARGETS_BEYOND_NEON ((HWY_NEON - 1) & ~((2LL << HWY_HIGHEST_TARGET_BIT_X86) - 1))

// An instrumented kernel takes several times as long to compile, and all targets share one source. Races do
// not depend on the vectors at all.
#if defined(__SANITIZE_THREAD__)
#define TRANSOM_TARGETS_NOT_SANITIZED (HWY_SSE4 | HWY_AVX3)
#elif defined(__SANITIZE_ADDRESS__)
#define TRANSOM_TARGETS_NOT_SANITIZED HWY_SSE4
#else
#define TRANSOM_TARGETS_NOT_SANITIZED 0
#endif

#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS                                                           \
  (TRANSOM_TARGETS_BEYOND_AVX512 | HWY_SSSE3 | TRANSOM_TARGETS_BEYOND_NEON | HWY_RVV | \
   TRANSOM_TARGETS_NOT_SANITIZED)
#endif

// Of the target that is being compiled. The others only emulate vectors.
#define TRANSOM_TARGET_HAS_VECTORS (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)

#include <hwy/targets.h>
