// The inner loops of a matmul, for the instruction set in use. Each multiplies blocks whose types and
// layouts already suit it.
#pragma once

#include <cstdint>

#include "cpu/matmul/block.hpp"

namespace transom::cpu {

/// What a kernel multiplies, and what it sums in. Integer sums wrap.
enum class Arithmetic {
  /// Into int32, four products in each lane at once. These say whether `a` and then `b` is signed.
  int8_int8_quads,
  int8_uint8_quads,
  uint8_int8_quads,
  uint8_uint8_quads,
  int16_pairs,  ///< Into int32, two products in each lane at once.
  int32,
  int32_widened,  ///< int64 elements whose values fit int32.
  int64,
  float32,
  float64,
};

/// Sets `out` to `a` times `b`, or adds that to it.
using BlockMatmul = void (*)(MatrixBlock const& out, MatrixBlock const& a, MatrixBlock const& b, bool add);

/// The packed kernels take rows in groups that divide this, and so do the others.
inline constexpr std::int64_t row_group = 12;

/// A row of a packed panel divides this.
inline constexpr std::int64_t widest_panel_bytes = 256;

/// Quads, pairs and `int32_widened` have only the last two, and only where the processor has the
/// instructions.
struct MatmulKernels {
  BlockMatmul direct = nullptr;  ///< The rows of `out` and `b` are contiguous.
  BlockMatmul dots = nullptr;    ///< The rows of `a` and the columns of `b` are.
  /// The rows of `out` and `a` are, and `b` is what `pack` returned. Pairs and quads read each row of `a` to
  /// the end of a lane, and ignore the excess.
  BlockMatmul packed = nullptr;
  /// Cuts a block with contiguous rows into panels of columns, each of which `packed` reads from end to end.
  MatrixBlock (*pack)(std::byte* to, MatrixBlock const& b) = nullptr;
};

MatmulKernels matmul_kernels(Arithmetic arithmetic);

/// The OR of so many 8-byte words. If `changes`, each is first XORed with itself shifted up a bit.
std::uint64_t or_of_words(std::byte const* from, std::int64_t words, bool changes);

}  // namespace transom::cpu
