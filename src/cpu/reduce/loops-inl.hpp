// The loops that `ReduceLoops` describes.
#if defined(TRANSOM_CPU_REDUCE_LOOPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_REDUCE_LOOPS_INL
#undef TRANSOM_CPU_REDUCE_LOOPS_INL
#else
#define TRANSOM_CPU_REDUCE_LOOPS_INL
#endif

#include "cpu/map/operations-inl.hpp"
#include "cpu/reduce/loops.hpp"
#include "cpu/tile/with_constant.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

/// Combines a term into each accumulator.
template <Op op, class From, class To>
struct ReduceAcross : Operation<op, LaneFor<To>, To, To, From> {
  static HWY_INLINE void prefetch(std::byte const* ahead, std::int64_t at) {
    __builtin_prefetch(ahead + at * sizeof(From), 0, 2);
  }
};

/// Reduces `Count` consecutive vectors as a balanced tree, which is accurate and has no long chain to wait
/// on.
template <Op op, class From, int Count, class Tag>
HWY_INLINE auto reduce_vectors(Tag tag, std::byte const* from, std::int64_t at) {
  if constexpr (Count == 1) {
    return load_lanes<From>(tag, from, at);
  } else {
    return operate<op>(tag, reduce_vectors<op, From, Count / 2>(tag, from, at),
                       reduce_vectors<op, From, Count / 2>(tag, from, at + Count / 2 * hn::MaxLanes(tag)));
  }
}

/// Halves the vector until it is one element of `Parts` lanes, and reduces that into the accumulator.
template <Op op, class To, std::size_t Parts, class Tag>
HWY_INLINE void reduce_lanes(Tag tag, hn::Vec<Tag> vector, std::byte* accumulator) {
  if constexpr (hn::MaxLanes(Tag()) == Parts) {
    store_lanes<To>(operate<op>(tag, load_lanes<To>(tag, accumulator, 0), vector), accumulator, 0);
  } else {
    hn::Half<Tag> const half;
    reduce_lanes<op, To, Parts>(
        half, operate<op>(half, hn::LowerHalf(half, vector), hn::UpperHalf(half, vector)), accumulator);
  }
}

/// With a whole line in each load the core would run so far ahead as to overtake the prefetches.
template <class From, class To>
using AlongTag =
    hn::CappedTag<LaneFor<To>, std::min(hn::MaxLanes(FullTag<LaneFor<To>>()), wide_bytes / sizeof(From))>;

/// Which lane an element falls in depends on its index alone, never on its address.
template <Op op, class From, class To, int Parts>
void reduce_along(std::byte* accumulators, std::byte const* from, std::byte const* ahead, std::int64_t length,
                  std::int64_t segments) {
  AlongTag<From, To> const tag;
  constexpr std::int64_t lanes = hn::MaxLanes(tag);
  constexpr bool rounds = op == Op::add && std::is_floating_point_v<To>;
  constexpr int tree = rounds ? 8 : 4;
  constexpr std::int64_t batch =
      8 * tree * lanes;  // Its total is put aside, so that no chain of sums is long.
  std::int64_t const count = length * Parts;
  std::int64_t const whole = (count - 1) / lanes * lanes;
  // The last vector is pulled back. Only an extreme may meet an element twice.
  auto const repeated = hn::FirstN(tag, whole + lanes - count);
  constexpr std::int64_t size = sizeof(From);
  for (std::int64_t segment = 0; segment < segments; ++segment, from += count * size, ahead += count * size) {
    auto total = load_lanes<From>(tag, from, count - lanes);
    if constexpr (op == Op::add) total = hn::IfThenZeroElse(repeated, total);
    if constexpr (op == Op::multiply) total = hn::IfThenElse(repeated, hn::Set(tag, 1), total);
    auto earlier = hn::Zero(tag);
    std::int64_t at = 0;
    for (; at + tree * lanes <= whole; at += tree * lanes) {
#pragma GCC unroll 4
      for (std::int64_t line = 0; line < tree * lanes * size; line += line_bytes)
        __builtin_prefetch(ahead + at * size + line, 0, 2);
      if (rounds && at % batch == 0) {
        earlier = hn::Add(earlier, total);
        total = hn::Zero(tag);
      }
      total = operate<op>(tag, total, reduce_vectors<op, From, tree>(tag, from, at));
    }
#pragma GCC unroll 1
    for (; at < whole; at += lanes) {
      __builtin_prefetch(ahead + at * size, 0, 2);
      total = operate<op>(tag, total, load_lanes<From>(tag, from, at));
    }
    __builtin_prefetch(ahead + at * size, 0, 2);
    __builtin_prefetch(ahead + count * size - 1, 0, 2);  // The last vector may lie in two cache lines.
    reduce_lanes<op, To, Parts>(tag, rounds ? hn::Add(earlier, total) : total,
                                accumulators + segment * Parts * sizeof(To));
  }
}

/// One instruction adds up each eight bytes.
inline void add_bytes_along(std::byte* accumulators, std::byte const* from, std::byte const* ahead,
                            std::int64_t length, std::int64_t segments) {
  FullTag<Byte> const tag;
  constexpr std::int64_t lanes = hn::MaxLanes(tag);
  if (length < lanes)
    return reduce_along<Op::add, Byte, std::uint64_t, 1>(accumulators, from, ahead, length, segments);
  std::int64_t const whole = (length - 1) / lanes * lanes;
  auto const repeated = hn::FirstN(tag, whole + lanes - length);
  for (std::int64_t segment = 0; segment < segments; ++segment, from += length, ahead += length) {
    auto total = hn::SumsOf8(hn::IfThenZeroElse(repeated, load_lanes<Byte>(tag, from, length - lanes)));
    for (std::int64_t at = 0; at < whole; at += lanes) {
      __builtin_prefetch(ahead + at, 0, 2);
      total = hn::Add(total, hn::SumsOf8(load_lanes<Byte>(tag, from, at)));
    }
    reduce_lanes<Op::add, std::uint64_t, 1>(FullTag<std::uint64_t>(), total,
                                            accumulators + segment * sizeof(std::uint64_t));
  }
}

/// Adds the vectors at `at` in `Count` rows, as a balanced tree.
template <class From, int Count, class Tag>
HWY_INLINE auto add_rows(Tag tag, std::byte const* from, std::byte const* ahead, std::int64_t stride,
                         std::int64_t at) {
  if constexpr (Count == 1) {
    __builtin_prefetch(ahead + at * std::int64_t{sizeof(From)}, 0, 2);
    return load_lanes<From>(tag, from, at);
  } else {
    std::int64_t const half = Count / 2 * stride;
    return hn::Add(add_rows<From, Count / 2>(tag, from, ahead, stride, at),
                   add_rows<From, Count / 2>(tag, from + half, ahead + half, stride, at));
  }
}

template <class From, class To, int Parts>
void add_stack(std::byte* accumulators, std::byte const* from, std::byte const* ahead, std::int64_t stride,
               std::int64_t count) {
  FullTag<To> const tag;
  auto const total = [&](std::int64_t at) HWY_ATTR {
    return hn::Add(load_lanes<To>(tag, accumulators, at),
                   add_rows<From, ReduceLoops::stack>(tag, from, ahead, stride, at));
  };
  constexpr std::int64_t lanes = hn::MaxLanes(tag);
  std::int64_t const last = count * Parts - lanes;
  auto const last_total = total(last);
  for (std::int64_t at = 0; at < last; at += lanes) store_lanes<To>(total(at), accumulators, at);
  store_lanes<To>(last_total, accumulators, last);
}

template <Op op, class From, class To, int Parts = 1>
constexpr ReduceLoops loops_for() {
  ReduceLoops loops{loop_of<ReduceAcross<op, From, To>, Parts>(), reduce_along<op, From, To, Parts>,
                    hn::MaxLanes(AlongTag<From, To>()) / Parts};
  if constexpr (op == Op::add) loops.stacked = add_stack<From, To, Parts>;
  if constexpr (op == Op::add && std::is_same_v<From, Byte>) loops.along = add_bytes_along;
  return loops;
}

template <Type type>
std::optional<ReduceLoops> choose_reduce_loops(Op op, Type accumulator) {
  using T = Element<part_type(type)>;
  if constexpr (is_complex(type)) {
    if (op == Op::add && accumulator == type) return loops_for<Op::add, T, T, 2>();
  } else if constexpr (has_lanes(type)) {
    if (op == Op::minimum && accumulator == type) return loops_for<Op::minimum, T, T>();
    if (op == Op::maximum && accumulator == type) return loops_for<Op::maximum, T, T>();
    if constexpr (std::is_integral_v<T>) {
      using From = std::conditional_t<sizeof(T) == 8, std::uint64_t, T>;
      if (!is_integer(accumulator) || size_of(accumulator) != 8) return std::nullopt;
      if (op == Op::add) return loops_for<Op::add, From, std::uint64_t>();
      if (op == Op::multiply_scaled) return loops_for<Op::multiply, From, std::uint64_t>();
    } else {
      if (op == Op::add && accumulator == math::type_of<LaneFor<T>>)
        return loops_for<Op::add, T, LaneFor<T>>();
    }
  }
  return std::nullopt;
}

inline std::optional<ReduceLoops> find_reduce_loops(Signature signature) {
  return with_any_row<std::optional<ReduceLoops>, math::type_count>(signature.argument, [&](auto type) {
    return choose_reduce_loops<type>(signature.op, signature.result);
  });
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
