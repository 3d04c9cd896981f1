// NIST's Matrix Market format: a banner, comments, the sizes, and then either every element by columns
// ("array") or the row, the column and the value of those that are not zero ("coordinate"). A symmetric kind
// holds only its lower triangle.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include "io/array.hpp"
#include "io/malformed.hpp"
#include "io/pieces.hpp"
#include "io/text_window.hpp"
#include "io/text_writer.hpp"
#include "transom/dtype.hpp"

namespace transom::io {

enum class Symmetry { general, symmetric, skew_symmetric, hermitian };

/// The first line, such as "%%MatrixMarket matrix array real general".
struct MarketBanner {
  bool is_vector;
  bool has_coordinates;
  /// A coordinate file with no values: each entry is 1.
  bool is_pattern;
  /// The widest of the field's kind.
  DType dtype;
  Symmetry symmetry;
};

/// Throws `Malformed`.
MarketBanner parse_market_banner(std::string_view line);

/// A few lines of coordinates can describe a matrix of any size, so what they expand to has a limit.
inline constexpr std::size_t max_expanded_bytes = std::size_t{4} << 30;

/// The dense matrix or vector, of `dtype` or else int64, uint64, float64 or complex128. Throws `Malformed`.
Array read_matrix_market(Source source, std::optional<DType> dtype, Notify const& notify,
                         std::size_t piece_bytes = Budget().piece_bytes);

/// As a general array, in which rank 1 is a column. `array` is as for `write_numbers`.
void write_matrix_market(ConstView const& array, bool swapped, Sink const& sink);

}  // namespace transom::io
