// The first line of a Matrix Market file, such as "%%MatrixMarket matrix array real general".
#pragma once

#include <string_view>

#include "transom/dtype.hpp"

namespace transom::io {

enum class Symmetry { general, symmetric, skew_symmetric, hermitian };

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

}  // namespace transom::io
