// Vector loops for casts among integers, and to and from float32 and float64. Most others are two of these.
#if defined(TRANSOM_CPU_CASTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_CASTS_INL
#undef TRANSOM_CPU_CASTS_INL
#else
#define TRANSOM_CPU_CASTS_INL
#endif

#include <limits>

#include "cpu/map/lanes-inl.hpp"
#include "cpu/map/scalar_loops.hpp"
#include "math/minifloat.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

/// Loading widens and storing narrows, which leaves nothing to do in between.
template <class From, class To>
struct Conversion {
  using Lane = std::conditional_t<(sizeof(From) > sizeof(To)), From, To>;
  using Result = To;
  using Arguments = std::tuple<From>;

  template <class Tag, class Vector>
  static HWY_INLINE Vector compute(Tag /*tag*/, Vector a) {
    return a;
  }
};

/// A float that is out of range gives the nearest integer that is not, and NaN gives 0.
template <class From, class To>
struct Saturation {
  using Lane = From;
  using Result = To;
  using Arguments = std::tuple<From>;

  template <class Tag, class Vector>
  static HWY_INLINE auto compute(Tag tag, Vector a) {
    a = hn::IfThenElseZero(hn::Eq(a, a), a);
    if constexpr (sizeof(To) < sizeof(From)) {  // Otherwise the conversion saturates by itself.
      using Limits = std::numeric_limits<To>;
      a = hn::Min(hn::Max(a, hn::Set(tag, Limits::min())), hn::Set(tag, Limits::max()));
    }
    if constexpr (sizeof(From) == 8 && sizeof(To) < 8) {
      return hn::DemoteTo(hn::Rebind<std::int32_t, Tag>(), a);
    } else if constexpr (std::is_same_v<To, std::uint64_t>) {
      hn::RebindToSigned<Tag> const with_sign;
      auto const is_high = hn::Ge(a, hn::Set(tag, 0x1p63));
      auto const low = hn::Sub(hn::Max(a, hn::Zero(tag)), hn::IfThenElseZero(is_high, hn::Set(tag, 0x1p63)));
      return hn::Or(hn::ConvertTo(with_sign, low),
                    hn::BitCast(with_sign, hn::IfThenElseZero(is_high, hn::SignBit(tag))));
    } else {
      return hn::ConvertTo(hn::RebindToSigned<Tag>(), a);
    }
  }
};

/// The same to 64 bits where no instruction does that. Adding a large number leaves a small one in the low
/// bits.
template <Type to>
struct LongSaturation {
  using Lane = double;
  using Result = std::uint64_t;
  using Arguments = std::tuple<double>;

  template <class Tag, class Vector>
  static HWY_INLINE auto compute(Tag tag, Vector a) {
    hn::RebindToUnsigned<Tag> const bits;
    Vector const rounder = hn::Set(tag, rounder_of<double>);
    if (HWY_LIKELY(hn::AllTrue(tag, hn::Lt(hn::Abs(a), hn::Set(tag, 0x1p51))))) {
      Vector const whole = hn::Trunc(is_signed(to) ? a : hn::Max(a, hn::Zero(tag)));
      return hn::Sub(hn::BitCast(bits, hn::Add(whole, rounder)), hn::BitCast(bits, rounder));
    }
    std::byte lanes[hn::MaxLanes(tag) * sizeof(double)];
    store_lanes<double>(a, lanes, 0);
    run_scalars<Op::cast, Type::float64, to>(lanes, lanes, nullptr, nullptr, hn::MaxLanes(tag));
    return load_lanes<std::uint64_t>(bits, lanes, 0);
  }
};

/// As `math::scalar::widen`, on the bits of the floats.
template <Type type>
struct FromMinifloat {
  using Lane = std::int32_t;
  using Result = std::int32_t;
  using Arguments = std::tuple<std::uint8_t>;

  template <class Tag, class Vector>
  static HWY_INLINE Vector compute(Tag tag, Vector a) {
    using enum math::Specials;
    constexpr math::MinifloatFormat format = format_of(traits_of(type).kind);
    Vector const nan = hn::Set(tag, 0x7fc00000);
    Vector const overflow = hn::Set(tag, format.overflow());
    if constexpr (format.specials == only_exponent) {
      return hn::IfThenElse(hn::Eq(a, overflow), nan,
                            hn::Max(hn::ShiftLeft<23>(a), hn::Set(tag, math::least_power)));
    } else {
      FullTag<float> const floats;
      Vector const highest = hn::Set(tag, format.sign_bit() - 1);
      Vector const magnitude = hn::And(a, highest);
      Vector const rounder = hn::Set(tag, format.rounder());
      auto const subnormal =
          hn::Sub(hn::BitCast(floats, hn::Add(rounder, magnitude)), hn::BitCast(floats, rounder));
      Vector const normal =
          hn::Add(hn::ShiftLeft<format.dropped_bits()>(magnitude), hn::Set(tag, format.added_bias()));
      Vector size = hn::IfThenElse(hn::Lt(magnitude, hn::Set(tag, 1 << format.fraction_bits)),
                                   hn::BitCast(tag, subnormal), normal);
      if constexpr (format.specials == ieee) {
        size = hn::IfThenElse(hn::Lt(magnitude, overflow), size, hn::Or(size, hn::Set(tag, 0x7f800000)));
      } else if constexpr (format.specials != none) {
        size = hn::IfThenElse(hn::Eq(format.specials == negative_nan ? a : magnitude, overflow), nan, size);
      }
      return hn::OrAnd(size, hn::Sub(highest, a), hn::SignBit(tag));
    }
  }
};

/// As `math::scalar::to_minifloat`, on the bits of the floats.
template <Type type>
struct ToMinifloat {
  using Lane = std::int32_t;
  using Result = std::uint8_t;
  using Arguments = std::tuple<std::int32_t>;

  template <class Tag, class Vector>
  static HWY_INLINE Vector compute(Tag tag, Vector a) {
    using enum math::Specials;
    constexpr math::MinifloatFormat format = format_of(traits_of(type).kind);
    constexpr int dropped = format.dropped_bits();
    Vector const infinity = hn::Set(tag, 0x7f800000);
    Vector const overflow = hn::Set(tag, format.overflow());
    if constexpr (format.specials == only_exponent) {
      Vector const power = hn::ShiftRight<23>(hn::Add(hn::Min(a, infinity), hn::Set(tag, 1 << 22)));
      return hn::IfThenElse(hn::Gt(a, hn::Zero(tag)),
                            hn::IfThenZeroElse(hn::Lt(a, hn::Set(tag, math::least_power_midpoint)), power),
                            overflow);
    } else {
      FullTag<float> const floats;
      Vector const size = hn::AndNot(hn::SignBit(tag), a);
      Vector const rounder = hn::Set(tag, format.rounder());
      Vector const subnormal = hn::Sub(
          hn::BitCast(tag, hn::Add(hn::BitCast(floats, size), hn::BitCast(floats, rounder))), rounder);
      Vector const odd = hn::And(hn::ShiftRight<dropped>(size), hn::Set(tag, 1));
      Vector const rebiased = hn::Sub(size, hn::Set(tag, format.added_bias() + 1 - (1 << (dropped - 1))));
      Vector const normal = hn::Min(hn::ShiftRight<dropped>(hn::Add(rebiased, odd)), overflow);
      Vector magnitude = hn::IfThenElse(hn::Lt(size, hn::Set(tag, format.least_normal())), subnormal, normal);
      Vector sign = hn::And(hn::ShiftRight<31>(a), hn::Set(tag, format.sign_bit()));
      if constexpr (format.specials == negative_nan) {
        sign = hn::IfThenZeroElse(hn::Eq(magnitude, hn::Zero(tag)), sign);
      } else if constexpr (format.specials != highest_nan) {
        constexpr unsigned nan = format.sign_bit() - (format.specials == ieee ? 2 : 0);
        magnitude = hn::IfThenElse(hn::Gt(size, infinity), hn::Set(tag, nan), magnitude);
      }
      return format.specials == none ? hn::Xor(sign, magnitude) : hn::Or(sign, magnitude);
    }
  }
};

template <Type from, Type to>
constexpr std::optional<Loop> choose_cast() {
  // Highway's emulation of these costs more than the scalar instructions do.
  constexpr bool converts_all_integers = !HWY_ARCH_X86 || HWY_TARGET <= HWY_AVX3;
  using From = Element<part_type(from)>;
  using To = Element<part_type(to)>;
  constexpr bool to_machine_float = to == Type::float32 || to == Type::float64;
  constexpr bool from_machine_float = from == Type::float32 || from == Type::float64;
  constexpr bool fits_int32 = sizeof(From) < 4 || from == Type::int32;

  if constexpr (is_minifloat(from) && to == Type::float32) {
    return loop_of<FromMinifloat<from>>();
  } else if constexpr (from == Type::float32 && is_minifloat(to)) {
    return loop_of<ToMinifloat<to>>();
  } else if constexpr (from == to || !has_lanes(from) || !has_lanes(to)) {
    return std::nullopt;
  } else if constexpr (is_integer(from) && is_integer(to) && sizeof(From) != sizeof(To)) {
    using Source = std::conditional_t<(sizeof(From) < sizeof(To)), From, hwy::MakeUnsigned<From>>;
    return loop_of<Conversion<Source, hwy::MakeUnsigned<To>>>();
  } else if constexpr (is_integer(from) && to_machine_float &&
                       (fits_int32 || (from == Type::uint32 && to == Type::float64) ||
                        (converts_all_integers && sizeof(From) == sizeof(To)))) {
    return loop_of<Conversion<From, To>>();
  } else if constexpr ((from == Type::float32 && is_float(to)) || (is_float(from) && to == Type::float32)) {
    return loop_of<Conversion<From, To>>();
  } else if constexpr (from == Type::float64 && is_integer(to) && sizeof(To) == 8 && !converts_all_integers) {
    return loop_of<LongSaturation<to>>();
  } else if constexpr (from_machine_float && is_integer(to) &&
                       (sizeof(To) < 4 || to == Type::int32 || (from == Type::float64 && sizeof(To) == 8))) {
    return loop_of<Saturation<From, To>>();
  } else {
    return std::nullopt;
  }
}

template <int... Cell>
constexpr auto cast_table(std::integer_sequence<int, Cell...> /*cells*/) {
  using math::type_count;
  return std::array{choose_cast<Type{Cell / type_count}, Type{Cell % type_count}>()...};
}

inline std::optional<Loop> find_cast(Type from, Type to) {
  static constexpr auto table =
      cast_table(std::make_integer_sequence<int, math::type_count * math::type_count>());
  return table[static_cast<int>(from) * math::type_count + static_cast<int>(to)];
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
