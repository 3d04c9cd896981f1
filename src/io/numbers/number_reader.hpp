// From cells to the elements of one dtype. A float is the nearest to what was written, and nothing else is
// ever rounded, wrapped or made infinite.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/numbers/notation.hpp"
#include "io/table/cells.hpp"
#include "math/value.hpp"
#include "transom/dtype.hpp"
#include "transom/operand.hpp"

namespace transom::io {

enum class Fault {
  none,
  not_a_number,
  not_an_integer,
  not_real,
  out_of_range,
  inexact,  ///< An integer that float64 would round, where nobody asked for that dtype.
};

class NumberReader {
 public:
  /// With no dtype it reads int64, until it is widened.
  NumberReader(std::optional<DType> dtype, Notation notation);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] Notation const& notation() const { return notation_; }

  /// Whether it reads int64 only because it has met nothing else so far.
  [[nodiscard]] bool can_widen() const { return is_inferred_ && dtype_ == int64; }
  /// Reads float64 from now on.
  void widen();

  void set_decimal_mark(char mark) { notation_.decimal = mark; }

  /// Any spelling. `element` need not be aligned.
  Fault read(std::string_view cell, std::byte* element) const;

  /// The fast way through ordinary text: reads up to `most` cells, as `read` would, and stops short of
  /// anything unusual. Returns how many it read.
  std::int64_t read_run(Cells& cells, std::byte* elements, std::int64_t most) const;

  /// What is wrong with `cell`, and what might be done about it.
  [[nodiscard]] std::string explain(Fault fault, std::string_view cell) const;

 private:
  [[nodiscard]] bool fits(std::uint64_t magnitude, bool negative) const {
    return magnitude <= (negative ? most_negative_ : most_positive_);
  }
  Fault read_integer(std::string_view real, std::byte* element) const;
  Fault read_float(std::string_view real, std::byte* part) const;

  DType dtype_;
  /// The dtype, or that of a complex number's parts.
  math::Type part_;
  bool is_inferred_;
  Notation notation_;
  bool allows_runs_;
  /// The largest magnitudes of an integer dtype.
  std::uint64_t most_negative_ = 0;
  std::uint64_t most_positive_ = 0;
};

/// A number as Python would hold it: an integer, a float or a complex number. Nothing if `cell` is no number.
/// Throws `Malformed` if it is too large.
std::optional<Scalar> read_scalar(std::string_view cell, Notation const& notation);

/// Whether float64 holds it exactly.
constexpr bool is_exact_in_float64(std::uint64_t magnitude) {
  return magnitude == 0 || (magnitude >> std::countr_zero(magnitude)) >> 53 == 0;
}

}  // namespace transom::io
