// Multiplies planes on Hopper's tensor cores.
//
// A block stays on its multiprocessor and takes one item after another. It has three warpgroups. One thread
// of the first, the *producer*, has the copy engine fill a ring of stages in shared memory. The other two,
// the *consumers*, each multiply 64 rows by 256 columns straight from there. Two barriers for each stage,
// "full" and "empty", are all that they say to each other, so the producer runs ahead into the next item
// while sums are being stored.
//
// In a cluster of two, the blocks share their columns. Each fetches half of them for both, which saves a
// third of the traffic from L2.
#pragma once

#include "gpu/matmul/hopper.cuh"
#include "gpu/matmul/tensor_item.cuh"

#if defined(__CUDACC_RTC__)
namespace transom::kernels {

inline constexpr unsigned warpgroup = 128;
inline constexpr unsigned stage_bytes = 3 * plane_block_bytes;

/// After a shuffle the compiler knows that the whole warp agrees, and keeps the value rather than work it out
/// again.
TRANSOM_INLINE unsigned warp_uniform(unsigned value) { return __shfl_sync(~0U, value, 0); }

/// One side's place in the ring of stages.
struct Ring {
  unsigned base;
  unsigned stage = 0;
  unsigned parity = 0;

  [[nodiscard]] TRANSOM_INLINE unsigned a() const { return base + stage * stage_bytes; }
  [[nodiscard]] TRANSOM_INLINE unsigned b() const { return a() + plane_block_bytes; }
  [[nodiscard]] TRANSOM_INLINE unsigned full() const {
    return base + wgmma_stages * stage_bytes + stage * 16;
  }
  [[nodiscard]] TRANSOM_INLINE unsigned empty() const { return full() + 8; }

  TRANSOM_INLINE void advance() {
    stage = (stage + 1) % wgmma_stages;
    parity ^= stage == 0 ? 1 : 0;
  }
};

/// Calls `work(item, this block's row of blocks)`.
template <TensorShape const& shape, class Work>
TRANSOM_INLINE void for_each_item(TensorArguments const& arguments, Work const& work) {
  TRANSOM_NO_UNROLL
  for (unsigned number = block_index() / shape.cluster; number < arguments.items;
       number += gridDim.x / shape.cluster) {
    Item const item = item_at(arguments, number, 16 / shape.cluster);
    work(item, item.row_tile * shape.cluster + block_index() % shape.cluster);
  }
}

template <TensorShape const& shape, class Scheme>
TRANSOM_INLINE void produce(TensorArguments const& arguments, Limbs a_limbs, Limbs b_limbs, Ring ring) {
  unsigned const rank = block_index() % shape.cluster;
  for_each_item<shape>(arguments, [&](Item const& item, unsigned row_block) {
    char const* const a = blocks_at(arguments.a, arguments.batch, item, row_block, arguments.m);
    auto const columns = [&](unsigned half) {
      return blocks_at(arguments.b, arguments.batch, item, item.column_tile * 2 + half, arguments.n);
    };
    char const* const b[2] = {columns(rank), columns(1)};
    auto const fetch = [&](int i, int j, unsigned first, unsigned blocks) {
      TRANSOM_NO_UNROLL
      for (unsigned block = first; block < first + blocks; ++block, ring.advance()) {
        Int64 const in_a = i * arguments.a.plane_stride + Int64{block} * plane_block_bytes;
        Int64 const in_b = j * arguments.b.plane_stride + Int64{block} * plane_block_bytes;
        hopper::wait(ring.empty(), ring.parity ^ 1);
        hopper::arrive_expecting(ring.full(), stage_bytes);
        hopper::bulk_copy(ring.a(), a + in_a, plane_block_bytes, ring.full());
        if constexpr (shape.cluster == 2) {
          hopper::bulk_copy_to_both(ring.b() + rank * plane_block_bytes, b[0] + in_b, plane_block_bytes,
                                    ring.full());
        } else {
          hopper::bulk_copy(ring.b(), b[0] + in_b, plane_block_bytes, ring.full());
          hopper::bulk_copy(ring.b() + plane_block_bytes, b[1] + in_b, plane_block_bytes, ring.full());
        }
      }
    };
    Scheme::template for_each_product<shape>(arguments, item, a_limbs, b_limbs, fetch, [] {}, [](int) {});
  });
}

template <TensorShape const& shape>
struct Consumer {
  Ring ring;
  unsigned first_row;  ///< In the block of `a`.
  hopper::Sums sums = {};

  /// A stage is written for the whole cluster, so every block's producer must hear that it is free.
  TRANSOM_INLINE static void release(unsigned barrier) {
    unsigned const thread = thread_index(wgmma_threads) % warpgroup;
    if (thread < shape.cluster) hopper::arrive_in(thread, barrier);
  }

  /// A stage's `wgmma`s are started before those of the one before have ended, so the tensor cores never
  /// idle.
  template <bool a_signed, bool b_signed>
  TRANSOM_INLINE void run(unsigned blocks) {
    // If the loop could be skipped, the compiler would copy the sums after it, and so wait for every `wgmma`.
    __builtin_assume(blocks > 0);
    unsigned previous = 0;
    hopper::pin(sums);
    TRANSOM_NO_UNROLL
    for (unsigned block = 0; block < blocks; ++block, ring.advance()) {
      hopper::wait(ring.full(), ring.parity);
      Uint64 const a = hopper::describe_rows(ring.a() + first_row * plane_side);
      Uint64 const b = hopper::describe_rows(ring.b());
      hopper::begin_wgmma();
      TRANSOM_UNROLL
      for (int vector = 0; vector < plane_side / 16; vector += 2) {
        hopper::multiply_add<a_signed, b_signed>(sums, a + vector, b + vector);
      }
      hopper::commit_wgmma();
      hopper::await_wgmma<1>();
      if (block > 0) release(previous);
      previous = ring.empty();
    }
    hopper::await_wgmma<0>();
    hopper::pin(sums);
    release(previous);
  }
};

template <TensorShape const& shape, class Scheme>
TRANSOM_INLINE void consume(TensorArguments const& arguments, Limbs a_limbs, Limbs b_limbs, Ring ring) {
  unsigned const warp = warp_uniform((thread_index(wgmma_threads) - warpgroup) / 32);
  Consumer<shape> consumer{ring, warp / 4 * 64};
  for_each_item<shape>(arguments, [&](Item const& item, unsigned row_block) {
    bool adds = arguments.adds != 0;
    Scheme::template for_each_product<shape>(
        arguments, item, a_limbs, b_limbs,
        [&](int i, int j, unsigned /*first*/, unsigned blocks) {
          with_signs<shape>(a_limbs.is_signed(i), b_limbs.is_signed(j), consumer, blocks);
        },
        [&] {
          TRANSOM_UNROLL
          for (unsigned& sum : consumer.sums) sum <<= 8;
        },
        [&](int diagonal) {
          Strip const strip{Int64{row_block} * plane_side + warp * 16,
                            Int64{item.column_tile} * 2 * plane_side, thread_index(wgmma_threads) % 32,
                            consumer.sums};
          Scheme::template epilogue<shape, hopper::thread_sums / 4>(arguments, item, strip, diagonal, adds);
          adds = true;
          TRANSOM_UNROLL
          for (unsigned& sum : consumer.sums) sum = 0;
        });
  });
}

template <TensorShape const& shape, class Scheme>
TRANSOM_INLINE void wgmma_matmul(TensorArguments const& arguments, char* shared) {
  if (!Scheme::is_chosen(arguments.choice)) return;
  // The swizzle is by address, and repeats every 1,024 bytes.
  Ring const ring{warp_uniform(round_up(static_cast<unsigned>(__cvta_generic_to_shared(shared)), 1024U))};
  unsigned const thread = thread_index(wgmma_threads);
  if (thread < wgmma_stages) {
    Ring const mine{ring.base, thread};
    hopper::init_barrier(mine.full(), 1);
    hopper::init_barrier(mine.empty(), 2 * shape.cluster);
    hopper::publish_barriers();
  }
  Limbs const a_limbs = limbs_of(shape.a, arguments.a.summary);
  Limbs const b_limbs = limbs_of(shape.b, arguments.b.summary);
  hopper::sync_cluster();

  if (thread < warpgroup) {
    hopper::give_up_registers<56>();
    if (thread == 0) produce<shape, Scheme>(arguments, a_limbs, b_limbs, ring);
  } else {
    hopper::take_registers<224>();
    consume<shape, Scheme>(arguments, a_limbs, b_limbs, ring);
  }
  // A block must not end while the other can still arrive at its barriers.
  hopper::sync_cluster();
}

}  // namespace transom::kernels
#endif
