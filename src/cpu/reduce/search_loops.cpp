// The loops that `SearchLoop` describes.
#include <algorithm>
#include <array>
#include <cmath>

#include "cpu/map/scalar_loops.hpp"
#include "cpu/reduce/search.hpp"
#include "cpu/tile/targets.hpp"
#include "cpu/tile/with_constant.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/search_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if TRANSOM_TARGET_HAS_VECTORS
#include "cpu/map/operations-inl.hpp"
#endif

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

template <Op op, Type type>
class Searcher {
 public:
  static void run(std::int64_t* places, std::byte const* from, std::int64_t count, std::int64_t pitch,
                  std::int64_t length, std::int64_t stride) {
    if (pitch == size && count >= 8) return across(places, from, count, length, stride);
    for (std::int64_t line = 0; line < count; ++line, from += pitch) {
#if TRANSOM_TARGET_HAS_VECTORS
      if constexpr (has_lanes(type) && !is_complex(type)) {
        if (stride == size && length >= lanes) {
          places[line] = along(from, length);
          continue;
        }
      }
#endif
      places[line] = one_by_one(from, length, stride);
    }
  }

 private:
  static constexpr std::int64_t size = size_of(type);

  static HWY_INLINE auto value_at(std::byte const* from, std::int64_t index) {
    if constexpr (type == Type::boolean) {
      return static_cast<std::uint8_t>(from[index] != std::byte{0});
    } else if constexpr (is_half(type)) {
      return math::scalar::widen(scalar_at<type>(from, index));
    } else {
      return scalar_at<type>(from, index);
    }
  }

  template <class T>
  static HWY_INLINE bool beats(T value, T best) {
    using math::scalar::less_equal;
    if constexpr (is_complex(type)) {
      return !(op == Op::minimum ? less_equal(best, value) : less_equal(value, best)) &&
             !math::scalar::is_nan(best);
    } else {
      // NOLINTNEXTLINE(misc-redundant-expression,readability-implicit-bool-conversion): NaN, with no branch.
      return !(op == Op::minimum ? best <= value : value <= best) & (best == best);
    }
  }

  static std::int64_t one_by_one(std::byte const* from, std::int64_t length, std::int64_t stride) {
    auto best = value_at(from, 0);
    std::int64_t place = 0;
    for (std::int64_t at = 1; at < length; ++at) {
      auto const value = value_at(from + at * stride, 0);
      place = beats(value, best) ? at : place;
      best = beats(value, best) ? value : best;
    }
    return place;
  }

  /// The lines lie side by side. The compiler vectorises this.
  static void across(std::int64_t* __restrict places, std::byte const* from, std::int64_t count,
                     std::int64_t length, std::int64_t stride) {
    std::array<decltype(value_at(from, 0)), most_lines_searched> best;
    for (std::int64_t line = 0; line < count; ++line) best[line] = value_at(from, line);
    std::fill_n(places, count, 0);
    for (std::int64_t at = 1; at < length; ++at) {
      for (std::int64_t line = 0; line < count; ++line) {
        auto const value = value_at(from + at * stride, line);
        bool const wins = beats(value, best[line]);
        places[line] += (at - places[line]) & -static_cast<std::int64_t>(wins);
        best[line] = wins ? value : best[line];
      }
    }
  }

#if TRANSOM_TARGET_HAS_VECTORS
  using Tag = FullTag<LaneFor<Element<part_type(type)>>>;
  using Vector = hn::Vec<Tag>;
  static constexpr std::int64_t lanes = hn::MaxLanes(Tag());

  template <int Count>
  static HWY_INLINE Vector extremes_at(std::byte const* from, std::int64_t at) {
    if constexpr (Count > 1) {
      return extreme<op>(Tag(), extremes_at<Count / 2>(from, at),
                         extremes_at<Count / 2>(from, at + Count / 2 * lanes));
    } else {
      Vector const values = load_lanes<Element<type>>(Tag(), from, at);
      return type == Type::boolean ? hn::Min(values, hn::Set(Tag(), 1)) : values;
    }
  }

  template <class Part>
  static HWY_INLINE auto extreme_lane(Part /*part*/, hn::Vec<Part> values) {
    if constexpr (hn::MaxLanes(Part()) == 1) {
      return hn::GetLane(values);
    } else {
      hn::Half<Part> const half;
      return extreme_lane(half, extreme<op>(half, hn::LowerHalf(half, values), hn::UpperHalf(half, values)));
    }
  }

  /// It notes only which block has the extreme, and at the end looks through that again.
  static std::int64_t along(std::byte const* from, std::int64_t length) {
    constexpr std::int64_t block = 32 * lanes;
    auto best = static_cast<hn::TFromD<Tag>>(value_at(from, 0));
    std::int64_t start = 0;
    auto const is_final = [&] {
      return type == Type::boolean ? best == (op == Op::maximum) : std::isnan(best);
    };
    for (std::int64_t begin = 0; begin < length && !is_final(); begin += block) {
      std::int64_t const end = std::min(begin + block, length);
      Vector found = extremes_at<1>(from, end - lanes);
      std::int64_t at = begin;
      for (; at + 4 * lanes <= end; at += 4 * lanes)
        found = extreme<op>(Tag(), found, extremes_at<4>(from, at));
      for (; at + lanes < end; at += lanes) found = extreme<op>(Tag(), found, extremes_at<1>(from, at));
      Vector const so_far = hn::Set(Tag(), best);
      if (hn::AllTrue(Tag(), hn::Eq(extreme<op>(Tag(), so_far, found), so_far))) continue;
      best = extreme_lane(Tag(), found);
      start = begin;
    }
    for (;; start += lanes) {
      std::int64_t const at = std::min(start, length - lanes);
      Vector const values = extremes_at<1>(from, at);
      auto const is_best = hn::Or(hn::Eq(values, hn::Set(Tag(), best)), hn::Not(hn::Eq(values, values)));
      // Only another thread's writes could have taken it away.
      if (std::intptr_t const lane = hn::FindFirstTrue(Tag(), is_best); lane >= 0 || at == length - lanes)
        return at + std::max<std::intptr_t>(lane, 0);
    }
  }
#endif
};

SearchLoop find_search_loop(Reduce reduction, Type type) {
  return with_any_row<SearchLoop, math::type_count>(type, [&](auto known) -> SearchLoop {
    if constexpr (!is_minifloat(known))
      return reduction == Reduce::min ? Searcher<Op::minimum, known>::run : Searcher<Op::maximum, known>::run;
    return nullptr;
  });
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace transom::cpu {

HWY_EXPORT(find_search_loop);

SearchLoop search_loop(Reduce reduction, Type type) {
  return HWY_DYNAMIC_DISPATCH(find_search_loop)(reduction, type);
}

}  // namespace transom::cpu
#endif
