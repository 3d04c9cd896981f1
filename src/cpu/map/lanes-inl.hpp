// How elements get into a vector's lanes and out again, and the frame of every vector loop. A lane may be
// wider than the element: 16-bit floats are computed as floats, and sums of bytes as 64-bit integers.
#if defined(TRANSOM_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_LANES_INL
#undef TRANSOM_CPU_LANES_INL
#else
#define TRANSOM_CPU_LANES_INL
#endif

#include <limits>
#include <tuple>
#include <type_traits>

#include "cpu/map/loops.hpp"
#include "cpu/tile/vectors-inl.hpp"
#include "math/value.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

/// What Highway calls the element of each real type. A minifloat is only a byte to it.
template <Type type>
using Element = std::tuple_element_t<
    static_cast<int>(is_minifloat(type) ? Type::uint8 : type),
    std::tuple<std::uint8_t, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
               std::uint16_t, std::uint32_t, std::uint64_t, hwy::float16_t, hwy::bfloat16_t, float, double>>;

/// The lane that an element is computed in.
template <class T>
using LaneFor = std::conditional_t<sizeof(T) == 2 && !std::is_integral_v<T>, float, T>;

template <class Lane>
using FullTag = hn::FixedTag<Lane, std::min<std::size_t>(HWY_MAX_BYTES, line_bytes) / sizeof(Lane)>;

template <class T>
inline constexpr int fraction_bits_of = std::numeric_limits<T>::digits - 1;
template <class T>
inline constexpr int bias_of = std::numeric_limits<T>::max_exponent - 1;
/// Adding this to a float leaves a whole number in the low bits.
template <class T>
inline constexpr double rounder_of = sizeof(T) == 4 ? 0x1.8p23 : 0x1.8p52;

/// Where the processor cannot convert float16, Highway's stand-in neither rounds nor knows of infinities.
constexpr bool has_lanes(Type type) {
#if HWY_ARCH_X86 && !defined(HWY_DISABLE_F16C)
  constexpr bool converts_float16 = HWY_TARGET <= HWY_AVX2;
#else
  constexpr bool converts_float16 = HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_EMU128;
#endif
  return type == Type::float16 ? converts_float16 : !is_minifloat(type);
}

/// Converts to lanes that hold every value exactly, or to integers of the other sign that are no narrower.
template <class Tag, class Vector>
HWY_INLINE auto widen(Tag tag, Vector vector) {
  using From = hn::TFromV<Vector>;
  using To = hn::TFromD<Tag>;
  using Word =
      std::conditional_t<std::is_signed_v<From> || std::is_floating_point_v<To>, std::int32_t, std::uint32_t>;
  if constexpr (std::is_same_v<From, To>) {
    return vector;
  } else if constexpr (!std::is_integral_v<From>) {
    return hn::PromoteTo(tag, vector);
  } else if constexpr (sizeof(From) < 4 && (sizeof(To) == 8 || std::is_floating_point_v<To>)) {
    return widen(tag, hn::PromoteTo(hn::Rebind<Word, Tag>(), vector));
  } else if constexpr (std::is_same_v<From, std::uint32_t> && std::is_same_v<To, double>) {
    auto const base = hn::Set(tag, 0x1p52);
    return hn::Sub(hn::Or(base, hn::BitCast(tag, hn::PromoteTo(hn::RebindToUnsigned<Tag>(), vector))), base);
  } else if constexpr (std::is_floating_point_v<To>) {
    if constexpr (sizeof(From) == sizeof(To)) {
      return hn::ConvertTo(tag, vector);
    } else {
      return hn::PromoteTo(tag, vector);
    }
  } else if constexpr (sizeof(From) == sizeof(To)) {
    return hn::BitCast(tag, vector);
  } else {
    using SameSign = std::conditional_t<std::is_signed_v<From>, hwy::MakeSigned<To>, hwy::MakeUnsigned<To>>;
    return hn::BitCast(tag, hn::PromoteTo(hn::Rebind<SameSign, Tag>(), vector));
  }
}

/// Rounds a float to nearest even, and keeps an integer's low bits.
template <class To, class Vector>
HWY_INLINE auto narrow(Vector vector) {
  using Tag = hn::DFromV<Vector>;
  hn::RebindToUnsigned<Tag> const bits_tag;
  if constexpr (sizeof(To) == sizeof(hn::TFromV<Vector>)) {
    return vector;
  } else if constexpr (std::is_integral_v<To>) {
    return hn::TruncateTo(hn::Rebind<hwy::MakeUnsigned<To>, Tag>(), hn::BitCast(bits_tag, vector));
  } else if constexpr (std::is_same_v<To, hwy::bfloat16_t>) {
    // Highway's conversion truncates. Rounding up could turn a NaN into something else.
    auto const bits = hn::BitCast(bits_tag, vector);
    auto const odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(bits_tag, 1));
    auto const rounded = hn::ShiftRight<16>(hn::Add(hn::Add(bits, odd), hn::Set(bits_tag, 0x7fff)));
    auto const is_number = hn::RebindMask(bits_tag, hn::Eq(vector, vector));
    return narrow<std::uint16_t>(hn::IfThenElse(is_number, rounded, hn::Set(bits_tag, 0x7fc0)));
  } else {
    return hn::DemoteTo(hn::Rebind<To, Tag>(), vector);
  }
}

/// The elements of type `T` that begin with number `at`, one in each lane.
template <class T, class Tag>
HWY_INLINE auto load_lanes(Tag tag, std::byte const* strip, std::int64_t at) {
  hn::Rebind<T, Tag> const element_tag;
  auto const* const bytes = reinterpret_cast<Byte const*>(strip + at * std::int64_t{sizeof(T)});
  return widen(tag,
               hn::BitCast(element_tag, hn::LoadU(hn::Repartition<Byte, decltype(element_tag)>(), bytes)));
}

template <class T, class Vector>
HWY_INLINE void store_lanes(Vector vector, std::byte* strip, std::int64_t at) {
  constexpr std::size_t bytes = hn::MaxLanes(hn::DFromV<Vector>()) * sizeof(T);
  store<bytes>(narrow<T>(vector), strip + at * std::int64_t{sizeof(T)});
}

/// A kernel names its `Lane`, its `Result` and its `Arguments`, and `compute`s one vector from others. One
/// with two arguments may use the third pointer to `prefetch`.
template <class Kernel, class Arguments = typename Kernel::Arguments>
struct VectorLoop;

template <class Kernel, class... Argument>
struct VectorLoop<Kernel, std::tuple<Argument...>> {
  using Tag = FullTag<typename Kernel::Lane>;
  using Result = typename Kernel::Result;
  static constexpr std::int64_t lanes = hn::MaxLanes(Tag());

  template <std::size_t... Index>
  static HWY_INLINE auto compute(Kernel const& kernel, std::byte const* const (&strips)[3], std::int64_t at,
                                 std::index_sequence<Index...> /*indices*/) {
    if constexpr (requires { Kernel::loads_for_itself; }) {
      return kernel.compute(Tag(), strips[Index] + at * std::int64_t{sizeof(Argument)}...);
    } else {
      return kernel.compute(Tag(), load_lanes<Argument>(Tag(), strips[Index], at)...);
    }
  }

  /// The last vector is pulled back to end with the strip. It is then computed first, in case the others
  /// overwrite its arguments.
  static HWY_INLINE void run_with(Kernel const kernel, std::byte* to, std::byte const* a, std::byte const* b,
                                  std::byte const* c, std::int64_t count) {
    std::index_sequence_for<Argument...> const indices;
    std::int64_t const last = count - lanes;
    // Otherwise it is left in its turn, since reading out of order misleads the prefetcher.
    bool const is_ragged = count % lanes != 0;
    auto last_vector = decltype(compute(kernel, {a, b, c}, last, indices)){};
    if (is_ragged) last_vector = compute(kernel, {a, b, c}, last, indices);
    for (std::int64_t at = 0; at <= last; at += lanes) {
      if constexpr (requires { Kernel::prefetch(c, at); }) Kernel::prefetch(c, at);
      store_lanes<Result>(compute(kernel, {a, b, c}, at, indices), to, at);
    }
    if constexpr (requires { Kernel::prefetch(c, last); }) Kernel::prefetch(c, count - 1);
    if (is_ragged) store_lanes<Result>(last_vector, to, last);
  }

  static void run(std::byte* to, std::byte const* a, std::byte const* b, std::byte const* c,
                  std::int64_t count) {
    run_with({}, to, a, b, c, count);
  }

  /// For elements that are each `Parts` of the kernel's, such as complex numbers.
  template <int Parts>
  static void run_on_parts(std::byte* to, std::byte const* a, std::byte const* b, std::byte const* c,
                           std::int64_t count) {
    run(to, a, b, c, count * Parts);
  }
};

template <class Kernel, int Parts = 1>
constexpr Loop loop_of() {
  using Frame = VectorLoop<Kernel>;
  Loop loop{.lanes = Frame::lanes / Parts, .result_size = sizeof(typename Kernel::Result) * Parts};
  if constexpr (Parts == 1) {
    loop.function = Frame::run;
  } else {
    loop.function = Frame::template run_on_parts<Parts>;
  }
  loop.argument_sizes = []<class... Argument>(std::tuple<Argument...>*) {
    return std::array<std::uint8_t, 3>{sizeof(Argument) * Parts...};
  }(static_cast<typename Kernel::Arguments*>(nullptr));
  return loop;
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
