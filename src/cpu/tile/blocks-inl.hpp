// Runs a `BlockGather`. The matrix is walked in strips that are one block high, so that each row of the
// source is read from end to end; the last strip, and the last block of a strip, are pulled back to fit.
#if defined(TRANSOM_CPU_BLOCKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_BLOCKS_INL
#undef TRANSOM_CPU_BLOCKS_INL
#else
#define TRANSOM_CPU_BLOCKS_INL
#endif

#include <span>

#include "cpu/tile/gather.hpp"
#include "cpu/tile/gather_plan.hpp"
#include "cpu/tile/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

/// Interleaves the rows' elements, within each 16 bytes of the vectors: first comes every row's first
/// element, then every row's second. For a square that is a transpose. Mixing the first half of the rows with
/// the second rotates the bits of an element's (row, column) index by one, so it takes log2(Rows) rounds.
template <class Tag, std::size_t Rows>
HWY_INLINE void interleave(Tag tag, hn::Vec<Tag> (&rows)[Rows]) {
#pragma GCC unroll 2
  for (std::size_t round = 1; round < Rows; round *= 2) {
    hn::Vec<Tag> mixed[Rows];
#pragma GCC unroll 2
    for (std::size_t row = 0; row < Rows / 2; ++row) {
      mixed[2 * row] = hn::InterleaveLower(tag, rows[row], rows[row + Rows / 2]);
      mixed[2 * row + 1] = hn::InterleaveUpper(tag, rows[row], rows[row + Rows / 2]);
    }
#pragma GCC unroll 4
    for (std::size_t row = 0; row < Rows; ++row) rows[row] = mixed[row];
  }
}

/// Loads 16 bytes from each of the rows at `row_at(0)`, `row_at(1)`, ..., and stores `StoreBytes` to each of
/// the columns that they cross. With 32 there are two squares, one in each half of the vectors; with 8 there
/// is half a square, and each vector holds two columns.
template <class Element, std::size_t StoreBytes, class RowAt>
HWY_INLINE void transpose_block(std::byte* to, std::int64_t const* columns, RowAt row_at) {
  constexpr std::size_t vector_bytes = std::max<std::size_t>(StoreBytes, lane_group_bytes);
  constexpr std::size_t vectors = std::min<std::size_t>(StoreBytes, lane_group_bytes) / sizeof(Element);
  hn::FixedTag<Element, vector_bytes / sizeof(Element)> const tag;

  hn::Vec<decltype(tag)> block[vectors];
#pragma GCC unroll 4
  for (std::size_t row = 0; row < vectors; ++row) {
    auto const lower = load_first<lane_group_bytes>(row_at(row));
    if constexpr (StoreBytes > lane_group_bytes) {
      auto const upper = load_first<lane_group_bytes>(row_at(vectors + row));
      block[row] = hn::BitCast(tag, hn::Combine(ByteTag<vector_bytes>(), upper, lower));
    } else {
      block[row] = hn::BitCast(tag, lower);
    }
  }
  interleave(tag, block);
#pragma GCC unroll 4
  for (std::size_t index = 0; index < vectors; ++index) {
    if constexpr (StoreBytes < lane_group_bytes) {
      store_halves<StoreBytes>(block[index], to + columns[2 * index], to + columns[2 * index + 1]);
    } else {
      store<StoreBytes>(block[index], to + columns[index]);
    }
  }
}

/// Elements of 4 or 8 bytes go straight through the registers.
template <class Element, std::size_t StoreBytes>
struct WideStrip {
  static constexpr std::int64_t size = sizeof(Element);
  static constexpr std::int64_t height = StoreBytes / size;
  static constexpr std::int64_t width = lane_group_bytes / size;

  HWY_INLINE void transpose(std::byte* to, std::span<std::int64_t const> columns, std::byte const* from,
                            std::int64_t const* rows, Pace& pace) const {
    std::byte const* sources[height];
#pragma GCC unroll 8
    for (std::int64_t row = 0; row < height; ++row) sources[row] = from + rows[row];
    auto const block_at = [&](std::int64_t column) {
      transpose_block<Element, StoreBytes>(to, columns.data() + column,
                                           [&](std::size_t row) { return sources[row] + column * size; });
    };

    constexpr std::int64_t line = line_bytes / size;
    std::int64_t const count = std::ssize(columns);
    std::int64_t column = 0;
    for (; column + line <= count; column += line) {
#pragma GCC unroll 4
      for (std::int64_t in_line = 0; in_line < line; in_line += width) block_at(column + in_line);
      pace.add(height * line_bytes);
    }
    for (; column < count; column += width) {
      block_at(std::min(column, count - width));
      pace.add(height * lane_group_bytes);
    }
  }
};

/// A block of 1- or 2-byte elements has too many rows: for the registers, and at a pitch that is a power of
/// two for a set of the cache. So a few rows at a time are first interleaved into a buffer, where they make
/// one row of 4-byte words, and then the words are transposed. Each step counts as half of the work.
template <class Element, std::size_t LoadBytes, std::size_t StoreBytes>
class NarrowStrip {
 public:
  static constexpr std::int64_t size = sizeof(Element);
  static constexpr std::int64_t height = StoreBytes / size;
  static constexpr std::int64_t width = LoadBytes / size;

  HWY_INLINE void transpose(std::byte* to, std::span<std::int64_t const> columns, std::byte const* from,
                            std::int64_t const* rows, Pace& pace) {
    std::int64_t const count = std::ssize(columns);
    std::int64_t column = 0;
    // Taking whole cache lines of each row, where there are some, means that no line is needed twice.
    for (; column + buffered * width <= count; column += buffered * width) {
      transpose_blocks<buffered>(to, columns.data() + column, from + column * size, rows, pace);
    }
    if (constexpr std::int64_t half = buffered / 2; column + half * width <= count) {
      transpose_blocks<half>(to, columns.data() + column, from + column * size, rows, pace);
      column += half * width;
    }
    for (; column < count; column += width) {
      std::int64_t const start = std::min(column, count - width);
      transpose_blocks<1>(to, columns.data() + start, from + start * size, rows, pace);
    }
  }

 private:
  using Word = std::uint32_t;
  static constexpr std::int64_t rows_per_word = sizeof(Word) / size;
  static constexpr std::int64_t word_rows = height / rows_per_word;
  static constexpr std::int64_t vector_bytes = std::max<std::size_t>(LoadBytes, lane_group_bytes);
  static constexpr std::int64_t vectors =
      rows_per_word * LoadBytes / vector_bytes;  ///< In a block's row of words.
  static constexpr std::int64_t buffered = LoadBytes > lane_group_bytes ? 8 : 2;

  template <std::int64_t Blocks>
  HWY_INLINE void transpose_blocks(std::byte* to, std::int64_t const* columns, std::byte const* from,
                                   std::int64_t const* rows, Pace& pace) {
#pragma GCC unroll 2
    for (std::int64_t word_row = 0; word_row < word_rows; ++word_row) {
      make_words<Blocks>(word_row, from, rows + word_row * rows_per_word);
      if constexpr (Blocks > 1) pace.add(Blocks * rows_per_word * LoadBytes / 2);
    }
#pragma GCC unroll 1
    for (std::int64_t block = 0; block < Blocks; ++block) {
      transpose_words(block, to, columns + block * width);
      pace.add(height * LoadBytes / (Blocks > 1 ? 2 : 1));
    }
  }

  template <std::int64_t Blocks>
  HWY_INLINE void make_words(std::int64_t word_row, std::byte const* from, std::int64_t const* rows) {
    hn::FixedTag<Element, vector_bytes / size> const tag;
    std::byte const* sources[rows_per_word];
#pragma GCC unroll 4
    for (std::int64_t row = 0; row < rows_per_word; ++row) sources[row] = from + rows[row];
#pragma GCC unroll 8
    for (std::int64_t block = 0; block < Blocks; ++block) {
      hn::Vec<decltype(tag)> loaded[rows_per_word];
#pragma GCC unroll 4
      for (std::int64_t row = 0; row < rows_per_word; ++row) {
        loaded[row] = hn::BitCast(tag, load_first<LoadBytes>(sources[row] + block * LoadBytes));
      }
      interleave(tag, loaded);
#pragma GCC unroll 4
      for (std::int64_t index = 0; index < vectors; ++index)
        store<vector_bytes>(loaded[index], words_[block][word_row][index]);
    }
  }

  HWY_INLINE void transpose_words(std::int64_t block, std::byte* to, std::int64_t const* columns) const {
    constexpr std::int64_t side = lane_group_bytes / sizeof(Word);
#pragma GCC unroll 8
    for (std::int64_t square = 0; square < width / side; ++square) {
      // Interleaving keeps within 16 bytes, so the columns run through the lower halves of all vectors first.
      transpose_block<Word, StoreBytes>(to, columns + square * side, [&](std::size_t word_row) {
        return words_[block][word_row][square % vectors] + square / vectors * lane_group_bytes;
      });
    }
  }

  alignas(line_bytes) std::byte words_[buffered][word_rows][vectors][vector_bytes];
};

template <class Strip>
HWY_FLATTEN void gather_strips(BlockGather const& plan, std::byte* to, std::byte const* from,
                               Background background) {
  std::span<std::int64_t const> const rows = plan.rows;
  std::span<std::int64_t const> const columns = plan.columns;
  Strip strip;
  Pace pace(background);
  for (Offsets const place : plan.places) {
    for (std::int64_t done = 0; done < std::ssize(columns); done += plan.band) {
      std::int64_t const left = std::min(done, std::ssize(columns) - plan.band);
      for (std::int64_t next = 0; next < std::ssize(rows); next += Strip::height) {
        std::int64_t const top = std::min(next, std::ssize(rows) - Strip::height);
        strip.transpose(to + place.to + top * Strip::size, columns.subspan(left, plan.band),
                        from + place.from + left * Strip::size, rows.data() + top, pace);
      }
    }
  }
}

template <class Element, std::size_t StoreBytes>
auto narrow_kernel(std::int64_t load_bytes) {
  if constexpr (sizeof(Element) == 1) {
    if (load_bytes == 8) return &gather_strips<NarrowStrip<Element, 8, StoreBytes>>;
  }
  if (load_bytes == 16) return &gather_strips<NarrowStrip<Element, 16, StoreBytes>>;
  return &gather_strips<NarrowStrip<Element, wide_bytes, StoreBytes>>;
}

template <std::size_t StoreBytes>
auto block_kernel(BlockGather const& plan) {
  if constexpr (StoreBytes >= lane_group_bytes) {
    if (plan.element_size == 8) return &gather_strips<WideStrip<std::uint64_t, StoreBytes>>;
    if (plan.element_size == 4) return &gather_strips<WideStrip<std::uint32_t, StoreBytes>>;
    if (plan.element_size == 2) return narrow_kernel<std::uint16_t, StoreBytes>(plan.load_bytes);
  }
  return narrow_kernel<std::uint8_t, StoreBytes>(plan.load_bytes);
}

inline void gather_blocks(BlockGather const& plan, std::byte* to, std::byte const* from,
                          Background background) {
  if (plan.store_bytes == 8) return block_kernel<8>(plan)(plan, to, from, background);
  if (plan.store_bytes == 16) return block_kernel<16>(plan)(plan, to, from, background);
  return block_kernel<wide_bytes>(plan)(plan, to, from, background);
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
