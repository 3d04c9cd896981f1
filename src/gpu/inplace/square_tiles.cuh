// Transposes square matrices in place. A block takes a tile and its image across the diagonal into shared
// memory, and writes each, transposed, where the other was. Every byte is read once and written once, as in a
// copy.
//
// Rows may start anywhere. A copy lets its tiles overlap so that each writes whole sectors, but here a block
// must write exactly what it read. So it loads the aligned vectors that cover a row, and ignores what is its
// neighbours'. It stores the row's whole sectors in vectors, and its two ragged ends by elements.
#pragma once

#include "gpu/inplace/arguments.cuh"
#include "gpu/platform.cuh"

namespace transom::kernels {

/// One of a block's two tiles, less what lies outside the matrix.
struct SquareSide {
  char* corner;
  unsigned rows;
  unsigned row_bytes;

  TRANSOM_INLINE SquareSide(SquareTile const& tile, SquareTileArguments const& arguments, unsigned matrix,
                            unsigned tile_row, unsigned tile_column)
      : corner(arguments.data + matrix * arguments.stack_stride +
               tile_row * tile.side * arguments.row_stride + tile_column * tile.row_bytes()),
        rows(lesser<unsigned>(arguments.side - tile_row * tile.side, tile.side)),
        row_bytes(lesser<unsigned>(arguments.side - tile_column * tile.side, tile.side) *
                  tile.element_bytes) {}

  /// Of a row's whole sectors, which begin at `head`.
  [[nodiscard]] TRANSOM_INLINE unsigned body_bytes(unsigned head) const {
    return (row_bytes - lesser(head, row_bytes)) / sector_bytes * sector_bytes;
  }
};

/// Rows that are a sector's elements apart are aligned alike, and so are the two tiles. A thread keeps to
/// such rows, and works out their addresses once.
struct SquareBlock {
  SquareTile const& tile;
  SquareTileArguments const& arguments;
  SquareSide const* sides;  ///< An array here would keep the whole struct out of registers.
  char* shared;

  /// The low bits of a row's address.
  [[nodiscard]] TRANSOM_INLINE unsigned phase(unsigned row) const {
    return static_cast<unsigned>(reinterpret_cast<Uint64>(sides[0].corner) + row * arguments.row_stride);
  }
  /// The bytes of a row before its first whole sector.
  [[nodiscard]] TRANSOM_INLINE unsigned head(unsigned row) const { return -phase(row) % sector_bytes; }
  /// Where a row's first element is in a staged tile.
  [[nodiscard]] TRANSOM_INLINE unsigned staged(unsigned row) const {
    return tile.staged_bytes(row) + phase(row) % max_vector_bytes;
  }
  [[nodiscard]] TRANSOM_INLINE char* stage(int side) const {
    return shared + side * tile.staged_bytes(tile.side);
  }
};

/// The rows of a side that can be loaded in vectors: those of the array's first and last may reach outside
/// it.
struct VectorRows {
  unsigned begin;
  unsigned end;

  TRANSOM_INLINE VectorRows(SquareBlock const& block, SquareSide const& own) {
    char const* const after = own.corner + (own.rows - 1) * block.arguments.row_stride + own.row_bytes;
    begin = own.corner - block.phase(0) % max_vector_bytes < block.arguments.data ? 1 : 0;
    end = own.rows -
          (after + -reinterpret_cast<Uint64>(after) % max_vector_bytes > block.arguments.end ? 1 : 0);
  }
};

TRANSOM_INLINE void stage_by_elements(SquareBlock const& block, int side, unsigned row) {
  SquareSide const& own = block.sides[side];
  int const size = block.tile.element_bytes;
  unsigned const byte = thread_index(block.tile.threads) * size;
  if (byte >= own.row_bytes) return;
  store(block.stage(side) + block.staged(row) + byte,
        load_global(own.corner + row * block.arguments.row_stride + byte, size), size);
}

/// Coalesced. All loads come first, so that they are in flight together.
TRANSOM_INLINE void stage_sides(SquareBlock const& block) {
  SquareTile const& tile = block.tile;
  unsigned row = thread_index(tile.threads);
  unsigned const byte = divmod(row, tile.lanes() + 1) * max_vector_bytes;
  unsigned const shift = block.phase(row) % max_vector_bytes;
  int const step = tile.rows_loaded_together();
  bool const has_row = row < static_cast<unsigned>(step);
  VectorRows const rows[2] = {{block, block.sides[0]}, {block, block.sides[1]}};

  Vector loaded[2][max_square_loads];
  TRANSOM_UNROLL
  for (int side = 0; side < 2; ++side) {
    SquareSide const& own = block.sides[side];
    TRANSOM_UNROLL
    for (int down = 0; down < tile.side; down += step) {
      bool const is_wanted = has_row && row + down >= rows[side].begin && row + down < rows[side].end &&
                             byte < own.row_bytes + shift;
      char const* const from = own.corner + (row + down) * block.arguments.row_stride + byte - shift;
      loaded[side][down / step] = load_global_if(is_wanted, from, max_vector_bytes);
    }
  }
  TRANSOM_UNROLL
  for (int side = 0; side < 2; ++side) {
    TRANSOM_UNROLL
    for (int down = 0; down < tile.side; down += step) {
      auto const place = static_cast<int>(tile.staged_bytes(row) + byte + tile.staged_bytes(down));
      store_shared_if(has_row && row + down >= rows[side].begin && row + down < rows[side].end,
                      block.stage(side), place, loaded[side][down / step], max_vector_bytes);
    }
    if (rows[side].begin != 0) stage_by_elements(block, side, 0);
    if (rows[side].end != block.sides[side].rows) stage_by_elements(block, side, rows[side].end);
  }
}

/// A row of one side is a column of the other.
///
/// What a lane gathers first lies equally far into a staged vector for every row, so the rows of a warp would
/// meet in the same banks. They are taken a word's elements apart, and each begins at another word.
TRANSOM_INLINE void write_sectors(SquareBlock const& block) {
  SquareTile const& tile = block.tile;
  int const size = tile.element_bytes;
  int const word = greater(size, 4);
  unsigned rest = thread_index(tile.threads);
  unsigned const lane = divmod(rest, tile.lanes());
  unsigned const turn = divmod(rest, max_vector_bytes / word) * word;
  unsigned const row = turn / size + rest % (word / size) + rest / (word / size) * tile.vector_elements();
  unsigned const head = block.head(row);
  // A lane that is past the last sector stores nothing, but must not read past the tile.
  unsigned const byte = lesser<unsigned>(head + lane * max_vector_bytes, tile.row_bytes() - max_vector_bytes);

  unsigned places[max_vector_bytes];
  TRANSOM_UNROLL
  for (int step = 0; step < tile.vector_elements(); ++step)
    places[step] = block.staged((byte + (turn + step * size) % max_vector_bytes) / size) + row * size;
  TRANSOM_UNROLL
  for (int side = 0; side < 2; ++side) {
    SquareSide const& own = block.sides[side];
    TRANSOM_UNROLL
    for (int down = 0; down < tile.side; down += tile.threads / tile.lanes()) {
      Vector vector{};
      TRANSOM_UNROLL
      for (int step = 0; step < tile.vector_elements(); ++step)
        insert_word(vector, step * size, load(block.stage(1 - side) + places[step] + down * size, size),
                    size);
      if ((turn & 4) != 0) vector = {vector.unit[3], vector.unit[0], vector.unit[1], vector.unit[2]};
      if ((turn & 8) != 0) vector = {vector.unit[2], vector.unit[3], vector.unit[0], vector.unit[1]};
      store_global_if(row + down < own.rows && lane * max_vector_bytes < own.body_bytes(head),
                      own.corner + (row + down) * block.arguments.row_stride + byte, vector,
                      max_vector_bytes);
    }
  }
}

/// Writes a sector's worth, from `first` on, of the bytes that lie before and after each row's whole sectors.
/// Each end is then one request to L2, whose partly written sectors are what bounds this kernel.
TRANSOM_INLINE void write_ends(SquareBlock const& block, unsigned first) {
  SquareTile const& tile = block.tile;
  int const size = tile.element_bytes;
  int const lanes = sector_bytes / size;
  unsigned row = thread_index(tile.threads);
  unsigned const loose = first + divmod(row, lanes) * size;
  if (row >= static_cast<unsigned>(tile.side)) return;
  TRANSOM_UNROLL
  for (int side = 0; side < 2; ++side) {
    SquareSide const& own = block.sides[side];
    TRANSOM_UNROLL
    for (int down = 0; down < tile.side; down += tile.threads / lanes) {
      unsigned const head = block.head(row + down % lanes);
      unsigned const byte = loose < head ? loose : loose + own.body_bytes(head);
      unsigned const place = block.staged(byte / size % tile.side) + (row + down) * size;
      store_global_if(row + down < own.rows && byte < own.row_bytes,
                      own.corner + (row + down) * block.arguments.row_stride + byte,
                      load(block.stage(1 - side) + place, size), size);
    }
  }
}

TRANSOM_INLINE void square_tiles(SquareTile const& tile, SquareTileArguments const& arguments, char* shared) {
  unsigned matrix = block_index();
  unsigned const distance = divmod(matrix, arguments.distances);
  unsigned const index = divmod(matrix, arguments.tiles);
  CirclePair const pair(arguments.tiles.divisor, index, distance);
  if (pair.is_repeat) return;
  // On the diagonal they are one tile, which is written twice.
  SquareSide const sides[2] = {{tile, arguments, matrix, pair.first, pair.second},
                               {tile, arguments, matrix, pair.second, pair.first}};
  SquareBlock const block{tile, arguments, sides, shared};
  stage_sides(block);
  sync_block();
  write_sectors(block);

  // A row's two ends make one sector together, unless the edge of the matrix has cut it short.
  bool const is_cut = (sides[0].row_bytes | sides[1].row_bytes) % sector_bytes != 0;
  if (is_cut || (block.head(0) | block.head(1)) != 0) write_ends(block, 0);
  if (is_cut) write_ends(block, sector_bytes);
}

}  // namespace transom::kernels
