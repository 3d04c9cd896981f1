// `a ** b` in vectors of floats. The logarithm and the exponential are Taylor series, whose leading terms
// carry their rounding errors along. What is rounded at the end is then so near that an exact power is exact.
#if defined(TRANSOM_CPU_POWER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_POWER_INL
#undef TRANSOM_CPU_POWER_INL
#else
#define TRANSOM_CPU_POWER_INL
#endif

#include <limits>
#include <numbers>

#include "cpu/map/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

/// It needs fused multiply-adds, and gives NaN in the lanes that it is not good for.
template <class T>
class VectorPower {
  using Tag = FullTag<T>;
  using Vector = hn::Vec<Tag>;
  using Bits = hn::RebindToUnsigned<Tag>;
  using Limits = std::numeric_limits<T>;

  static constexpr bool is_single = sizeof(T) == 4;
  /// The first has so few digits that its product with an exponent is exact.
  static constexpr double ln2_high = is_single ? 0x1.62e4p-1 : 0x1.62e42feep-1;
  static constexpr double ln2_low = is_single ? 0x1.7f7d1cf79abcap-20 : 0x1.a39ef35793c76p-33;

  /// The number `high + low`.
  struct Pair {
    Vector high;
    Vector low;
  };

  static HWY_INLINE Vector all(double value) { return hn::Set(Tag(), static_cast<T>(value)); }

  /// `large` is 0, or no smaller than `small`.
  static HWY_INLINE Pair sum(Vector large, Vector small) {
    Vector const high = hn::Add(large, small);
    return {high, hn::Add(hn::Sub(large, high), small)};
  }

  static HWY_INLINE Pair product(Pair a, Vector b) {
    Vector const high = hn::Mul(a.high, b);
    return {high, hn::MulAdd(a.low, b, hn::MulSub(a.high, b, high))};
  }

  static HWY_INLINE Pair square(Vector a) {
    Vector const high = hn::Mul(a, a);
    return {high, hn::MulSub(a, a, high)};
  }

  /// With `a = m * 2^k` and `z = (m - 1) / (m + 1)`, it is `k ln 2 + 2 (z + z^3 / 3 + z^5 / 5 + ...)`.
  static HWY_INLINE Pair log(Vector a) {
    auto const bits = hn::BitCast(Bits(), a);
    auto const one = hn::BitCast(Bits(), all(1));
    auto const biased = hn::ShiftRight<fraction_bits_of<T>>(
        hn::Add(bits, hn::Sub(one, hn::BitCast(Bits(), all(std::numbers::sqrt2 / 2)))));
    Vector const k =
        hn::Sub(hn::Or(hn::BitCast(Tag(), biased), all(rounder_of<T>)), all(rounder_of<T> + bias_of<T>));
    Vector const f = hn::Sub(
        hn::BitCast(Tag(), hn::Add(hn::Sub(bits, hn::ShiftLeft<fraction_bits_of<T>>(biased)), one)), all(1));

    Vector const scale = hn::Div(all(1), hn::Add(f, all(2)));
    Vector const z = hn::Mul(f, scale);
    Vector const z_low = hn::Mul(hn::NegMulAdd(z, f, hn::NegMulAdd(z, all(2), f)), scale);
    Pair const zz = square(z);
    Pair const cube = product(zz, z);
    constexpr int last = is_single ? 13 : 25;
    Vector series = all(2.0 / last);
#pragma GCC unroll 16
    for (int odd = last - 2; odd > 3; odd -= 2) series = hn::MulAdd(series, zz.high, all(2.0 / odd));
    constexpr T two_thirds = T{2} / 3;
    constexpr double two_thirds_low = is_single ? -0x1p-24 / 3 : 0x1p-53 / 3;
    Pair const third = product(cube, all(two_thirds));
    Vector rest = hn::MulAdd(cube.high, hn::MulAdd(series, zz.high, all(two_thirds_low)), third.low);
    rest = hn::MulAdd(z_low, hn::MulAdd(hn::MulAdd(zz.high, zz.high, zz.high), all(2), all(2)),
                      hn::MulAdd(k, all(ln2_low), rest));

    Pair const first = sum(hn::Mul(k, all(ln2_high)), hn::Add(z, z));
    Pair const second = sum(first.high, third.high);
    return sum(second.high, hn::Add(hn::Add(first.low, second.low), rest));
  }

  /// For a result that is a normal number.
  static HWY_INLINE Vector exp(Pair a) {
    Vector const shifted = hn::MulAdd(a.high, all(std::numbers::log2e), all(rounder_of<T> + bias_of<T>));
    Vector const k = hn::Sub(shifted, all(rounder_of<T> + bias_of<T>));
    Vector const high = hn::NegMulAdd(k, all(ln2_high), a.high);
    Vector const low = hn::NegMulAdd(k, all(ln2_low), a.low);
    Vector const r = hn::Add(high, low);
    constexpr int last = is_single ? 8 : 14;
    double factorial = is_single ? 40320 : 87178291200;
    Vector series = all(1 / factorial);
#pragma GCC unroll 16
    for (int n = last; n > 2; --n) series = hn::MulAdd(series, r, all(1 / (factorial /= n)));
    Pair const start = sum(all(1), high);
    Vector const rest = hn::MulAdd(hn::Mul(r, r), series, hn::Add(start.low, low));
    return hn::Mul(hn::Add(start.high, rest),
                   hn::BitCast(Tag(), hn::ShiftLeft<fraction_bits_of<T>>(hn::BitCast(Bits(), shifted))));
  }

  static HWY_INLINE Vector any_power(Vector a, Vector b) {
    Vector const size = hn::Abs(a);
    Pair const exponent = product(log(size), b);
    auto const is_normal = hn::And(hn::Ge(size, all(Limits::min())), hn::Le(size, all(Limits::max())));
    auto const is_in_range = hn::And(is_normal, hn::Lt(hn::Abs(exponent.high), all(is_single ? 86 : 706)));
    auto const is_zero = hn::And(hn::Eq(a, all(0)), hn::Gt(b, all(0)));
    auto const is_whole = hn::Eq(hn::Floor(b), b);
    auto const is_real = hn::Or(is_whole, hn::Ge(a, all(0)));
    Vector const half = hn::Mul(b, all(0.5));
    auto const is_odd = hn::AndNot(hn::Eq(hn::Floor(half), half), is_whole);
    Vector const result =
        hn::CopySignToAbs(hn::IfThenZeroElse(is_zero, exp(exponent)), hn::IfThenElseZero(is_odd, a));
    return hn::IfThenElse(hn::Or(is_zero, hn::And(is_in_range, is_real)), result, all(Limits::quiet_NaN()));
  }

 public:
  /// Squares, cubes and fourth powers are products.
  static HWY_INLINE Vector of(Vector a, Vector b) {
    Pair const twice = square(a);
    auto const is_square = hn::Eq(b, all(2));
    if (hn::AllTrue(Tag(), is_square)) return twice.high;
    auto const is_cube = hn::Eq(b, all(3));
    auto const is_product = hn::Or(hn::Or(is_square, is_cube), hn::Eq(b, all(4)));
    Vector const factor = hn::IfThenElse(is_cube, a, twice.high);
    Vector const lost = hn::Mul(twice.low, hn::IfThenElse(is_cube, a, hn::Add(factor, factor)));
    Vector const small =
        hn::IfThenElse(is_square, twice.high, hn::CopySign(hn::MulAdd(twice.high, factor, lost), factor));
    return hn::AllTrue(Tag(), is_product) ? small : hn::IfThenElse(is_product, small, any_power(a, b));
  }
};

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
