// What generated programs use where a GPU has a cheaper way than one operation on one element. The results
// are the same, bit for bit.
#pragma once

#include "gpu/map/arguments.cuh"
#include "gpu/vector.cuh"
#include "math/apply.hpp"

namespace transom::kernels {

/// One copy serves all of a kernel's rare cases, which keeps it quick to compile. Zero is the least rare, and
/// would take the hardware's longest way.
inline TRANSOM_NO_INLINE float divide_apart(float a, float b) {
  return a == 0 && machine::fabs(b) > 0 ? a * machine::copysign(1.0F, b) : a / b;
}

/// A float32 quotient by a divisor that many words share, so that the compiler takes its reciprocal once.
/// With that correctly rounded, one correction gives the correctly rounded quotient (Brisebarre, Muller and
/// Raina, 2004), unless something underflows or overflows. Any such case gives a NaN or a tiny number here.
template <Form form>
TRANSOM_INLINE Value divide_by_invariant(Value dividend, Value divisor, bool& is_sure) {
  float const a = unpack<Type::float32>(dividend);
  float const b = unpack<Type::float32>(divisor);
  if constexpr (form == Form::exact) return pack(divide_apart(a, b));
  bool const is_moderate = (machine::fabs(b) >= 0x1p-30F) & (machine::fabs(b) <= 0x1p60F);
  float const reciprocal = 1 / machine::float_from(machine::bits_of(b) | (is_moderate ? 0 : ~0U));
  float const rough = a * reciprocal;
  float const quotient = machine::fma(machine::fma(-rough, b, a), reciprocal, rough);
  is_sure &= machine::fabs(quotient) >= 0x1p-70F;
  return pack(quotient);
}

TRANSOM_INLINE Vector pack_words(Value const* words, int count, int bytes) {
  Vector vector{};
  TRANSOM_UNROLL
  for (int at = 0; at < count; ++at) insert_word(vector, at * bytes, words[at], bytes);
  return vector;
}

/// Casts two float32 at once, where one instruction does. With `clips` they are first clipped to the range of
/// an FP8 dtype, as that instruction does anyway.
template <Type to, bool clips>
TRANSOM_INLINE unsigned narrow_pair(float low, float high) {
#if TRANSOM_HAS_BFLOAT16_ROUNDING
  if constexpr (to == Type::bfloat16) return machine::round_to_bfloat16_pair(high, low);
  if constexpr (to == Type::float16) return machine::round_to_float16_pair(high, low);
#endif
#if TRANSOM_HAS_FLOAT8
  if constexpr (to == Type::float8_e4m3fn) return machine::saturate_to_e4m3(high, low);
  if constexpr (to == Type::float8_e5m2) return machine::saturate_to_e5m2(high, low);
#endif
  auto const one = [](float wide) {
    float const largest = to == Type::float8_e4m3fn ? 448 : 57344;
    if (clips) wide = scalar::minimum(scalar::maximum(wide, -largest), largest);
    return convert<Type::float32, to>(pack(wide)).unit[0];
  };
  return one(low) | one(high) << 8 * size_of(to);
}

/// Casts words of float32 to a narrow float, and packs them.
template <Type to, bool clips>
TRANSOM_INLINE Vector pack_narrowed(Value const* words, int count) {
  constexpr int bytes = size_of(to);
  auto const word = [&](int at) { return at < count ? unpack<Type::float32>(words[at]) : 0.0F; };
  Vector vector{};
  TRANSOM_UNROLL
  for (int at = 0; at < count; at += 4 / bytes) {
    unsigned& unit = vector.unit[at * bytes / 4];
    unit = narrow_pair<to, clips>(word(at), word(at + 1));
    if (bytes == 1 && count > 2)
      unit = machine::join_halves(unit, narrow_pair<to, clips>(word(at + 2), word(at + 3)));
#if TRANSOM_HAS_FLOAT8
    if constexpr (bytes == 1 && !clips) {
      TRANSOM_UNROLL
      for (int place = 0; place < lesser(count, 4); ++place) {
        if (scalar::overflows<traits_of(to).kind>(word(at + place))) unit += 1U << 8 * place;
      }
    }
#endif
  }
  return vector;
}

}  // namespace transom::kernels
