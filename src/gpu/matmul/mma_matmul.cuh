// Multiplies planes with `mma.sync`, on NVIDIA GPUs from sm_80.
//
// A block takes one item of 128 x 128, and each of its eight warps 64 x 32 of that. All threads copy the
// blocks of the planes into a ring of three stages, two ahead of the arithmetic. Operands go from there to
// registers.
#pragma once

#include "gpu/matmul/tensor_item.cuh"

#if defined(__CUDACC_RTC__)
namespace transom::kernels {

namespace ampere {

/// 16 bytes, without passing through registers.
TRANSOM_INLINE void start_copy(unsigned to, char const* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

TRANSOM_INLINE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Until no more than so many of this thread's committed groups are unfinished.
template <int pending>
TRANSOM_INLINE void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

/// Each lane names a vector. Unit i of the result is this lane's share of those that lanes 8i to 8i + 7
/// named.
TRANSOM_INLINE Vector load_fragments(unsigned address) {
  Vector value;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(value.unit[0]), "=r"(value.unit[1]), "=r"(value.unit[2]), "=r"(value.unit[3])
               : "r"(address)
               : "memory");
  return value;
}

/// Adds 32 steps of K to the warp's 16 x 8 sums. Without `.satfinite`, they wrap.
template <bool a_signed, bool b_signed>
TRANSOM_INLINE void multiply_add(unsigned* sums, Vector const& a, unsigned const* b) {
#define TRANSOM_MMA(types)                                                            \
  asm volatile("mma.sync.aligned.m16n8k32.row.col.s32" types                          \
               ".s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])           \
               : "r"(a.unit[0]), "r"(a.unit[1]), "r"(a.unit[2]), "r"(a.unit[3]), "r"(b[0]), "r"(b[1]))
  if constexpr (a_signed && b_signed) TRANSOM_MMA(".s8.s8");
  if constexpr (a_signed && !b_signed) TRANSOM_MMA(".s8.u8");
  if constexpr (!a_signed && b_signed) TRANSOM_MMA(".u8.s8");
  if constexpr (!a_signed && !b_signed) TRANSOM_MMA(".u8.u8");
#undef TRANSOM_MMA
}

}  // namespace ampere

struct WarpTile {
  static constexpr int strips = 4;
  static constexpr int groups = 4;

  unsigned shared;
  unsigned top;  ///< This and the next are in the block's tile.
  unsigned left;
  unsigned sums[strips][groups * 4] = {};

  [[nodiscard]] TRANSOM_INLINE unsigned stage_of(unsigned block) const {
    return shared + block % mma_stages * 2 * plane_block_bytes;
  }

  /// A group is committed even past the end, so that the number to wait for is always the same.
  TRANSOM_INLINE void fetch(char const* a, char const* b, unsigned block, unsigned blocks) const {
    if (block < blocks) {
      TRANSOM_UNROLL
      for (int pass = 0; pass < plane_block_bytes / (mma_threads * 16); ++pass) {
        unsigned const at = (thread_index(mma_threads) + pass * mma_threads) * 16;
        ampere::start_copy(stage_of(block) + at, a + Int64{block} * plane_block_bytes + at);
        ampere::start_copy(stage_of(block) + plane_block_bytes + at,
                           b + Int64{block} * plane_block_bytes + at);
      }
    }
    ampere::commit_copies();
  }

  template <bool a_signed, bool b_signed>
  TRANSOM_INLINE void multiply(unsigned stage) {
    unsigned const lane = thread_index(mma_threads) % 32;
    TRANSOM_UNROLL
    for (unsigned vector = 0; vector < plane_side / 16; vector += 2) {
      Vector b[groups / 2];
      TRANSOM_UNROLL
      for (int pair = 0; pair < groups / 2; ++pair) {
        b[pair] = ampere::load_fragments(stage + plane_block_bytes + (left + pair * 16) * plane_side +
                                         swizzled(lane % 8 + lane / 16 * 8, vector + lane / 8 % 2));
      }
      TRANSOM_UNROLL
      for (int strip = 0; strip < strips; ++strip) {
        Vector const a = ampere::load_fragments(stage + (top + strip * 16) * plane_side +
                                                swizzled(lane % 16, vector + lane / 16));
        TRANSOM_UNROLL
        for (int group = 0; group < groups; ++group) {
          ampere::multiply_add<a_signed, b_signed>(sums[strip] + group * 4, a,
                                                   b[group / 2].unit + group % 2 * 2);
        }
      }
    }
  }

  template <bool a_signed, bool b_signed>
  TRANSOM_INLINE void run(char const* a, char const* b, unsigned blocks) {
    TRANSOM_UNROLL
    for (unsigned block = 0; block < mma_stages - 1; ++block) fetch(a, b, block, blocks);
    TRANSOM_NO_UNROLL
    for (unsigned block = 0; block < blocks; ++block) {
      ampere::await_copies<mma_stages - 2>();
      sync_block();  // This block has arrived for all, and all have done with the stage before it.
      fetch(a, b, block + mma_stages - 1, blocks);
      multiply<a_signed, b_signed>(stage_of(block));
    }
    sync_block();
  }
};

template <TensorShape const& shape, class Scheme>
TRANSOM_INLINE void mma_matmul(TensorArguments const& arguments, char* shared) {
  if (!Scheme::is_chosen(arguments.choice)) return;
  Limbs const a_limbs = limbs_of(shape.a, arguments.a.summary);
  Limbs const b_limbs = limbs_of(shape.b, arguments.b.summary);
  Item const item = item_at(arguments, block_index(), 16);
  char const* const a = blocks_at(arguments.a, arguments.batch, item, item.row_tile, arguments.m);
  char const* const b = blocks_at(arguments.b, arguments.batch, item, item.column_tile, arguments.n);
  unsigned const thread = thread_index(mma_threads);
  WarpTile warp{static_cast<unsigned>(__cvta_generic_to_shared(shared)), thread / 128 * 64,
                thread / 32 % 4 * 32};
  bool adds = arguments.adds != 0;
  Scheme::template for_each_product<shape>(
      arguments, item, a_limbs, b_limbs,
      [&](int i, int j, unsigned first, unsigned blocks) {
        Int64 const skipped = Int64{first} * plane_block_bytes;
        with_signs<shape>(a_limbs.is_signed(i), b_limbs.is_signed(j), warp,
                          a + i * arguments.a.plane_stride + skipped,
                          b + j * arguments.b.plane_stride + skipped, blocks);
      },
      [&] {
        TRANSOM_UNROLL
        for (auto& strip : warp.sums) {
          TRANSOM_UNROLL
          for (unsigned& sum : strip) sum <<= 8;
        }
      },
      [&](int diagonal) {
        TRANSOM_UNROLL
        for (int strip = 0; strip < WarpTile::strips; ++strip) {
          Scheme::template epilogue<shape, WarpTile::groups>(
              arguments, item,
              {Int64{item.row_tile} * plane_side + warp.top + strip * 16,
               Int64{item.column_tile} * plane_side + warp.left, thread % 32, warp.sums[strip]},
              diagonal, adds);
          TRANSOM_UNROLL
          for (unsigned& sum : warp.sums[strip]) sum = 0;
        }
        adds = true;
      });
}

}  // namespace transom::kernels
#endif
