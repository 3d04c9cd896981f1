#include "cpu/matmul/convert.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/tile/arithmetic.hpp"
#include "cpu/tile/with_constant.hpp"
#include "math/value.hpp"

namespace transom::cpu {
namespace {

/// A row that is scattered touches a cache line for each element, and the next rows should find them
/// cached.
constexpr std::int64_t piece_elements = 256;
constexpr std::int64_t largest_element = 16;

/// The blocks are copies, so that no store can be taken to change them.
template <int Size>
void move_elements(MatrixBlock to, MatrixBlock from) {
  for (std::int64_t row = 0; row < to.rows; ++row) {
    std::byte* const target = to.at(row, 0);
    std::byte const* const source = from.at(row, 0);
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < to.columns; ++at)
      std::memcpy(target + at * to.column_stride, source + at * from.column_stride, Size);
  }
}

void move_block(MatrixBlock const& to, MatrixBlock const& from, std::int64_t element_size) {
  if (to.column_stride == element_size && from.column_stride == element_size) {
    for (std::int64_t row = 0; row < to.rows; ++row)
      std::memcpy(to.at(row, 0), from.at(row, 0), to.columns * element_size);
    return;
  }
  with_one_of<void (*)(MatrixBlock, MatrixBlock), 1, 2, 4, 8, 16>(
      static_cast<int>(element_size), [](auto size) { return move_elements<size>; })(to, from);
}

template <class Part>
void expand_parts(MatrixBlock to, MatrixBlock from) {
  auto const expand = [&](std::int64_t row, std::int64_t column) {
    Part parts[2];
    std::memcpy(parts, from.at(row, column), sizeof parts);
    Part const square[2][2] = {{parts[0], parts[1]}, {-parts[1], parts[0]}};
    for (int down = 0; down < 2; ++down) {
      for (int across = 0; across < 2; ++across)
        std::memcpy(to.at(2 * row + down, 2 * column + across), &square[down][across], sizeof(Part));
    }
  };
  if (from.columns >= from.rows) {
    for (std::int64_t row = 0; row < from.rows; ++row) {
      for (std::int64_t column = 0; column < from.columns; ++column) expand(row, column);
    }
  } else {
    for (std::int64_t column = 0; column < from.columns; ++column) {
      for (std::int64_t row = 0; row < from.rows; ++row) expand(row, column);
    }
  }
}

}  // namespace

bool same_bits(Type from, Type to) {
  return from == to || (is_integer(from) && is_integer(to) && size_of(from) == size_of(to));
}

Converter::Converter(Type from, Type to)
    : from_size_(size_of(from)),
      to_size_(size_of(to)),
      cast_(same_bits(from, to) ? Loop{} : fastest_loop({Op::cast, from, to})),
      add_(fastest_loop({Op::add, to, to})) {}

void Converter::convert_piece(MatrixBlock const& to, MatrixBlock const& from, bool add) const {
  alignas(line_bytes) std::byte first[piece_elements * largest_element];
  alignas(line_bytes) std::byte second[piece_elements * largest_element];
  auto const dense = [&](std::byte* data, std::int64_t size) {
    return MatrixBlock{data, to.rows, to.columns, to.columns * size, size};
  };
  std::int64_t const count = to.rows * to.columns;
  move_block(dense(first, from_size_), from, from_size_);
  if (cast_.function != nullptr) cast_(second, first, nullptr, nullptr, count);
  auto const [values, spare] =
      cast_.function != nullptr ? std::pair(&second[0], &first[0]) : std::pair(&first[0], &second[0]);
  if (add) {
    move_block(dense(spare, to_size_), to, to_size_);
    add_(values, values, spare, nullptr, count);
  }
  move_block(to, dense(values, to_size_), to_size_);
}

void Converter::convert_run(std::byte* to, std::byte const* from, std::int64_t count, bool add) const {
  if (!add) return cast_(to, from, nullptr, nullptr, count);
  if (cast_.function == nullptr) return add_(to, to, from, nullptr, count);
  alignas(line_bytes) std::byte values[piece_elements * largest_element];
  for (std::int64_t at = 0; at < count; at += piece_elements) {
    std::int64_t const length = std::min(piece_elements, count - at);
    cast_(values, from + at * from_size_, nullptr, nullptr, length);
    add_(to + at * to_size_, to + at * to_size_, values, nullptr, length);
  }
}

void Converter::operator()(MatrixBlock to, MatrixBlock from, bool add) const {
  // The loops follow the source's runs, unless those are too short to be worth a call.
  constexpr std::int64_t short_run = 8;
  auto const turn = [&] {
    to = to.transposed();
    from = from.transposed();
  };
  if (from.runs_down()) turn();
  if (to.row_stride == to.columns * to.column_stride &&
      from.row_stride == from.columns * from.column_stride) {
    to.columns = from.columns = to.rows * to.columns;
    to.rows = from.rows = 1;
  }
  if (to.columns < short_run && to.rows > to.columns) turn();

  bool const contiguous = to.column_stride == to_size_ && from.column_stride == from_size_;
  std::int64_t const width = std::min(to.columns, piece_elements);
  if (cast_.function == nullptr && !add) {
    std::int64_t const step = contiguous ? to.columns : width;
    for (std::int64_t column = 0; column < to.columns; column += step)
      move_block(to.part(0, column, to.rows, step), from.part(0, column, to.rows, step), to_size_);
  } else if (contiguous) {
    for (std::int64_t row = 0; row < to.rows; ++row)
      convert_run(to.at(row, 0), from.at(row, 0), to.columns, add);
  } else {
    std::int64_t const height = piece_elements / width;
    for (std::int64_t column = 0; column < to.columns; column += width) {
      for (std::int64_t row = 0; row < to.rows; row += height)
        convert_piece(to.part(row, column, height, width), from.part(row, column, height, width), add);
    }
  }
}

void expand_complex(MatrixBlock const& to, MatrixBlock const& from, Type type) {
  (type == Type::complex64 ? expand_parts<float> : expand_parts<double>)(to, from);
}

}  // namespace transom::cpu
