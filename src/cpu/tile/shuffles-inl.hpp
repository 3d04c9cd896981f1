// Runs a `ShuffleGather`. Each vector of the pattern is built at all the inner places before the next is
// begun, so that its shuffles are loaded into registers once.
#if defined(TRANSOM_CPU_SHUFFLES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_SHUFFLES_INL
#undef TRANSOM_CPU_SHUFFLES_INL
#else
#define TRANSOM_CPU_SHUFFLES_INL
#endif

#include <span>
#include <utility>

#include "cpu/tile/gather.hpp"
#include "cpu/tile/gather_plan.hpp"
#include "cpu/tile/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

template <std::size_t LoadBytes, std::size_t Picks>
HWY_FLATTEN void build_vectors(ShuffleGather const& plan, ShuffleGather::Pick const* picks, std::byte* to,
                               std::byte const* from) {
  constexpr bool twins = LoadBytes > lane_group_bytes;
  ByteTag<twins ? LoadBytes : lane_group_bytes> const tag;
  Offsets const twin = twins ? *plan.twin : Offsets{lane_group_bytes, 0};
  // A twin's bytes may lie a little further into their half of the load.
  auto const skew = hn::IfThenZeroElse(hn::FirstN(tag, lane_group_bytes),
                                       hn::Set(tag, static_cast<Byte>(twin.from - lane_group_bytes)));

  hn::Vec<decltype(tag)> shuffles[Picks];
  std::int64_t offsets[Picks];
#pragma GCC unroll 16
  for (std::size_t pick = 0; pick < Picks; ++pick) {
    shuffles[pick] = hn::Add(hn::LoadDup128(tag, picks[pick].bytes.data()), skew);
    offsets[pick] = picks[pick].from;
  }
  auto const build_at = [&](Offsets const& place) {
    std::byte const* const source = from + place.from;
    auto vector = hn::Zero(tag);
#pragma GCC unroll 16
    for (std::size_t pick = 0; pick < Picks; ++pick) {
      vector = hn::Or(vector,
                      hn::TableLookupBytesOr0(load_first<LoadBytes>(source + offsets[pick]), shuffles[pick]));
    }
    if constexpr (twins) {
      store_halves<lane_group_bytes>(vector, to + place.to, to + place.to + twin.to);
    } else {
      store<lane_group_bytes>(vector, to + place.to);
    }
  };
  std::span<Offsets const> const places = plan.places.inner;
  std::size_t index = 0;
  if constexpr (Picks <= 4) {  // So short a body would be held up by the loop's own branch.
    for (; index + 2 <= places.size(); index += 2) {
      build_at(places[index]);
      build_at(places[index + 1]);
    }
  }
  for (; index < places.size(); ++index) build_at(places[index]);
}

using BuildVectors = decltype(&build_vectors<1, 1>);

/// The kernels for 1, 2, ... picks.
template <std::size_t LoadBytes, std::size_t... Index>
BuildVectors const* kernels_by_picks(std::index_sequence<Index...> /*indices*/) {
  static constexpr BuildVectors kernels[] = {build_vectors<LoadBytes, Index + 1>...};
  return kernels;
}

inline BuildVectors const* kernels_by_picks(std::int64_t load_bytes) {
  std::make_index_sequence<2> const up_to_two;  // A short load is more than half of all there is to load.
  std::make_index_sequence<lane_group_bytes> const up_to_sixteen;
  if (load_bytes == 1) return kernels_by_picks<1>(up_to_two);
  if (load_bytes == 2) return kernels_by_picks<2>(up_to_two);
  if (load_bytes == 4) return kernels_by_picks<4>(up_to_two);
  if (load_bytes == 8) return kernels_by_picks<8>(up_to_two);
  if (load_bytes == 16) return kernels_by_picks<16>(up_to_sixteen);
  return kernels_by_picks<wide_bytes>(up_to_sixteen);
}

inline void gather_shuffles(ShuffleGather const& plan, std::byte* to, std::byte const* from,
                            Background background) {
  BuildVectors const* const kernels = kernels_by_picks(plan.load_bytes);
  std::int64_t const bytes = std::ssize(plan.places.inner) * std::max(plan.load_bytes, lane_group_bytes);
  Pace pace(background);
  for (Offsets const place : plan.places.outer) {
    for (ShuffleGather::Vector const& vector : plan.pattern) {
      kernels[vector.picks.size() - 1](plan, vector.picks.data(), to + place.to + vector.to,
                                       from + place.from);
      pace.add(bytes);
    }
  }
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
