// Functions of floats in vectors, built on Highway's. Each gives NaN in the lanes that it is not good for,
// and `Elementary` computes those again with the scalar function. So no lane's result depends on another's.
#if defined(TRANSOM_CPU_ELEMENTARY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_ELEMENTARY_INL
#undef TRANSOM_CPU_ELEMENTARY_INL
#else
#define TRANSOM_CPU_ELEMENTARY_INL
#endif

#include <limits>
#include <numbers>

#include "cpu/map/lanes-inl.hpp"
#include "cpu/map/power-inl.hpp"
#include "math/apply.hpp"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

/// Each has the name of its operation. `T` is `float` or `double`.
template <class T>
class VectorMathematics {
  using Tag = FullTag<T>;
  using Vector = hn::Vec<Tag>;
  using Bits = hn::RebindToUnsigned<Tag>;
  using Limits = std::numeric_limits<T>;

  static constexpr bool is_single = sizeof(T) == 4;
  static constexpr double largest_exp_argument = is_single ? 88 : 706;

  static HWY_INLINE Vector all(double value) { return hn::Set(Tag(), static_cast<T>(value)); }

  static HWY_INLINE Vector only(hn::Mask<Tag> is_good, Vector a) {
    return hn::IfThenElse(is_good, a, all(Limits::quiet_NaN()));
  }

  static HWY_INLINE hn::Mask<Tag> is_below(Vector a, double size) { return hn::Lt(hn::Abs(a), all(size)); }

  static HWY_INLINE hn::Mask<Tag> is_between(Vector a, double low, double high) {
    return hn::And(hn::Gt(a, all(low)), hn::Lt(a, all(high)));
  }

  /// The highest power comes first.
  template <class... Lower>
  static HWY_INLINE Vector polynomial(Vector x, double highest, Lower... lower) {
    Vector sum = all(highest);
    ((sum = hn::MulAdd(sum, x, all(lower))), ...);
    return sum;
  }

  /// For a whole exponent of a normal number.
  static HWY_INLINE Vector power_of_2(Vector exponent) {
    return hn::BitCast(Tag(), hn::ShiftLeft<fraction_bits_of<T>>(
                                  hn::BitCast(Bits(), hn::Add(exponent, all(rounder_of<T> + bias_of<T>)))));
  }

  /// For a number within a factor of the root of 2 from 1. The polynomial interpolates at Chebyshev's nodes,
  /// and spares floats a division.
  static HWY_INLINE Vector log_near_1(Vector a) {
    if constexpr (!is_single) return hn::Log(Tag(), a);
    Vector const x = hn::Sub(a, all(1));
    Vector const rest = polynomial(x, -0.0767364148, 0.127226728, -0.131275557, 0.14204856, -0.166266456,
                                   0.200012345, -0.250007812, 0.3333333, -0.499999976);
    return hn::MulAdd(hn::Mul(x, x), rest, x);
  }

  /// For a power of up to a half in magnitude.
  static HWY_INLINE Vector exp2_near_0(Vector a) {
    if constexpr (!is_single) return hn::Exp(Tag(), hn::Mul(a, all(std::numbers::ln2)));
    return polynomial(a, 0.000154531629, 0.00133908634, 0.00961808256, 0.0555035711, 0.240226508, 0.693147188,
                      1);
  }

  /// The binary exponent times `high + low`, plus the natural logarithm of the rest times `per_e`. Only that
  /// small last term has much error, so the logarithm of a power of the base is exact.
  static HWY_INLINE Vector logarithm(Vector a, double high, double low, double per_e) {
    auto const biased =
        hn::ShiftRight<fraction_bits_of<T>>(hn::BitCast(Bits(), hn::Mul(a, all(std::numbers::sqrt2))));
    Vector const exponent =
        hn::Sub(hn::Or(hn::BitCast(Tag(), biased), all(rounder_of<T>)), all(rounder_of<T> + bias_of<T>));
    Vector const rest = log_near_1(hn::Mul(a, power_of_2(hn::Neg(exponent))));
    return only(is_between(a, Limits::min(), Limits::max() / 8),
                hn::MulAdd(exponent, all(high), hn::MulAdd(rest, all(per_e), hn::Mul(exponent, all(low)))));
  }

  /// Highway takes multiples of pi off with too few digits for large arguments, or for the smallest results.
  static HWY_INLINE Vector wave(Vector a, Vector result) {
    return only(hn::And(is_below(a, 39000), hn::Ge(hn::Abs(result), hn::Mul(hn::Abs(a), all(0x1p-28)))),
                result);
  }

  /// Whether `a` is on the other side of 0 from `b`.
  static HWY_INLINE hn::Mask<Tag> lies_across(Vector a, Vector b) {
    return hn::Lt(hn::Xor(a, hn::And(b, hn::SignBit(Tag()))), all(0));
  }

 public:
  static HWY_INLINE Vector exp(Vector a) {
    return only(hn::Eq(a, a), hn::Exp(Tag(), hn::Min(a, all(is_single ? 89 : 710))));
  }

  /// It scales in two steps, each of which stays in range.
  static HWY_INLINE Vector exp2(Vector a) {
    Vector const limited = hn::Min(hn::Max(a, all(2 - 2 * bias_of<T>)), all(2 * bias_of<T>));
    Vector const whole = hn::Round(limited);
    Vector const half = hn::Floor(hn::Mul(whole, all(0.5)));
    Vector const rest = exp2_near_0(hn::Sub(limited, whole));
    return only(hn::Eq(a, a), hn::Mul(hn::Mul(rest, power_of_2(half)), power_of_2(hn::Sub(whole, half))));
  }

  static HWY_INLINE Vector expm1(Vector a) {
    return only(hn::Lt(a, all(largest_exp_argument)), hn::CopySign(hn::Expm1(Tag(), a), a));
  }

  static HWY_INLINE Vector log(Vector a) {
    return hn::IfThenElse(hn::Eq(a, all(0)), all(-Limits::infinity()),
                          only(is_between(a, 0, Limits::infinity()), hn::Log(Tag(), a)));
  }

  static HWY_INLINE Vector log2(Vector a) { return logarithm(a, 1, 0, std::numbers::log2e); }

  static HWY_INLINE Vector log10(Vector a) {
    return logarithm(a, 0x1.344p-2, 4.605038981195214e-06, std::numbers::log10e);
  }

  static HWY_INLINE Vector log1p(Vector a) {
    return only(is_between(a, -1, Limits::infinity()), hn::Log1p(Tag(), a));
  }

  static HWY_INLINE Vector sin(Vector a) {
    return hn::IfThenElse(hn::Eq(a, all(0)), a, wave(a, hn::Sin(Tag(), a)));
  }
  /// Highway's is a unit short of 1 at 0.
  static HWY_INLINE Vector cos(Vector a) {
    return hn::IfThenElse(is_below(a, is_single ? 0x1p-12 : 0x1p-27), all(1), wave(a, hn::Cos(Tag(), a)));
  }
  static HWY_INLINE Vector tan(Vector a) { return hn::Div(sin(a), cos(a)); }
  static HWY_INLINE Vector arcsin(Vector a) { return only(hn::Le(hn::Abs(a), all(1)), hn::Asin(Tag(), a)); }
  static HWY_INLINE Vector arccos(Vector a) { return only(hn::Le(hn::Abs(a), all(1)), hn::Acos(Tag(), a)); }
  static HWY_INLINE Vector arctan(Vector a) { return hn::Atan(Tag(), a); }

  static HWY_INLINE Vector sinh(Vector a) {
    return only(is_below(a, largest_exp_argument), hn::Sinh(Tag(), a));
  }

  static HWY_INLINE Vector cosh(Vector a) {
    Vector const rising = hn::Exp(Tag(), hn::Abs(a));
    return only(is_below(a, largest_exp_argument), hn::MulAdd(rising, all(0.5), hn::Div(all(0.5), rising)));
  }

  static HWY_INLINE Vector tanh(Vector a) { return only(hn::Eq(a, a), hn::Tanh(Tag(), a)); }
  static HWY_INLINE Vector arcsinh(Vector a) {
    return only(is_below(a, Limits::infinity()), hn::Asinh(Tag(), a));
  }

  static HWY_INLINE Vector arccosh(Vector a) {
    return only(is_between(a, 1, Limits::infinity()), hn::Acosh(Tag(), a));
  }

  static HWY_INLINE Vector arctanh(Vector a) { return only(is_below(a, 1), hn::Atanh(Tag(), a)); }

  /// A third of the bits, as an integer, gives the root's inverse to 4%. Steps of fourth order improve that
  /// with no division, and one of Newton's restores the last digits.
  static HWY_INLINE Vector cbrt(Vector given) {
    auto const is_subnormal = is_below(given, Limits::min());
    Vector const a = hn::IfThenElse(is_subnormal, hn::Mul(given, all(0x1p54)), given);
    Vector const x = hn::Abs(a);
    auto third = hn::ShiftRight<2>(hn::BitCast(Bits(), x));
    third = hn::Add(third, hn::ShiftRight<2>(third));
    third = hn::Add(third, hn::ShiftRight<4>(third));
    third = hn::Add(third, hn::ShiftRight<8>(third));
    third = hn::Add(third, hn::ShiftRight<16>(third));
    constexpr auto start =
        static_cast<hn::TFromD<Bits>>((4 * (bias_of<T> - 0.0497) / 3) * (1ULL << fraction_bits_of<T>));
    Vector inverse = hn::BitCast(Tag(), hn::Sub(hn::Set(Bits(), start), third));
    for (int step = 0; step < (is_single ? 1 : 2); ++step) {
      Vector const error = hn::NegMulAdd(hn::Mul(x, inverse), hn::Mul(inverse, inverse), all(1));
      inverse = hn::MulAdd(hn::Mul(inverse, error), polynomial(error, 14.0 / 81, 2.0 / 9, 1.0 / 3), inverse);
    }
    Vector const root = hn::Mul(hn::Mul(a, inverse), inverse);
    Vector const better = hn::MulAdd(hn::Sub(hn::Div(a, hn::Mul(root, root)), root), all(1.0 / 3), root);
    Vector const scaled = hn::IfThenElse(is_subnormal, hn::Mul(better, all(0x1p-18)), better);
    return hn::IfThenElse(hn::Eq(a, all(0)), a, only(is_below(a, Limits::infinity()), scaled));
  }

  /// The polynomials interpolate at Chebyshev's nodes: `erf(x) / x - 1` in `x * x` below 1, and from there
  /// `erfc(x) * exp(x * x)` in `(x - 2) / (x + 2)`, up to where `erf` rounds to 1.
  static HWY_INLINE Vector erf(Vector a) {
    Vector const x = hn::Min(hn::Abs(a), all(is_single ? 4 : 6));
    Vector const square = hn::Mul(x, x);
    Vector const t = hn::Div(hn::Sub(x, all(2)), hn::Add(x, all(2)));
    Vector const near =
        is_single
            ? polynomial(square, 7.87587506e-05, -0.000801686429, 0.00518908742, -0.026854212, 0.112835947,
                         -0.376126267, 0.128379166)
            : polynomial(square, -7.795898827002142e-10, 1.3720064546777686e-08, -1.6208483801871705e-07,
                         1.6447424703317362e-06, -1.492473690741966e-05, 0.00012055294904839707,
                         -0.0008548325975389692, 0.0052239776071164225, -0.02686617064323777,
                         0.11283791670945006, -0.37612638903183543, 0.12837916709551256);
    Vector const far =
        is_single
            ? polynomial(t, 0.00683736679, 0.0035926707, -0.0789719523, 0.241664025, -0.427185888, 0.25539564)
            : polynomial(t, 3.917059299925389e-06, 1.820143195975009e-06, -1.4067532694582058e-05,
                         -2.7647305443610053e-05, 2.754312818566672e-05, 0.00017436697232946864,
                         4.3554202452705896e-05, -0.0009819773208131022, -0.0008471431980760424,
                         0.006997461747753573, 0.00373289240349224, -0.07897858101585253, 0.24165819424246987,
                         -0.4271858474139579, 0.25539567631050575);
    Vector const size = hn::IfThenElse(hn::Lt(x, all(1)), hn::MulAdd(x, near, x),
                                       hn::NegMulAdd(far, hn::Exp(Tag(), hn::Neg(square)), all(1)));
    return only(hn::Eq(a, a), hn::CopySign(size, a));
  }

  static HWY_INLINE Vector arctan2(Vector y, Vector x) {
    Vector const acute = hn::Atan(Tag(), hn::Abs(hn::Div(y, x)));
    return hn::CopySign(hn::IfThenElse(hn::Lt(x, all(0)), hn::Sub(all(std::numbers::pi), acute), acute), y);
  }

  static HWY_INLINE Vector hypot(Vector a, Vector b) {
    Vector const square = hn::MulAdd(a, a, hn::Mul(b, b));
    auto const are_zero = hn::And(hn::Eq(a, all(0)), hn::Eq(b, all(0)));
    return only(hn::Or(are_zero, is_between(square, Limits::min() / Limits::epsilon(), Limits::infinity())),
                hn::Sqrt(square));
  }

  static HWY_INLINE Vector logaddexp(Vector a, Vector b) {
    Vector const gap = hn::Abs(hn::Sub(a, b));
    return only(hn::Eq(gap, gap), hn::Add(hn::Max(a, b), hn::Log1p(Tag(), hn::Exp(Tag(), hn::Neg(gap)))));
  }

#if HWY_NATIVE_FMA
  /// The fused product makes it exact. The quotient is one too large if it was rounded up to a whole number.
  static HWY_INLINE Vector fmod(Vector a, Vector b) {
    Vector const divisor = hn::Abs(b);
    Vector const quotient = hn::Trunc(hn::Div(hn::Abs(a), divisor));
    Vector const rest = hn::NegMulAdd(quotient, divisor, hn::Abs(a));
    return only(is_below(quotient, 1 / Limits::epsilon()),
                hn::CopySign(hn::IfThenElse(hn::Lt(rest, all(0)), hn::Add(rest, divisor), rest), a));
  }

  static HWY_INLINE Vector remainder(Vector a, Vector b) {
    Vector const rest = fmod(a, b);
    return hn::CopySign(hn::IfThenElse(lies_across(rest, b), hn::Add(rest, b), rest), b);
  }

  /// As the scalar one, step for step.
  static HWY_INLINE Vector floor_divide(Vector a, Vector b) {
    Vector const rest = fmod(a, b);
    Vector const quotient =
        hn::Sub(hn::Div(hn::Sub(a, rest), b), hn::IfThenElseZero(lies_across(rest, b), all(1)));
    Vector const below = hn::Floor(quotient);
    return hn::CopySign(
        hn::Add(below, hn::IfThenElseZero(hn::Gt(hn::Sub(quotient, below), all(0.5)), all(1))),
        hn::Xor(a, b));
  }

  static HWY_INLINE Vector power(Vector a, Vector b) { return VectorPower<T>::of(a, b); }
#endif

  /// A subnormal factor is left to the scalar function.
  static HWY_INLINE Vector multiply_scaled(Vector a, Vector b) {
    auto const near_1 = [](Vector x) HWY_ATTR {
      auto const is_far =
          hn::Or(is_between(hn::Abs(x), 0x1p60, Limits::infinity()), is_between(hn::Abs(x), 0, 0x1p-60));
      Vector const fraction = hn::Or(hn::AndNot(all(Limits::infinity()), x), all(1));
      return hn::IfThenElse(is_far, only(hn::Not(is_below(x, Limits::min())), fraction), x);
    };
    return hn::Mul(near_1(a), near_1(b));
  }

  static HWY_INLINE Vector nextafter(Vector a, Vector b) {
    auto const bits = hn::BitCast(Bits(), a);
    Vector const outward = hn::BitCast(Tag(), hn::Add(bits, hn::Set(Bits(), 1)));
    Vector const inward = hn::BitCast(Tag(), hn::Sub(bits, hn::Set(Bits(), 1)));
    Vector const next = hn::IfThenElse(hn::Xor(hn::Lt(a, b), hn::Lt(a, all(0))), outward, inward);
    Vector const least = hn::CopySign(all(Limits::denorm_min()), b);
    return only(hn::Or(hn::Lt(a, b), hn::Lt(b, a)), hn::IfThenElse(hn::Eq(a, all(0)), least, next));
  }
};

/// Calls the function of `VectorMathematics` that has a row's name, if there is one.
template <Op op>
struct InVectors;

#define TRANSOM_ROW(name, ...)                                                \
  template <>                                                                 \
  struct InVectors<Op::name> {                                                \
    template <class T>                                                        \
    static constexpr bool exists = requires { &VectorMathematics<T>::name; }; \
    template <class T, class... Vector>                                       \
    static HWY_INLINE auto of(Vector... arguments) {                          \
      return VectorMathematics<T>::name(arguments...);                        \
    }                                                                         \
  };
TRANSOM_OPERATIONS(TRANSOM_ROW)
#undef TRANSOM_ROW

template <Op op, class T>
concept IsElementary = std::is_floating_point_v<T> && InVectors<op>::template exists<T>;

/// The kernel of such a function, for `VectorLoop`.
template <Op op, class T>
struct Elementary {
  using Lane = T;
  using Result = T;
  using Arguments = std::conditional_t<arity(op) == 1, std::tuple<T>, std::tuple<T, T>>;

  static constexpr std::size_t lanes = hn::MaxLanes(FullTag<T>());
  using Lanes = std::array<T, lanes>;

  template <class... Argument>
  static HWY_NOINLINE void redo_nans(Lanes& results, Argument const&... arguments) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      if (math::scalar::is_nan(results[lane])) results[lane] = math::compute<op>(arguments[lane]...);
    }
  }

  static HWY_INLINE Lanes lanes_of(hn::Vec<FullTag<T>> vector) {
    Lanes stored;
    hn::StoreU(vector, FullTag<T>(), stored.data());
    return stored;
  }

  template <class Tag, class... Vector>
  static HWY_INLINE auto compute(Tag tag, Vector... arguments) {
    auto const result = InVectors<op>::template of<T>(arguments...);
    if (HWY_LIKELY(hn::AllTrue(tag, hn::Eq(result, result)))) return result;
    Lanes results = lanes_of(result);
    redo_nans(results, lanes_of(arguments)...);
    return hn::LoadU(tag, results.data());
  }
};

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
