// A rectangle of one matrix, in the caller's memory or in a buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

namespace transom::cpu {

/// Strides are in bytes. What its elements are is for the plan to say.
struct MatrixBlock {
  std::byte* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;

  [[nodiscard]] std::byte* at(std::int64_t row, std::int64_t column) const {
    return data + (row * row_stride + column * column_stride);
  }

  [[nodiscard]] MatrixBlock transposed() const { return {data, columns, rows, column_stride, row_stride}; }

  /// Whether a loop should go down its columns rather than along its rows.
  [[nodiscard]] bool runs_down() const {
    return columns == 1 || (rows > 1 && std::abs(row_stride) < std::abs(column_stride));
  }

  /// Up to so many rows and columns: fewer where this block ends first.
  [[nodiscard]] MatrixBlock part(std::int64_t row, std::int64_t column, std::int64_t most_rows,
                                 std::int64_t most_columns) const {
    return {at(row, column), most_rows < rows - row ? most_rows : rows - row,
            most_columns < columns - column ? most_columns : columns - column, row_stride, column_stride};
  }
};

}  // namespace transom::cpu
