// Which operations have vector loops, and in what lanes. Types share a loop where they can, since each one
// is compiled for every instruction set.
#if defined(TRANSOM_CPU_ARITHMETIC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_ARITHMETIC_INL
#undef TRANSOM_CPU_ARITHMETIC_INL
#else
#define TRANSOM_CPU_ARITHMETIC_INL
#endif

#include "cpu/map/elementary-inl.hpp"
#include "cpu/map/integers-inl.hpp"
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

/// A comparison, or `signbit`. Several vectors of elements make one of bytes, by way of the bits of their
/// masks.
template <Op op, class T, std::size_t Parts = 1>
struct Test {
  using Lane = Byte;
  using Result = Byte;
  using Whole = std::array<T, Parts>;
  using Arguments = std::conditional_t<arity(op) == 1, std::tuple<Whole>, std::tuple<Whole, Whole>>;
  using Wide = FullTag<LaneFor<T>>;
  static constexpr bool loads_for_itself = true;
  static constexpr std::int64_t lanes = hn::MaxLanes(Wide());

  static HWY_INLINE hn::Mask<Wide> test(std::int64_t at, std::byte const* a,
                                        [[maybe_unused]] std::byte const* b = nullptr) {
    auto const load = [](std::byte const* from, std::int64_t index)
                          HWY_ATTR { return load_lanes<T>(Wide(), from, index); };
    if constexpr (op == Op::signbit) {
      return hn::Lt(load(a, at), hn::Zero(Wide()));
    } else if constexpr (Parts == 1) {
      return compare<op>(Wide(), load(a, at), load(b, at));
    } else {
      auto const low = hn::VecFromMask(Wide(), hn::Eq(load(a, 2 * at), load(b, 2 * at)));
      auto const high = hn::VecFromMask(Wide(), hn::Eq(load(a, 2 * at + lanes), load(b, 2 * at + lanes)));
      auto const are_equal =
          hn::MaskFromVec(hn::And(hn::ConcatEven(Wide(), high, low), hn::ConcatOdd(Wide(), high, low)));
      return op == Op::equal ? are_equal : hn::Not(are_equal);
    }
  }

  template <class Tag, class... Strip>
  static HWY_INLINE auto compute(Tag tag, Strip... strips) {
    if constexpr (sizeof(T) == 1) {
      return hn::IfThenElseZero(hn::RebindMask(tag, test(0, strips...)), hn::Set(tag, 1));
    } else {
      std::uint64_t all = 0;
      constexpr std::int64_t count = hn::MaxLanes(Tag());
#pragma GCC unroll 8
      for (std::int64_t at = 0; at < count; at += lanes) {
        Byte bits[8];
        hn::StoreMaskBits(Wide(), test(at, strips...), bits);
        hwy::UnsignedFromSize<divide_up(lanes, 8)> word = 0;
        std::memcpy(&word, bits, sizeof word);
        all |= std::uint64_t{word} << at;
      }
      return hn::IfThenElseZero(hn::LoadMaskBits(tag, reinterpret_cast<Byte const*>(&all)), hn::Set(tag, 1));
    }
  }
};

/// Takes any byte but 0 as true.
template <Op op>
struct Logical : Operation<op, Byte, Byte, Byte, Byte> {
  template <class Tag, class Vector>
  static HWY_INLINE Vector compute(Tag tag, Vector a, Vector b) {
    return operate<op>(tag, hn::Min(a, hn::Set(tag, 1)), hn::Min(b, hn::Set(tag, 1)));
  }
};

/// Of a 16-bit float.
struct WithoutSign : Operation<Op::abs, std::uint16_t, std::uint16_t, std::uint16_t> {
  template <class Tag, class Vector>
  static HWY_INLINE Vector compute(Tag tag, Vector a) {
    return hn::AndNot(hn::SignBit(tag), a);
  }
};

template <Op op, class T, int Parts = 1>
constexpr Loop closed_loop() {
  using Lane = LaneFor<T>;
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
  } else if constexpr ((op == Op::equal || op == Op::not_equal) && is_complex(type)) {
    return loop_of<Test<op, T, 2>>();
  } else if constexpr ((op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor) &&
                       type == Type::boolean) {
    return loop_of<Logical<op>>();
  } else if constexpr (!is_defined(op, type) || !has_lanes(type) || is_complex(type)) {
    return std::nullopt;
  } else if constexpr (op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor ||
                       (op == Op::invert && type != Type::boolean)) {
    return closed_loop<op, Byte, sizeof(T)>();
  } else if constexpr ((additive || op == Op::multiply) && type != Type::boolean) {
    return closed_loop<op, Signless>();
  } else if constexpr (op == Op::abs && is_half(type)) {
    return loop_of<WithoutSign>();
  } else if constexpr (op == Op::divide || op == Op::sqrt || op == Op::minimum || op == Op::maximum ||
                       (op == Op::abs && (is_signed(type) || is_float(type)))) {
    return closed_loop<op, T>();
  } else if constexpr (is_integer(type) &&
                       (op == Op::shift_left || op == Op::shift_right || op == Op::power ||
                        op == Op::floor_divide || op == Op::remainder || op == Op::fmod)) {
    return integer_loop<op, std::conditional_t<op == Op::shift_left, Bits, T>>();
  } else if constexpr (is_one_step && std::is_floating_point_v<T>) {
    return closed_loop<op, T>();
  } else if constexpr (IsElementary<op, T>) {
    return loop_of<Elementary<op, T>>();
  } else if constexpr (op == Op::copysign) {
    return closed_loop<op, Bits>();
  } else if constexpr (op == Op::signbit) {
    return loop_of<Test<op, hwy::MakeSigned<Bits>>>();
  } else if constexpr (op == Op::complex && type == Type::float32) {
    return loop_of<Operation<op, std::uint64_t, std::uint64_t, Bits, Bits>>();
  } else if constexpr (math::is_comparison(op)) {
    using Compared = std::conditional_t<op == Op::equal || op == Op::not_equal, Signless, T>;
    return loop_of<Test<op, Compared>>();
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
