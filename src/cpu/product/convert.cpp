#include "cpu/product/convert.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "cpu/kernels/with_constant.hpp"
#include "cpu/plan/arithmetic.hpp"
#include "portable/scalar.hpp"

namespace transom::cpu {
namespace {

/// A strip that is scattered touches a cache line for each element, and the next rows should find them
/// cached.
constexpr std::int64_t strip_elements = 256;
constexpr std::int64_t largest_element = 16;

void move_strided(std::byte* to, std::int64_t to_stride, std::byte const* from, std::int64_t from_stride,
                  std::int64_t count, std::int64_t element_size) {
  with_one_of<bool, 1, 2, 4, 8, 16>(static_cast<int>(element_size), [=](auto size) {
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < count; ++at)
      std::memcpy(to + at * to_stride, from + at * from_stride, size);
    return true;
  });
}

template <class Part>
void expand_parts(Block to, Block from) {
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

void Converter::convert_strip(Block const& to, Block const& from, bool add) const {
  alignas(line_bytes) std::byte gathered[strip_elements * largest_element];
  alignas(line_bytes) std::byte converted[strip_elements * largest_element];
  std::int64_t const count = to.columns;
  bool const contiguous = to.column_stride == to_size_;
  if (cast_.function == nullptr && !add)
    return move_strided(to.data, to.column_stride, from.data, from.column_stride, count, to_size_);

  std::byte const* values = from.data;
  if (from.column_stride != from_size_) {
    move_strided(gathered, from_size_, values, from.column_stride, count, from_size_);
    values = gathered;
  }
  if (cast_.function != nullptr) {
    cast_(converted, values, nullptr, nullptr, count);
    values = converted;
  }
  if (add) {
    if (contiguous) return add_(to.data, to.data, values, nullptr, count);
    std::byte* const sums = values == gathered ? converted : gathered;
    move_strided(sums, to_size_, to.data, to.column_stride, count, to_size_);
    add_(sums, sums, values, nullptr, count);
    values = sums;
  }
  move_strided(to.data, to.column_stride, values, to_size_, count, to_size_);
}

void Converter::operator()(Block to, Block from, bool add) const {
  // Strips follow the source's runs, unless those are too short to be worth a call.
  constexpr std::int64_t short_run = 8;
  bool const runs_down =
      from.columns == 1 || (from.rows > 1 && std::abs(from.row_stride) < std::abs(from.column_stride));
  auto const turn = [&] {
    to = to.transposed();
    from = from.transposed();
  };
  if (runs_down) turn();
  if (to.row_stride == to.columns * to.column_stride &&
      from.row_stride == from.columns * from.column_stride) {
    to.columns = from.columns = to.rows * to.columns;
    to.rows = from.rows = 1;
  }
  if (to.columns < short_run && to.rows > to.columns) turn();

  if (!add && to.column_stride == to_size_ && from.column_stride == from_size_) {
    for (std::int64_t row = 0; row < to.rows; ++row) {
      if (cast_.function == nullptr) {
        std::memcpy(to.at(row, 0), from.at(row, 0), to.columns * to_size_);
      } else {
        cast_(to.at(row, 0), from.at(row, 0), nullptr, nullptr, to.columns);
      }
    }
    return;
  }
  for (std::int64_t column = 0; column < to.columns; column += strip_elements) {
    for (std::int64_t row = 0; row < to.rows; ++row)
      convert_strip(to.part(row, column, 1, strip_elements), from.part(row, column, 1, strip_elements), add);
  }
}

void expand_complex(Block const& to, Block const& from, Type type) {
  (type == Type::complex64 ? expand_parts<float> : expand_parts<double>)(to, from);
}

}  // namespace transom::cpu
