#include "io/mtx/expansion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "core/dtypes.hpp"
#include "expr/ir/interpreter.hpp"
#include "io/malformed.hpp"
#include "io/npy/dtype.hpp"
#include "math/value.hpp"

namespace transom::io {
namespace {

using math::Op;
using math::Type;
using math::Value;

bool is_nonzero(Type type, Value value) { return expr::convert(type, Type::boolean, value).unit[0] != 0; }

/// Nothing if an integer wraps, which moves it much further than a double can be off.
std::optional<Value> add_or_subtract(Op op, Type type, Value a, Value b) {
  if (type == Type::boolean) {
    if (op == Op::subtract && is_nonzero(type, b)) return std::nullopt;
    return expr::convert(Type::uint8, type, {{a.unit[0] | b.unit[0]}});
  }
  Value const result = expr::apply(op, type, std::array{a, b});
  if (!math::is_integer(type)) return result;
  auto const real = [&](Value value) {
    return math::unpack<Type::float64>(expr::convert(type, Type::float64, value));
  };
  double const unwrapped = op == Op::add ? real(a) + real(b) : real(a) - real(b);
  if (std::abs(real(result) - unwrapped) >= std::ldexp(1, 8 * math::size_of(type) - 1)) return std::nullopt;
  return result;
}

}  // namespace

MarketExpansion::MarketExpansion(DType dtype, std::int64_t rows, std::int64_t columns, Symmetry symmetry)
    : dtype_(dtype), type_(*to_type(dtype)), rows_(rows), symmetry_(symmetry) {
  if (math::is_minifloat(type_)) {
    malformed("a sparse or symmetric matrix cannot be read as {}; read it as float32, and cast that",
              to_string(dtype));
  }
  memory_->reserve(bytes_of({rows, columns}, dtype.size()), 0);
}

std::optional<std::string> MarketExpansion::add(std::int64_t row, std::int64_t column, Value value) {
  std::optional<Value> image = value;
  if (symmetry_ == Symmetry::skew_symmetric) {
    if (row == column && is_nonzero(type_, value)) return "the diagonal of a skew-symmetric matrix must be 0";
    image = add_or_subtract(Op::subtract, type_, {}, value);
    if (!image) return "the entry's negative, across the diagonal, does not fit in " + to_string(dtype_);
  } else if (symmetry_ == Symmetry::hermitian && math::is_complex(type_)) {
    image = expr::apply(Op::conj, type_, std::array{value});
  }
  bool const is_mirrored = symmetry_ != Symmetry::general && row != column;
  if (add_at(row, column, value) && (!is_mirrored || add_at(column, row, *image))) return std::nullopt;
  return "added to an earlier entry in the same place, it does not fit in " + to_string(dtype_);
}

bool MarketExpansion::add_at(std::int64_t row, std::int64_t column, Value value) {
  std::size_t const size = dtype_.size();
  std::byte* const element = memory_->data() + (column * rows_ + row) * size;
  if (std::any_of(element, element + size, [](std::byte part) { return part != std::byte{0}; })) {
    has_repeats_ = true;
    Value earlier{};
    std::memcpy(&earlier, element, size);
    auto const sum = add_or_subtract(Op::add, type_, earlier, value);
    if (!sum) return false;
    value = *sum;
  }
  std::memcpy(element, &value, size);
  return true;
}

}  // namespace transom::io
