// What the kernels of an integer matmul on tensor cores are told.
//
// Tensor cores multiply only bytes, so each factor is split into *planes*: matrices of one byte for each
// element. A *scheme* has three policies, which are what those bytes are, which planes are multiplied, and
// what becomes of the sums. by_limbs.cuh and by_residues.cuh each have one.
#pragma once

#include "gpu/matmul/limbs.cuh"

namespace transom::kernels {

/// A plane is stored in square blocks, with K contiguous. A block is exactly what the tensor cores want in
/// shared memory, so it gets there as one contiguous copy.
inline constexpr int plane_side = 128;
inline constexpr int plane_block_bytes = plane_side * plane_side;

/// Where a vector of 16 bytes along K lies in a block. Swizzling puts the same vector of 8 rows into 8
/// different sets of banks.
TRANSOM_INLINE constexpr unsigned swizzled(unsigned row, unsigned vector) {
  return row * plane_side + (vector ^ row % 8) * 16;
}

/// The planes of one factor, with the rows of `a` or the columns of `b` as their rows.
struct Planes {
  Stack stack;  ///< Its strides step from one block to the next.
  Int64 plane_stride;
  unsigned* summary;  ///< Of all the values' limbs. Not kept if they have just one.
};

/// Residues take the same time for any values, and limbs less for small ones. The host never learns the
/// values, so it queues the kernels of both, and those of the slower scheme end at once.
struct Choice {
  static constexpr int always_residues = 0;
  static constexpr int always_limbs = 64;

  unsigned const* summaries;  ///< Of `a` and of `b`.
  LimbType a;
  LimbType b;
  int most_pairs;  ///< Of limbs, for them to be the quicker.

  [[nodiscard]] TRANSOM_INLINE bool takes_residues() const {
    if (most_pairs == always_residues || most_pairs == always_limbs) return most_pairs == always_residues;
    return limb_pairs(limbs_of(a, summaries).count, limbs_of(b, summaries + 1).count, 8) > most_pairs;
  }
};

/// So many products of two bytes fit in an unsigned accumulator, and so many moduli serve as many of any two
/// 64-bit numbers.
inline constexpr int most_residue_terms = 1 << 16;
inline constexpr int max_moduli = 19;

struct SmallModulus {
  unsigned value;
  unsigned reciprocal;       ///< 2^32 over that, and 1 more.
  unsigned byte_weights[2];  ///< The residues of the powers of 256, a byte each.
  unsigned bias;             ///< It undoes the flip of a sign.
};

/// The kernel that splits a factor into planes.
struct Split {
  int word;
  int along_k;  ///< Whether neighbouring threads load along K, rather than from neighbouring rows.
  int vector;   ///< The words in one load.
};

/// A thread takes 16 terms of so many rows, and a block all the terms of 32 times as many.
TRANSOM_INLINE constexpr int split_thread_rows(int word) { return greater(4 / word, 1); }

struct SplitArguments {
  Stack in;  ///< Its columns are K.
  Planes planes;
  Batch batch;
  Int64 rows;
  Int64 terms;
  FastDivmod row_groups;
  FastDivmod term_blocks;
  unsigned groups;  ///< Of rows, for each block of terms and each matrix.
  unsigned blocks;
  Choice choice;
  // For residues. A word has `excess` added if its top bit is set, and is then made unsigned by `sign`.
  Uint64 excess;
  Uint64 sign;
  int count;
  SmallModulus moduli[max_moduli];
};

/// The kernels that multiply planes.
struct TensorShape {
  LimbType a;
  LimbType b;
  int result_bytes;
  int out_word;  ///< Wider than the result, if it is a partial one.
  int in_pairs;  ///< Whether two columns of the output can be written in one access.
  int cluster;   ///< How many blocks work on one item together, each on its own rows.
};

/// An *item* is a tile of the output, and one part of split-K or one small modulus.
struct TensorArguments {
  Stack out;
  Planes a;
  Planes b;
  Batch batch;
  Int64 m;
  Int64 n;
  unsigned term_blocks;
  SplitK k_splits;
  unsigned row_tiles;
  unsigned column_tiles;
  unsigned items;
  int adds;  ///< Whether the output already holds the sums over an earlier part of K.
  Choice choice;
  unsigned moduli[max_moduli];
};

/// The residues of a product lie in *patches* of 16 rows and 32 columns, with a vector for each lane that
/// had them.
inline constexpr int patch_rows = 16;
inline constexpr int patch_columns = 32;
inline constexpr int patch_bytes = patch_rows * patch_columns;

/// The kernel that joins them.
struct Join {
  int count;
  int out_word;
  int in_pairs;
  int wraps;  ///< Whether the modulus is 2^64.
};

/// With M the product of the small moduli, each has a multiple of all the others that it divides to leave 1.
/// This is that modulo the true modulus, and as a fraction of M in fixed point.
struct JoinWeight {
  Uint64 value;
  unsigned fraction;
};
inline constexpr int fraction_bits = 19;

struct JoinArguments {
  Stack out;
  char const* residues;
  Int64 plane_stride;
  Batch batch;
  Int64 m;
  Int64 n;
  FastDivmod patches_across;
  FastDivmod patches_down;
  unsigned patches;
  unsigned blocks;
  int adds;
  Choice choice;
  Uint64 modulus;
  float reciprocal;
  Uint64 minus_product;  ///< -M, modulo the true modulus.
  JoinWeight weights[max_moduli];
};

/// With `wgmma`, a block's tile is one block of `a` by two of `b`. With `mma`, it is one by one.
inline constexpr int wgmma_threads = 384;
inline constexpr int wgmma_stages = 4;
inline constexpr int wgmma_shared_bytes = wgmma_stages * 3 * plane_block_bytes + 2048;
inline constexpr int mma_threads = 256;
inline constexpr int mma_stages = 3;
inline constexpr int mma_shared_bytes = mma_stages * 2 * plane_block_bytes;

}  // namespace transom::kernels
