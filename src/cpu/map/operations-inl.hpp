// The arithmetic of src/math on vectors.
#if defined(TRANSOM_CPU_OPERATIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_OPERATIONS_INL
#undef TRANSOM_CPU_OPERATIONS_INL
#else
#define TRANSOM_CPU_OPERATIONS_INL
#endif

#include "cpu/map/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

template <class Tag>
inline constexpr bool has_float_lanes = std::is_floating_point_v<hn::TFromD<Tag>>;

/// No instruction multiplies bytes, but the low byte of a 16-bit product depends only on the low bytes.
template <class Tag, class Vector>
HWY_INLINE Vector multiply_bytes(Tag tag, Vector a, Vector b) {
  hn::Repartition<std::uint16_t, Tag> const pairs;
  auto const a_pairs = hn::BitCast(pairs, a);
  auto const b_pairs = hn::BitCast(pairs, b);
  auto const low_bytes = hn::Set(pairs, 0xff);
  auto const odd = hn::Mul(hn::ShiftRight<8>(a_pairs), hn::AndNot(low_bytes, b_pairs));
  return hn::BitCast(tag, hn::OrAnd(odd, hn::Mul(a_pairs, b_pairs), low_bytes));
}

/// A count that is negative, or no less than the lane's width, shifts every bit out.
template <Op op, class Tag, class Vector>
HWY_INLINE Vector shift(Tag tag, Vector a, Vector count) {
  hn::RebindToUnsigned<Tag> const unsigned_tag;
  auto const widest = hn::Set(unsigned_tag, 8 * sizeof(hn::TFromD<Tag>) - 1);
  auto const too_wide = hn::RebindMask(tag, hn::Gt(hn::BitCast(unsigned_tag, count), widest));
  auto const limited = hn::IfThenElse(too_wide, hn::BitCast(tag, widest), count);
  if constexpr (op == Op::shift_left) {
    return hn::IfThenZeroElse(too_wide, hn::Shl(a, limited));
  } else if constexpr (std::is_signed_v<hn::TFromD<Tag>>) {
    return hn::Shr(a, limited);
  } else {
    return hn::IfThenZeroElse(too_wide, hn::Shr(a, limited));
  }
}

/// Among floats, `a` wins a tie and a NaN wins anyway.
template <Op op, class Tag, class Vector>
HWY_INLINE Vector extreme(Tag /*tag*/, Vector a, Vector b) {
  if constexpr (has_float_lanes<Tag> && HWY_ARCH_X86) {
    // These instructions give their second operand unless the first is ahead.
    return hn::IfThenElse(hn::Eq(b, b), op == Op::minimum ? hn::Min(b, a) : hn::Max(b, a), b);
  } else if constexpr (has_float_lanes<Tag>) {
    auto const a_wins = op == Op::minimum ? hn::Le(a, b) : hn::Le(b, a);
    return hn::IfThenElse(hn::Eq(a, a), hn::IfThenElse(a_wins, a, b), a);
  } else {
    return op == Op::minimum ? hn::Min(a, b) : hn::Max(a, b);
  }
}

template <Op op, class Tag, class Vector>
HWY_INLINE hn::Mask<Tag> compare(Tag /*tag*/, Vector a, Vector b) {
  if constexpr (op == Op::equal) {
    return hn::Eq(a, b);
  } else if constexpr (op == Op::not_equal) {
    return hn::Not(hn::Eq(a, b));
  } else if constexpr (op == Op::less) {
    return hn::Lt(a, b);
  } else if constexpr (has_float_lanes<Tag>) {
    return hn::Le(a, b);
  } else {
    return hn::Not(hn::Lt(b, a));
  }
}

template <Op op, class Tag, class Vector>
HWY_INLINE Vector operate(Tag tag, Vector a) {
  if constexpr (op == Op::negative && has_float_lanes<Tag>) {
    return hn::Neg(a);
  } else if constexpr (op == Op::negative) {
    return hn::Sub(hn::Zero(tag), a);
  } else if constexpr (op == Op::invert) {
    return hn::Not(a);
  } else if constexpr (op == Op::abs) {
    return hn::Abs(a);
  } else if constexpr (op == Op::floor) {
    return hn::Floor(a);
  } else if constexpr (op == Op::ceil) {
    return hn::Ceil(a);
  } else if constexpr (op == Op::trunc) {
    return hn::Trunc(a);
  } else if constexpr (op == Op::rint) {
    return hn::Round(a);
  } else if constexpr (op == Op::sign) {
    return hn::IfThenElse(hn::Gt(hn::Abs(a), hn::Zero(tag)), hn::CopySign(hn::Set(tag, 1), a), hn::Abs(a));
  } else if constexpr (op == Op::reciprocal) {
    return hn::Div(hn::Set(tag, 1), a);
  } else if constexpr (op == Op::rsqrt) {
    return hn::Div(hn::Set(tag, 1), hn::Sqrt(a));
  } else {
    static_assert(op == Op::sqrt);
    return hn::Sqrt(a);
  }
}

template <Op op, class Tag, class Vector>
HWY_INLINE auto operate(Tag tag, Vector a, Vector b) {
  if constexpr (op == Op::add) {
    return hn::Add(a, b);
  } else if constexpr (op == Op::subtract) {
    return hn::Sub(a, b);
  } else if constexpr (op == Op::multiply && sizeof(hn::TFromD<Tag>) == 1) {
    return multiply_bytes(tag, a, b);
  } else if constexpr (op == Op::multiply) {
    return hn::Mul(a, b);
  } else if constexpr (op == Op::divide) {
    return hn::Div(a, b);
  } else if constexpr (op == Op::minimum || op == Op::maximum) {
    return extreme<op>(tag, a, b);
  } else if constexpr (op == Op::bit_and) {
    return hn::And(a, b);
  } else if constexpr (op == Op::bit_or) {
    return hn::Or(a, b);
  } else if constexpr (op == Op::bit_xor) {
    return hn::Xor(a, b);
  } else if constexpr (op == Op::shift_left || op == Op::shift_right) {
    return shift<op>(tag, a, b);
  } else if constexpr (op == Op::copysign) {
    return hn::OrAnd(hn::AndNot(hn::SignBit(tag), a), hn::SignBit(tag), b);
  } else {
    static_assert(op == Op::complex);
    return hn::Or(a, hn::ShiftLeft<32>(b));
  }
}

template <Op op, class Tag, class Vector>
HWY_INLINE Vector operate(Tag tag, Vector condition, Vector if_true, Vector if_false) {
  static_assert(op == Op::where);
  return hn::IfThenElse(hn::Eq(condition, hn::Zero(tag)), if_false, if_true);
}

/// The kernel of an operation, for `VectorLoop`.
template <Op op, class InLane, class Out, class... In>
struct Operation {
  using Lane = InLane;
  using Result = Out;
  using Arguments = std::tuple<In...>;

  template <class Tag, class... Vector>
  static HWY_INLINE auto compute(Tag tag, Vector... arguments) {
    return operate<op>(tag, arguments...);
  }
};

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
