// The scheme in which a factor's planes are its residues modulo some coprime numbers of up to 256, as in
// Ozaki's scheme II (arXiv:2504.08009).
//
// Each small modulus takes one product of planes, whose sums are at once reduced to bytes again. The moduli
// multiply to over twice the largest true sum, so by the Chinese remainder theorem those bytes determine it.
#pragma once

#include "gpu/matmul/split_planes.cuh"
#include "gpu/matmul/tensor_item.cuh"

namespace transom::kernels {

TRANSOM_INLINE unsigned multiply_high(unsigned a, unsigned b) {
  return static_cast<unsigned>(Uint64{a} * b >> 32);
}

/// The lowest bytes of four numbers.
template <class Number>
TRANSOM_INLINE unsigned four_bytes(Number const& number) {
  return pick_bytes(pick_bytes(number(0), number(1), 0x40), pick_bytes(number(2), number(3), 0x40), 0x5410);
}

struct ByResidues {
  TRANSOM_INLINE static bool is_chosen(Choice const& choice) { return choice.takes_residues(); }

  /// A word is congruent to the dot product of its bytes and their weights, which is under 2^20.
  template <Split const& split, class Put>
  TRANSOM_INLINE static void pack(SplitArguments const& arguments, RowWords* words, Put const& put) {
    TRANSOM_UNROLL
    for (int i = 0; i < split_thread_rows(split.word); ++i) {
      TRANSOM_UNROLL
      for (Value& word : words[i]) {
        Uint64 const number = as_number(word);
        word = as_word((number >> 63 != 0 ? number + arguments.excess : number) ^ arguments.sign);
      }
      TRANSOM_NO_UNROLL
      for (int plane = 0; plane < arguments.count; ++plane) {
        SmallModulus const modulus = arguments.moduli[plane];
        Vector residues;
        TRANSOM_UNROLL
        for (int unit = 0; unit < 4; ++unit) {
          residues.unit[unit] = four_bytes([&](int at) {
            Value const& word = words[i][unit * 4 + at];
            unsigned sum = dot_bytes(word.unit[0], modulus.byte_weights[0], modulus.bias);
            if (split.word == 8) sum = dot_bytes(word.unit[1], modulus.byte_weights[1], sum);
            return sum - multiply_high(sum, modulus.reciprocal) * modulus.value;
          });
        }
        put(plane, i, residues);
      }
    }
  }

  template <TensorShape const& shape, class Multiply, class Shift, class Flush>
  TRANSOM_INLINE static void for_each_product(TensorArguments const& arguments, Item const& item, Limbs /*a*/,
                                              Limbs /*b*/, Multiply const& multiply, Shift const& /*shift*/,
                                              Flush const& flush) {
    multiply(item.part, item.part, 0, arguments.term_blocks);
    flush(0);
  }

  /// Stores the residues of a strip in patches.
  template <TensorShape const& shape, int groups>
  TRANSOM_INLINE static void epilogue(TensorArguments const& arguments, Item const& item, Strip const& strip,
                                      int /*diagonal*/, bool /*adds*/) {
    constexpr int together = patch_columns / 8;
    unsigned const modulus = arguments.moduli[item.part];
    unsigned const reciprocal = ~0U / modulus;
    char* const start = output_of(arguments, item) + strip.top / patch_rows * arguments.out.row_stride +
                        strip.left / patch_columns * patch_bytes + strip.lane * 16;
    TRANSOM_UNROLL
    for (int first = 0; first < groups; first += together) {
      Vector residues{};
      TRANSOM_UNROLL
      for (int group = 0; group < together; ++group) {
        residues.unit[group] = four_bytes([&](int at) {
          unsigned const sum = strip.sums[(first + group) * 4 + at];
          unsigned const rest = sum - multiply_high(sum, reciprocal) * modulus;  // Under twice the modulus.
          return lesser(rest, rest - modulus);
        });
      }
      store_global_if(strip.top < arguments.m && strip.left + first * 8 < arguments.n,
                      start + first / together * patch_bytes, residues, 16);
    }
  }
};

/// A sum of small multiples of 64-bit numbers, whose halves are kept apart so that nothing carries.
struct WideSum {
  Uint64 low = 0;
  Uint64 high = 0;

  TRANSOM_INLINE void add(unsigned times, Uint64 number) {
    low += Uint64{times} * static_cast<unsigned>(number);
    high += Uint64{times} * static_cast<unsigned>(number >> 32);
  }

  [[nodiscard]] TRANSOM_INLINE Uint64 wrapped() const { return (high << 32) + low; }

  /// It is under 2^14 times the modulus, so floats give the quotient, or 1 more.
  [[nodiscard]] TRANSOM_INLINE Uint64 modulo(Uint64 modulus, float reciprocal) const {
    float const ratio = (static_cast<float>(high) * 0x1p32F + static_cast<float>(low)) * reciprocal;
    WideSum multiple;
    multiple.add(static_cast<unsigned>(ratio + 0x1p-5F), modulus);
    Int64 const top =
        static_cast<Int64>(high - multiple.high) + (static_cast<Int64>(low - multiple.low) >> 32);
    return wrapped() - multiple.wrapped() + (top < 0 ? modulus : 0);
  }
};

/// The true sum is that of the residues times their weights, less the nearest multiple of M.
template <Join const& join>
TRANSOM_INLINE Uint64 joined(JoinArguments const& arguments, unsigned const* units, int byte, Uint64 before) {
  WideSum sum;
  sum.add(1, before);
  unsigned multiples = 1U << (fraction_bits - 1);
  TRANSOM_UNROLL
  for (int at = 0; at < join.count; ++at) {
    unsigned const residue = pick_bytes(units[at], 0, 0x4440 + byte);
    sum.add(residue, arguments.weights[at].value);
    multiples += residue * arguments.weights[at].fraction;
  }
  sum.add(multiples >> fraction_bits, arguments.minus_product);
  return join.wraps != 0 ? sum.wrapped() : sum.modulo(arguments.modulus, arguments.reciprocal);
}

/// A thread takes one unit of a patch for each modulus, which is two neighbours in each of two rows.
template <Join const& join>
TRANSOM_INLINE void join_residues(JoinArguments const& arguments) {
  if (!arguments.choice.takes_residues()) return;
  constexpr unsigned patch_threads = patch_bytes / 4;
  constexpr unsigned block_patches = matmul_threads / patch_threads;
  unsigned const thread = thread_index(matmul_threads) % patch_threads;
  int const word = join.out_word;
  int const width = join.in_pairs != 0 ? 2 : 1;
  TRANSOM_NO_UNROLL
  for (unsigned patch = block_index() * block_patches + thread_index(matmul_threads) / patch_threads;
       patch < arguments.patches; patch += arguments.blocks * block_patches) {
    next_pass();
    char const* const from = arguments.residues + Int64{patch} * patch_bytes + thread * 4;
    unsigned units[max_moduli];
    TRANSOM_UNROLL
    for (int at = 0; at < join.count; ++at)
      units[at] = load_global(from + at * arguments.plane_stride, 4).unit[0];

    unsigned number = patch;
    Int64 const left =
        Int64{divmod(number, arguments.patches_across)} * patch_columns + thread % 4 * 8 + thread / 4 % 4 * 2;
    Int64 const top = Int64{divmod(number, arguments.patches_down)} * patch_rows + thread / 16;
    char* const matrix = matrix_at(arguments.out, arguments.batch, number);
    TRANSOM_UNROLL
    for (int byte = 0; byte < 4; byte += width) {
      Int64 const row = top + byte / 2 * 8;
      Int64 const column = left + byte % 2;
      bool const is_inside = row < arguments.m && column < arguments.n;
      char* const to = matrix + row * arguments.out.row_stride + column * arguments.out.column_stride;
      Vector const old = load_global_if(is_inside && arguments.adds != 0, to, width * word);
      Vector totals{};
      TRANSOM_UNROLL
      for (int step = 0; step < width; ++step) {
        Uint64 const before = as_number(extract_word(old, step * word, word));
        insert_word(totals, step * word, as_word(joined<join>(arguments, units, byte + step, before)), word);
      }
      store_global_if(is_inside, to, totals, width * word);
    }
  }
}

}  // namespace transom::kernels
