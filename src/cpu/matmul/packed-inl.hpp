// The kernel of large matmuls. A few rows of `a` sweep over the panels of `b`, which stay in the
// second-level cache, and the sums of those rows with one panel fill the registers.
#if defined(TRANSOM_CPU_PACKED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_PACKED_INL
#undef TRANSOM_CPU_PACKED_INL
#else
#define TRANSOM_CPU_PACKED_INL
#endif

#include <algorithm>

#include "cpu/matmul/kernels.hpp"
#include "cpu/matmul/multipliers-inl.hpp"
#include "cpu/tile/arithmetic.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

/// Left alone, GCC keeps two copies of an integer sum, and does all of a step's multiplications before any
/// addition. The sums then spill, and the loop runs at half its speed.
template <class Vector>
HWY_INLINE void keep_in_register([[maybe_unused]] Vector& sums) {
#if HWY_ARCH_X86 && TRANSOM_TARGET_HAS_VECTORS
  asm volatile("" : "+v"(sums.raw));
#endif
}

template <class Multiplier>
struct PackedKernel {
  using Lane = typename Multiplier::Lane;
  using Tag = typename Multiplier::Tag;
  using Vector = typename Multiplier::Vector;

  static constexpr std::int64_t lane_size = sizeof(Lane);
  static constexpr std::int64_t lanes = hn::MaxLanes(Tag());
  static constexpr std::int64_t vector_size = lanes * lane_size;

  /// The sums take three quarters of the registers.
  static constexpr int registers = HWY_ARCH_ARM_A64 || vector_size == 64 ? 32 : 16;
  static constexpr int rows = 6;
  static constexpr int panel_vectors = registers / (Multiplier::uses_spare ? 16 : 8);
  static constexpr std::int64_t panel_columns = panel_vectors * lanes;
  static constexpr std::int64_t panel_pitch = panel_vectors * vector_size;
  static_assert(row_group % rows == 0 && widest_panel_bytes % panel_pitch == 0);

  static constexpr std::int64_t terms = Multiplier::terms;
  static constexpr std::int64_t element_size = lane_size / terms;

  /// One vector of a panel, from so many rows of `b`. The terms that a lane has beyond them are 0.
  static HWY_INLINE void pack_vector(std::byte* to, std::byte const* from,
                                     [[maybe_unused]] std::int64_t pitch,
                                     [[maybe_unused]] std::int64_t present) {
    if constexpr (terms > 1) {
      hn::Rebind<hwy::UnsignedFromSize<element_size>, Tag> const narrow;
      Vector packed = hn::Zero(Tag());
#pragma GCC unroll 4
      for (std::int64_t term = 0; term < terms; ++term) {
        if (term >= present) break;
        Vector const row = hn::PromoteTo(Tag(), load_vector(narrow, from + term * pitch));
        packed = hn::Or(packed, hn::ShiftLeftSame(hn::Xor(row, hn::Set(Tag(), Multiplier::offset & 128)),
                                                  8 * element_size * term));
      }
      store_sums(Tag(), packed, to, false);
    } else {
      store_sums(Tag(), load_vector(Tag(), from), to, false);
    }
  }

  /// The result's rows are steps, and its column stride leads from one panel to the next.
  static MatrixBlock pack(std::byte* to, MatrixBlock const& block) {
    MatrixBlock const b = block;
    std::int64_t const steps = divide_up(b.rows, Multiplier::terms);
    MatrixBlock const panels = {to, steps, b.columns, panel_pitch, steps * panel_pitch};
    std::int64_t const whole = b.columns / lanes;
    std::int64_t const left_over = b.columns % lanes * element_size;
    for (std::int64_t step = 0; step < steps; ++step) {
      std::int64_t const present = std::min(terms, b.rows - step * terms);
      std::byte const* from = b.at(step * terms, 0);
      auto const place = [&](std::uint64_t vector) {
        return panels.at(step, vector / panel_vectors) + vector % panel_vectors * vector_size;
      };
      for (std::int64_t vector = 0; vector < whole; ++vector, from += lanes * element_size)
        pack_vector(place(vector), from, b.row_stride, present);
      if (left_over == 0) continue;
      alignas(Lane) std::byte padded[terms * vector_size]{};
      for (std::int64_t term = 0; term < present; ++term)
        std::memcpy(padded + term * vector_size, from + term * b.row_stride, left_over);
      pack_vector(place(whole), padded, vector_size, present);
    }
    return panels;
  }

  /// The rows of `a` that meet each panel, and what their sums start from.
  struct Rows {
    std::byte const* data[rows];
    Lane start[rows];
  };

  /// `rows` rows of `Vectors` vectors.
  template <int Vectors>
  static HWY_NOINLINE void multiply_panel(std::byte* out, std::int64_t out_pitch, Rows const& a,
                                          std::byte const* b, std::int64_t steps, bool add) {
    Vector sums[rows][Vectors];
    Vector spare[rows][Vectors];
#pragma GCC unroll 6
    for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (int vector = 0; vector < Vectors; ++vector) {
        sums[row][vector] = spare[row][vector] = hn::Zero(Tag());
        if constexpr (Multiplier::offset != 0) sums[row][vector] = hn::Set(Tag(), a.start[row]);
        __builtin_prefetch(out + row * out_pitch + (vector + 1) * vector_size - 1);
      }
    }
    for (std::int64_t at = 0; at < steps * lane_size; at += lane_size, b += panel_pitch) {
      Vector columns[Vectors];
#pragma GCC unroll 4
      for (int vector = 0; vector < Vectors; ++vector)
        columns[vector] = load_vector(Tag(), b + vector * vector_size);
#pragma GCC unroll 6
      for (int row = 0; row < rows; ++row) {
        Vector const factor = load_copies(Tag(), a.data[row] + at);
#pragma GCC unroll 4
        for (int vector = 0; vector < Vectors; ++vector) {
          Multiplier::step(factor, columns[vector], sums[row][vector], spare[row][vector]);
          keep_in_register(sums[row][vector]);
          if constexpr (Multiplier::uses_spare) keep_in_register(spare[row][vector]);
        }
      }
    }
#pragma GCC unroll 6
    for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (int vector = 0; vector < Vectors; ++vector) {
        store_sums(Tag(), Multiplier::finish(sums[row][vector], spare[row][vector]),
                   out + row * out_pitch + vector * vector_size, add);
      }
    }
  }

  /// Where the output ends before the registers do, the sums pass through a buffer.
  template <int Vectors>
  static void multiply_part(MatrixBlock const& out, Rows const& a, std::byte const* b, std::int64_t steps,
                            bool add) {
    if (out.rows == rows && out.columns == Vectors * lanes)
      return multiply_panel<Vectors>(out.data, out.row_stride, a, b, steps, add);
    alignas(vector_size) std::byte sums[rows * panel_pitch];
    multiply_panel<Vectors>(sums, panel_pitch, a, b, steps, false);
    store_part(out, sums, add);
  }

  static HWY_NOINLINE void store_part(MatrixBlock out, std::byte const* sums, bool add) {
    std::int64_t const bytes = out.columns * lane_size;
    for (std::int64_t row = 0; row < out.rows; ++row, sums += panel_pitch) {
      std::byte* const to = out.at(row, 0);
      std::int64_t at = 0;
      for (; at + vector_size <= bytes; at += vector_size)
        store_sums(Tag(), load_vector(Tag(), sums + at), to + at, add);
      for (; at < bytes; at += lane_size) store_sum(load_lane<Lane>(sums + at), to + at, add);
    }
  }

  static void multiply(MatrixBlock const& out, MatrixBlock const& a, MatrixBlock const& b, bool add) {
    for (std::int64_t row = 0; row < out.rows; row += rows) {
      Rows a_rows{};
      for (int index = 0; index < rows; ++index) {
        a_rows.data[index] =
            a.at(std::min(row + index, a.rows - 1), 0);  // The last stands in for any that are missing.
        if constexpr (Multiplier::offset != 0)
          a_rows.start[index] = -Multiplier::excess(a_rows.data[index], a.columns);
      }
      for (std::int64_t column = 0; column < out.columns; column += panel_columns) {
        MatrixBlock const part = out.part(row, column, rows, panel_columns);
        std::byte const* const panel = b.at(0, column / panel_columns);
        if (part.columns > panel_columns - lanes) {
          multiply_part<panel_vectors>(part, a_rows, panel, b.rows, add);
          continue;
        }
        for (std::int64_t at = 0; at < part.columns; at += lanes)
          multiply_part<1>(part.part(0, at, rows, lanes), a_rows, panel + at * lane_size, b.rows, add);
      }
    }
  }
};

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
