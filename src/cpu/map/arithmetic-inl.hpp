// Which operations have vector loops, and in what lanes. Types share a loop where they can, since each one
// is compiled for every instruction set.
#if defined(TRANSOM_CPU_ARITHMETIC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_ARITHMETIC_INL
#undef TRANSOM_CPU_ARITHMETIC_INL
#else
#define TRANSOM_CPU_ARITHMETIC_INL
#endif

#include "cpu/map/elementary-inl.hpp"
#include "cpu/map/operations-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

/// Real parts are in the even lanes.
template <class T>
struct ComplexProduct : Operation<Op::multiply, T, T, T, T> {
  template <class Tag, class Vector>
  static HWY_INLINE Vector compute(Tag tag, Vector a, Vector b) {
    auto const by_real = hn::Mul(hn::DupEven(a), b);
    auto const by_imaginary = hn::Mul(hn::DupOdd(a), hn::Reverse2(tag, b));
    return hn::OddEven(hn::Add(by_real, by_imaginary), hn::Sub(by_real, by_imaginary));
  }
};

template <Op op, class T, int Parts = 1, class Lane = LaneFor<T>>
constexpr Loop closed_loop() {
  if constexpr (arity(op) == 1) {
    return loop_of<Operation<op, Lane, T, T>, Parts>();
  } else {
    return loop_of<Operation<op, Lane, T, T, T>, Parts>();
  }
}

template <Op op, Type type>
constexpr std::optional<Loop> choose_arithmetic() {
  using T = Element<part_type(type)>;
  using Bits = hwy::UnsignedFromSize<sizeof(T)>;
  using Signless = std::conditional_t<std::is_integral_v<T>, Bits, T>;
  constexpr bool additive = op == Op::negative || op == Op::add || op == Op::subtract;

  constexpr bool is_one_step = op == Op::floor || op == Op::ceil || op == Op::trunc || op == Op::rint ||
                               op == Op::sign || op == Op::reciprocal || op == Op::rsqrt;

  if constexpr (op == Op::where && type != Type::complex128) {
    using Whole = hwy::UnsignedFromSize<size_of(type)>;
    return loop_of<Operation<op, Whole, Whole, Byte, Whole, Whole>>();
  } else if constexpr (additive && is_complex(type)) {
    return closed_loop<op, T, 2>();
  } else if constexpr (op == Op::multiply && is_complex(type)) {
    return loop_of<ComplexProduct<T>, 2>();
  } else if constexpr (!is_defined(op, type) || !has_lanes(type) || is_complex(type)) {
    return std::nullopt;
  } else if constexpr (op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor ||
                       (op == Op::invert && type != Type::boolean)) {
    return closed_loop<op, Byte, sizeof(T)>();
  } else if constexpr ((additive || op == Op::multiply) && type != Type::boolean) {
    return closed_loop<op, Signless>();
  } else if constexpr (op == Op::divide || op == Op::sqrt || op == Op::minimum || op == Op::maximum ||
                       (op == Op::abs && (is_signed(type) || is_float(type)))) {
    return closed_loop<op, T>();
  } else if constexpr (op == Op::shift_left || op == Op::shift_right) {
    // Only AVX-512 shifts 16-bit lanes by different counts, and nothing does so for bytes.
    using Shifted = std::conditional_t<op == Op::shift_left, Bits, T>;
    using Word = std::conditional_t<std::is_signed_v<Shifted>, std::int32_t, std::uint32_t>;
    return closed_loop<op, Shifted, 1, std::conditional_t<sizeof(T) == 8, Shifted, Word>>();
  } else if constexpr (is_one_step && std::is_floating_point_v<T>) {
    return closed_loop<op, T>();
  } else if constexpr (IsElementary<op, T>) {
    return loop_of<Elementary<op, T>>();
  } else if constexpr (op == Op::copysign) {
    return closed_loop<op, Bits>();
  } else if constexpr (op == Op::signbit) {
    return loop_of<Operation<op, Bits, Byte, Bits>>();
  } else if constexpr (op == Op::complex && type == Type::float32) {
    return loop_of<Operation<op, std::uint64_t, std::uint64_t, Bits, Bits>>();
  } else if constexpr (math::is_comparison(op)) {
    using Compared = std::conditional_t<op == Op::equal || op == Op::not_equal, Signless, T>;
    return loop_of<Operation<op, LaneFor<Compared>, Byte, Compared, Compared>>();
  } else {
    return std::nullopt;
  }
}

template <int... Cell>
constexpr auto arithmetic_table(std::integer_sequence<int, Cell...> /*cells*/) {
  using math::type_count;
  return std::to_array({choose_arithmetic<Op{Cell / type_count}, Type{Cell % type_count}>()...});
}

inline std::optional<Loop> find_arithmetic(Op op, Type type) {
  static constexpr auto table =
      arithmetic_table(std::make_integer_sequence<int, math::op_count * math::type_count>());
  return table[static_cast<int>(op) * math::type_count + static_cast<int>(type)];
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
