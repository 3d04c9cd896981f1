#include "cpu/product/route.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/product/range.hpp"
#include "portable/scalar.hpp"

namespace transom::cpu {
namespace {

using portable::Type;

/// With so few rows or columns, the other operand is read at the speed of memory without being packed.
constexpr std::int64_t thin = 4;

/// A shorter dot product is mostly the adding up of its lanes.
constexpr std::int64_t shortest_dot = 16;

/// So few do not repay the packing of `b`. A BLAS packs faster.
std::int64_t few_rows(expr::Product const& product) { return is_integer(product.out.type) ? 3 * thin : thin; }

bool runs_along_rows(expr::Matrices const& stack) {
  return stack.column_stride != 0 &&
         (stack.row_stride == 0 || std::abs(stack.column_stride) <= std::abs(stack.row_stride));
}

/// Every term is at most 2^(a + b) in magnitude, so this many of them sum to at most 2^sum_bits.
std::int64_t terms_within(int sum_bits, ValueBits bits) {
  int const spare = sum_bits - bits.a - bits.b;
  return spare < 0 ? 0 : std::int64_t{1} << spare;
}

Route integer_route(expr::Product const& product, Method method, ValueBits bits, Abilities abilities) {
  std::int64_t const size = size_of(product.out.type);
  bool const is_large = method == Method::packed || method == Method::blas;
  bool const has_choice = is_large && abilities.vectors;
  bool const fit_int16 = std::max(bits.a, bits.b) <= 15;
  Method const own = is_large ? Method::packed : method;

  if (size <= 4) {
    // An output of 16 bits depends only on the low 16 of each factor.
    if (has_choice && (size <= 2 || fit_int16))
      return {own, Arithmetic::int16_pairs, Type::int16, Type::int32};
    return {own, Arithmetic::int32, Type::int32, Type::int32};
  }

  // These two widen their sums after every so many terms, which must be enough to pay for that.
  constexpr std::int64_t fewest_terms = 128;
  if (std::int64_t const terms = terms_within(30, bits);
      has_choice && fit_int16 && std::min(terms, product.k) >= fewest_terms)
    return {own, Arithmetic::int16_pairs, Type::int16, Type::int32, terms};
  if (std::int64_t const terms = terms_within(53, bits);
      method == Method::blas && abilities.blas && terms >= 4 * fewest_terms)
    return {method, Arithmetic::float64, Type::float64, Type::float64, terms};

  bool const widens = has_choice && std::max(bits.a, bits.b) <= 31;
  return {own, widens ? Arithmetic::int32_widened : Arithmetic::int64, Type::int64, Type::int64};
}

}  // namespace

bool is_better_as_sum(expr::Product const& product) {
  if (product.k == 1) return false;
  bool const complex = is_complex(product.out.type);
  bool const tiny = std::max({product.m, product.n, product.k}) <= thin && product.batch_size() >= 32;
  if (tiny) return complex || std::min(size_of(product.a.type), size_of(product.b.type)) < 4;
  return complex && std::min(product.m, product.n) == 1 && product.k >= shortest_dot;
}

bool is_better_transposed(expr::Product const& product) {
  // The vectors should follow the runs of the larger operand.
  if (product.n <= thin && product.m > 2 * thin) return product.k == 1 || !runs_along_rows(product.a);
  std::int64_t const few = few_rows(product);
  return product.m <= few && product.n > few && product.k >= shortest_dot && !runs_along_rows(product.b);
}

Method choose_method(expr::Product const& product, ProductTuning const& tuning) {
  if (tuning.method) return *tuning.method;
  if (product.n <= thin) return product.k >= shortest_dot ? Method::dots : Method::direct;
  if (product.m <= few_rows(product)) return Method::direct;
  std::int64_t const b_extent = std::max(product.k, product.n);
  if (!is_integer(product.out.type))
    return std::max(product.m, b_extent) <= 16 ? Method::direct : Method::blas;
  if (b_extent <= 32) return Method::direct;
  // Integers must be converted for a BLAS, and back.
  return std::min({product.m, product.n, product.k}) >= 512 ? Method::blas : Method::packed;
}

int bits_worth_finding(expr::Product const& product, Method method, ProductTuning const& tuning) {
  if (!is_integer(product.out.type) || method == Method::direct || method == Method::dots) return 0;
  // Looking at an element takes as long as several of the multiplications that it is in.
  if (!tuning.method && std::min(product.m, product.n) < 64) return 0;
  int const widest = std::max(bits_of_type(product.a.type), bits_of_type(product.b.type));
  if (size_of(product.out.type) == 8) return widest > 8 ? 31 : 0;
  return size_of(product.out.type) == 4 && widest > 15 ? 15 : 0;
}

Route choose_route(expr::Product const& product, Method method, ValueBits bits, Abilities abilities) {
  if (is_integer(product.out.type)) return integer_route(product, method, bits, abilities);
  Type const type = product.sum_type();
  return {method == Method::blas && !abilities.blas ? Method::packed : method,
          part_type(type) == Type::float32 ? Arithmetic::float32 : Arithmetic::float64, type, type};
}

}  // namespace transom::cpu
