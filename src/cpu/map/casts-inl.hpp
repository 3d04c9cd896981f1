// Vector loops for casts among integers, and to and from float32 and float64. Most others are two of these.
#if defined(TRANSOM_CPU_CASTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_CASTS_INL
#undef TRANSOM_CPU_CASTS_INL
#else
#define TRANSOM_CPU_CASTS_INL
#endif

#include <limits>

#include "cpu/map/lanes-inl.hpp"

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
    } else {
      return hn::ConvertTo(hn::RebindToSigned<Tag>(), a);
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

  if constexpr (from == to || !has_lanes(from) || !has_lanes(to)) {
    return std::nullopt;
  } else if constexpr (is_integer(from) && is_integer(to) && sizeof(From) != sizeof(To)) {
    using Source = std::conditional_t<(sizeof(From) < sizeof(To)), From, hwy::MakeUnsigned<From>>;
    return loop_of<Conversion<Source, hwy::MakeUnsigned<To>>>();
  } else if constexpr (is_integer(from) && to_machine_float &&
                       (fits_int32 || (converts_all_integers && sizeof(From) == sizeof(To)))) {
    return loop_of<Conversion<From, To>>();
  } else if constexpr ((from == Type::float32 && is_float(to)) || (is_float(from) && to == Type::float32)) {
    return loop_of<Conversion<From, To>>();
  } else if constexpr (from_machine_float && is_integer(to) &&
                       (sizeof(To) < 4 || to == Type::int32 ||
                        (converts_all_integers && from == Type::float64 && to == Type::int64))) {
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
