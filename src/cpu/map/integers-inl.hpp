// Division, powers and shifts of integers. Each has a short way for a strip whose second argument is one
// number, as it is for a scalar or a broadcast column. Both ways are exact, so the choice changes no bit.
#if defined(TRANSOM_CPU_INTEGERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_INTEGERS_INL
#undef TRANSOM_CPU_INTEGERS_INL
#else
#define TRANSOM_CPU_INTEGERS_INL
#endif

#include <bit>
#include <cstring>

#include "cpu/map/operations-inl.hpp"
#include "cpu/map/scalar_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

/// The upper half of each product of unsigned lanes.
template <class Tag, class Vector>
HWY_INLINE Vector high_product(Tag tag, Vector a, hn::TFromD<Tag> factor) {
  if constexpr (sizeof factor == 1) {
    hn::Repartition<std::uint16_t, Tag> const pairs;
    auto const low_bytes = hn::Set(pairs, 0xff);
    auto const even = hn::Mul(hn::And(hn::BitCast(pairs, a), low_bytes), hn::Set(pairs, factor));
    auto const odd = hn::Mul(hn::ShiftRight<8>(hn::BitCast(pairs, a)), hn::Set(pairs, factor));
    return hn::BitCast(tag, hn::Or(hn::ShiftRight<8>(even), hn::AndNot(low_bytes, odd)));
  } else if constexpr (sizeof factor == 2) {
    return hn::MulHigh(a, hn::Set(tag, factor));
  } else {
    hn::Repartition<std::uint32_t, Tag> const words;
    auto const times = [&](auto half, std::uint32_t by)
                           HWY_ATTR { return hn::MulEven(hn::BitCast(words, half), hn::Set(words, by)); };
    auto const upper = hn::ShiftRight<32>(hn::BitCast(hn::Repartition<std::uint64_t, Tag>(), a));
    if constexpr (sizeof factor == 4) {
      return hn::OddEven(hn::BitCast(tag, times(upper, factor)),
                         hn::BitCast(tag, hn::ShiftRight<32>(times(a, factor))));
    } else {
      Vector const middle = hn::Add(times(upper, factor), hn::ShiftRight<32>(times(a, factor)));
      Vector const carry = hn::Add(times(a, factor >> 32), hn::And(middle, hn::Set(tag, 0xffffffff)));
      return hn::Add(hn::Add(times(upper, factor >> 32), hn::ShiftRight<32>(middle)),
                     hn::ShiftRight<32>(carry));
    }
  }
}

/// `op` of `T`s with one second argument. The lanes are unsigned, so that they wrap.
template <Op op, class T>
class WithNumber {
 public:
  using Lane = hwy::MakeUnsigned<T>;
  using Result = Lane;
  using Arguments = std::tuple<Lane>;

  static constexpr int bits = 8 * sizeof(T);
  static constexpr bool shifts = op == Op::shift_left || op == Op::shift_right;

  static bool takes(T number) { return shifts ? true : op == Op::power ? number > 0 : number != 0; }

  /// A division is a product with the rounded-up reciprocal, whose leading bit is left out (Granlund and
  /// Montgomery, 1994).
  explicit WithNumber(T number) : number_(number) {
    if constexpr (shifts) {
      // A count that is out of range leaves only the sign, if that is kept.
      first_shift_ = static_cast<int>(std::min<Lane>(number, bits - 1));
      bool const keeps_sign = op == Op::shift_right && std::is_signed_v<T>;
      kept_ = keeps_sign || static_cast<Lane>(number) < bits ? std::numeric_limits<Lane>::max() : 0;
    } else if constexpr (op != Op::power) {
      using Wide = std::conditional_t<sizeof(T) == 8, __uint128_t, std::uint64_t>;
      auto const size = static_cast<Lane>(number > 0 ? number : Lane{0} - static_cast<Lane>(number));
      int const width = std::bit_width(static_cast<Lane>(size - 1));
      reciprocal_ = static_cast<Lane>((((Wide{1} << width) - size) << bits) / size + 1);
      first_shift_ = std::min(width, 1);
      second_shift_ = width - first_shift_;
    }
  }

  template <class Tag, class Vector>
  HWY_INLINE Vector compute(Tag tag, Vector a) const {
    if constexpr (op == Op::shift_left) {
      return hn::ShiftLeftSame(hn::And(a, hn::Set(tag, kept_)), first_shift_);
    } else if constexpr (op == Op::shift_right) {
      auto const kept = hn::BitCast(FullTag<T>(), hn::And(a, hn::Set(tag, kept_)));
      return hn::BitCast(tag, hn::ShiftRightSame(kept, first_shift_));
    } else if constexpr (op == Op::power) {
      Vector product = a;
      for (auto bit = static_cast<Lane>(std::bit_floor(static_cast<Lane>(number_)) >> 1); bit != 0;
           bit >>= 1) {
        product = operate<Op::multiply>(tag, product, product);
        if ((number_ & bit) != 0) product = operate<Op::multiply>(tag, product, a);
      }
      return product;
    } else if constexpr (op == Op::floor_divide) {
      return floor_quotient(tag, a);
    } else {
      Vector const divisor = hn::Set(tag, static_cast<Lane>(number_));
      Vector const rest = hn::Sub(a, operate<Op::multiply>(tag, floor_quotient(tag, a), divisor));
      if constexpr (op == Op::remainder || std::is_unsigned_v<T>) return rest;
      Vector const excess = hn::And(divisor, is_less(tag, hn::Xor(a, divisor), hn::Zero(tag)));
      return hn::IfThenZeroElse(hn::Eq(rest, hn::Zero(tag)), hn::Sub(rest, excess));
    }
  }

 private:
  /// All ones or zeros.
  template <class Tag, class Vector>
  static HWY_INLINE Vector is_less(Tag tag, Vector a, Vector b) {
    hn::RebindToSigned<Tag> const with_sign;
    return hn::BitCast(
        tag, hn::VecFromMask(with_sign, hn::Lt(hn::BitCast(with_sign, a), hn::BitCast(with_sign, b))));
  }

  /// Inverting its bits turns a negative dividend into a positive one, whose quotient is inverted back.
  template <class Tag, class Vector>
  HWY_INLINE Vector floor_quotient(Tag tag, Vector a) const {
    Vector flips = hn::Zero(tag);
    if constexpr (std::is_signed_v<T>) {
      flips = number_ < 0 ? is_less(tag, flips, a) : is_less(tag, a, flips);
      a = hn::Xor(number_ < 0 ? hn::Sub(hn::Zero(tag), a) : a, flips);
    }
    Vector const high = high_product(tag, a, reciprocal_);
    Vector const sum = hn::Add(high, hn::ShiftRightSame(hn::Sub(a, high), first_shift_));
    return hn::Xor(hn::ShiftRightSame(sum, second_shift_), flips);
  }

  T number_;
  Lane kept_ = 0;
  Lane reciprocal_ = 0;
  int first_shift_ = 0;
  int second_shift_ = 0;
};

/// In floats with so many more digits that rounding cannot carry a quotient to the next whole number.
template <Op op, class T>
struct DivisionInFloats {
  using Lane = std::conditional_t<sizeof(T) == 4, double, float>;
  using Result = T;
  using Arguments = std::tuple<T, T>;

  template <class Tag, class Vector>
  static HWY_INLINE auto compute(Tag tag, Vector a, Vector b) {
    Vector const quotient = op == Op::fmod ? hn::Trunc(hn::Div(a, b)) : hn::Floor(hn::Div(a, b));
    Vector const wanted = op == Op::floor_divide ? quotient : hn::NegMulAdd(quotient, b, a);
    Vector const rounder = hn::Set(tag, rounder_of<Lane>);
    return hn::BitCast(hn::RebindToUnsigned<Tag>(),
                       hn::IfThenZeroElse(hn::Eq(b, hn::Zero(tag)), hn::Add(wanted, rounder)));
  }
};

/// As `math::scalar::power`, for as long as any lane has bits of its exponent left.
template <class T>
struct IntegerPower {
  using Lane = hwy::MakeUnsigned<T>;
  using Result = Lane;
  using Arguments = std::tuple<Lane, Lane>;

  template <class Tag, class Vector>
  static HWY_INLINE Vector compute(Tag tag, Vector base, Vector exponent) {
    Vector const one = hn::Set(tag, 1);
    Vector product = one;
    if constexpr (std::is_signed_v<T>) {
      auto const is_negative = hn::TestBit(exponent, hn::SignBit(tag));
      auto const is_unit = hn::Or(hn::Eq(base, one), hn::Eq(hn::Not(base), hn::Zero(tag)));
      product = hn::IfThenZeroElse(hn::AndNot(is_unit, is_negative), one);
      exponent = hn::IfThenElse(is_negative, hn::And(exponent, one), exponent);
    }
    for (; !hn::AllTrue(tag, hn::Eq(exponent, hn::Zero(tag))); exponent = hn::ShiftRight<1>(exponent)) {
      product = operate<Op::multiply>(tag, product, hn::IfThenElse(hn::TestBit(exponent, one), base, one));
      base = operate<Op::multiply>(tag, base, base);
    }
    return product;
  }
};

template <Op op, class T>
void run_on_integers(std::byte* to, std::byte const* a, std::byte const* b, std::byte const* c,
                     std::int64_t count) {
  T first;
  std::memcpy(&first, b, sizeof first);
  bool const is_number =
      says_one_number(a, b, c) || std::memcmp(b, b + sizeof first, (count - 1) * sizeof first) == 0;
  if constexpr (op == Op::power) {
    using Lane = hwy::MakeUnsigned<T>;
    if (is_number && first == 2)
      return VectorLoop<Operation<Op::multiply, Lane, Lane, Lane, Lane>>::run(to, a, a, a, count);
  }
  if (is_number && WithNumber<op, T>::takes(first))
    return VectorLoop<WithNumber<op, T>>::run_with(WithNumber<op, T>(first), to, a, b, c, count);

  if constexpr (WithNumber<op, T>::shifts) {
    // Only AVX-512 shifts 16-bit lanes by different counts, and nothing does so for bytes.
    using Word = std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>;
    VectorLoop<Operation<op, std::conditional_t<sizeof(T) == 8, T, Word>, T, T, T>>::run(to, a, b, c, count);
  } else if constexpr (op == Op::power) {
    VectorLoop<IntegerPower<T>>::run(to, a, b, c, count);
  } else if constexpr (sizeof(T) < 8) {
    VectorLoop<DivisionInFloats<op, T>>::run(to, a, b, c, count);
  } else {
    run_scalars<op, std::is_signed_v<T> ? Type::int64 : Type::uint64>(to, a, b, c, count);
  }
}

template <Op op, class T>
constexpr Loop integer_loop() {
  return {run_on_integers<op, T>, hn::MaxLanes(FullTag<T>()), sizeof(T), {sizeof(T), sizeof(T)}};
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
