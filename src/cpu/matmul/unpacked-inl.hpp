// The kernels of small and thin matmuls, which use an element too few times to repay packing it.
#if defined(TRANSOM_CPU_UNPACKED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_UNPACKED_INL
#undef TRANSOM_CPU_UNPACKED_INL
#else
#define TRANSOM_CPU_UNPACKED_INL
#endif

#include "cpu/matmul/kernels.hpp"
#include "cpu/matmul/multipliers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

/// Enough independent sums to hide most of a multiplication's latency.
inline constexpr int sums_at_once = 4;

/// The vectors lie along the output's rows. What is left of a row takes ever narrower ones.
template <class Lane, int Rows, std::int64_t Lanes = hn::MaxLanes(hn::ScalableTag<Lane>())>
HWY_INLINE void direct_rows(MatrixBlock const& out, MatrixBlock const& a, MatrixBlock const& b, bool add,
                            std::int64_t row, std::int64_t column = 0) {
  constexpr std::int64_t size = sizeof(Lane);
  hn::CappedTag<Lane, Lanes> const tag;
  for (; column + Lanes <= out.columns; column += Lanes) {
    decltype(hn::Zero(tag)) sums[Rows];
#pragma GCC unroll 4
    for (int index = 0; index < Rows; ++index) sums[index] = hn::Zero(tag);
    for (std::int64_t term = 0; term < a.columns; ++term) {
      auto const columns = load_vector(tag, b.at(term, 0) + column * size);
#pragma GCC unroll 4
      for (int index = 0; index < Rows; ++index)
        sums[index] = multiply_add(load_copies(tag, a.at(row + index, term)), columns, sums[index]);
    }
#pragma GCC unroll 4
    for (int index = 0; index < Rows; ++index)
      store_sums(tag, sums[index], out.at(row + index, 0) + column * size, add);
  }
  if constexpr (Lanes > 1) {
    if (column < out.columns) direct_rows<Lane, Rows, Lanes / 2>(out, a, b, add, row, column);
  }
}

template <class Lane>
void multiply_direct(MatrixBlock const& out, MatrixBlock const& a, MatrixBlock const& b, bool add) {
  std::int64_t row = 0;
  for (; row + sums_at_once <= out.rows; row += sums_at_once)
    direct_rows<Lane, sums_at_once>(out, a, b, add, row);
  for (; row < out.rows; ++row) direct_rows<Lane, 1>(out, a, b, add, row);
}

/// The vectors lie along K. Wider ones would leave more terms to the scalar loop.
template <class Lane, int Rows>
HWY_INLINE void dot_rows(MatrixBlock const& out, MatrixBlock const& a, MatrixBlock const& b, bool add,
                         std::int64_t row) {
  constexpr std::int64_t size = sizeof(Lane);
  hn::CappedTag<Lane, 32 / size> const tag;
  constexpr std::int64_t vector_size = hn::MaxLanes(decltype(tag)()) * size;
  constexpr int vectors = sums_at_once / Rows;
  std::int64_t const bytes = a.columns * size;
  for (std::int64_t column = 0; column < out.columns; ++column) {
    std::byte const* const factors = b.at(0, column);
    decltype(hn::Zero(tag)) sums[sums_at_once];
#pragma GCC unroll 4
    for (auto& sum : sums) sum = hn::Zero(tag);
    std::int64_t done = 0;
    for (; done + vectors * vector_size <= bytes; done += vectors * vector_size) {
#pragma GCC unroll 4
      for (int index = 0; index < sums_at_once; ++index) {
        std::int64_t const at = done + index / Rows * vector_size;
        sums[index] = multiply_add(load_vector(tag, a.at(row + index % Rows, 0) + at),
                                   load_vector(tag, factors + at), sums[index]);
      }
    }
    if constexpr (Rows == 1) sums[0] = hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
#pragma GCC unroll 4
    for (int index = 0; index < Rows; ++index) {
      Lane sum = hn::GetLane(hn::SumOfLanes(tag, sums[index]));
      std::byte const* const terms = a.at(row + index, 0);
      for (std::int64_t at = done; at < bytes; at += size)
        sum += load_lane<Lane>(terms + at) * load_lane<Lane>(factors + at);
      store_sum(sum, out.at(row + index, column), add);
    }
  }
}

template <class Lane>
void multiply_dots(MatrixBlock const& out, MatrixBlock const& a, MatrixBlock const& b, bool add) {
  std::int64_t row = 0;
  for (; row + sums_at_once <= out.rows; row += sums_at_once)
    dot_rows<Lane, sums_at_once>(out, a, b, add, row);
  for (; row < out.rows; ++row) dot_rows<Lane, 1>(out, a, b, add, row);
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
