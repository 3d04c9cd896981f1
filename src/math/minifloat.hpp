// Floats of one byte, to and from `float`, as ml_dtypes converts them.
#pragma once

#include "math/arithmetic.hpp"
#include "math/float_math.hpp"

namespace transom::math {

/// What a format has besides its finite numbers.
enum class Specials {
  ieee,           ///< The highest exponent is for infinities and NaNs.
  highest_nan,    ///< Only the highest magnitude is NaN.
  negative_nan,   ///< The bits of -0 are NaN.
  none,           ///< What overflows gives the largest number, and NaN gives a zero of the other sign.
  only_exponent,  ///< There is no sign and no zero, and the highest exponent is NaN.
};

struct MinifloatFormat {
  int exponent_bits;
  int fraction_bits;
  int bias;
  Specials specials;

  [[nodiscard]] TRANSOM_INLINE constexpr int sign_place() const { return exponent_bits + fraction_bits; }
  [[nodiscard]] TRANSOM_INLINE constexpr unsigned sign_bit() const { return 1U << sign_place(); }
  /// The bits of a float's fraction that it has no room for.
  [[nodiscard]] TRANSOM_INLINE constexpr int dropped_bits() const { return 23 - fraction_bits; }
  /// What a float's bits have more than its own, once those are shifted into place.
  [[nodiscard]] TRANSOM_INLINE constexpr unsigned added_bias() const { return (127 - bias) << 23; }
  /// The bits of the float that is its smallest normal number.
  [[nodiscard]] TRANSOM_INLINE constexpr unsigned least_normal() const { return added_bias() + (1U << 23); }
  /// The bits of the float above which floats are as far apart as its subnormals. Adding that rounds to one.
  [[nodiscard]] TRANSOM_INLINE constexpr unsigned rounder() const {
    return least_normal() + (dropped_bits() << 23);
  }
  /// The magnitude that overflow gives.
  [[nodiscard]] TRANSOM_INLINE constexpr unsigned overflow() const {
    if (specials == Specials::negative_nan) return sign_bit();
    return sign_bit() - (specials == Specials::ieee ? 1U << fraction_bits : 1);
  }
};

TRANSOM_INLINE constexpr MinifloatFormat format_of(Kind kind) {
  switch (kind) {
    case Kind::float8_e4m3fn:
      return {4, 3, 7, Specials::highest_nan};
    case Kind::float8_e5m2:
      return {5, 2, 15, Specials::ieee};
    case Kind::float8_e4m3fnuz:
      return {4, 3, 8, Specials::negative_nan};
    case Kind::float8_e5m2fnuz:
      return {5, 2, 16, Specials::negative_nan};
    case Kind::float8_e8m0fnu:
      return {8, 0, 127, Specials::only_exponent};
    default:
      return {2, 1, 1, Specials::none};
  }
}

/// The bits of the floats 2^-127, which is the least power in a format of only an exponent, and of the
/// midpoint above it.
inline constexpr unsigned least_power = 0x400000;
inline constexpr unsigned least_power_midpoint = 0x600000;

namespace scalar {

template <Kind kind>
TRANSOM_INLINE float widen(Minifloat<kind> a) {
  constexpr MinifloatFormat format = format_of(kind);
  if constexpr (format.specials == Specials::only_exponent) {
    return a.bits == format.overflow()
               ? not_a_number<float>()
               : machine::float_from(a.bits == 0 ? least_power : unsigned{a.bits} << 23);
  } else if constexpr (kind == Kind::float8_e5m2) {
    return widen(Float16{static_cast<unsigned short>(a.bits << 8)});
#if TRANSOM_HAS_FLOAT8
  } else if constexpr (kind == Kind::float8_e4m3fn) {
    return widen(Float16{static_cast<unsigned short>(machine::widen_e4m3_pair(a.bits))});
#endif
  } else {
    unsigned const magnitude = a.bits & (format.sign_bit() - 1);
    float size =
        magnitude < 1U << format.fraction_bits
            ? machine::float_from(format.rounder() + magnitude) - machine::float_from(format.rounder())
            : machine::float_from((magnitude << format.dropped_bits()) + format.added_bias());
    if (format.specials != Specials::none &&
        (format.specials == Specials::negative_nan ? a.bits : magnitude) == format.overflow()) {
      size = not_a_number<float>();
    }
    return machine::float_from(machine::bits_of(size) | (a.bits >= format.sign_bit() ? 1U << 31 : 0));
  }
}

/// Whether a float rounds to the magnitude after the largest finite one, in e4m3fn or else e5m2.
template <Kind kind>
TRANSOM_INLINE bool overflows(float a) {
  return kind == Kind::float8_e4m3fn ? abs(a) > 464 : abs(a) >= 61440;
}

template <Kind kind>
TRANSOM_INLINE unsigned minifloat_bits(float a) {
  constexpr MinifloatFormat format = format_of(kind);
  if constexpr (format.specials == Specials::only_exponent) {
    unsigned const bits = machine::bits_of(abs(a));
    // A tie goes up, since no fraction is odd.
    return !(a > 0) ? format.overflow() : bits < least_power_midpoint ? 0 : (bits + (1U << 22)) >> 23;
#if TRANSOM_HAS_FLOAT8
  } else if constexpr (kind == Kind::float8_e4m3fn) {
    return machine::saturate_to_e4m3(0, a) + overflows<kind>(a);
  } else if constexpr (kind == Kind::float8_e5m2) {
    return machine::saturate_to_e5m2(0, a) + overflows<kind>(a);
#endif
  } else {
    unsigned const sign = machine::bits_of(a) >> 31 << format.sign_place();
    // Adding a power of two rounds to the format's grid, and leaves the count of its steps in the low bits.
    float const limit =
        machine::float_from((format.overflow() << format.dropped_bits()) + format.added_bias());
    float const size =
        machine::fmin(abs(a) + 0, limit);  // The sum makes any NaN a quiet one, which loses here.
    float const binade = machine::float_from(
        machine::bits_of(machine::fmax(size, machine::float_from(format.least_normal()))) & 0x7f800000);
    unsigned const sum = machine::bits_of(binade * (1 << format.dropped_bits()) + size);
    unsigned const magnitude =
        (sum + (sum >> format.dropped_bits()) - (format.rounder() >> format.dropped_bits())) & 0xff;
    if (format.specials == Specials::none) return is_nan(a) ? sign ^ format.sign_bit() : sign | magnitude;
    if (format.specials == Specials::ieee && is_nan(a)) return sign | (format.sign_bit() - 2);
    return format.specials == Specials::negative_nan && magnitude == 0 ? 0 : sign | magnitude;
  }
}

template <Kind kind>
TRANSOM_INLINE Minifloat<kind> to_minifloat(float a) {
  return {static_cast<unsigned char>(minifloat_bits<kind>(a))};
}

}  // namespace scalar
}  // namespace transom::math
