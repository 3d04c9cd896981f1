#include "learn/check/run/ordering.hpp"

#include "math/arithmetic.hpp"

namespace transom::check {

Ordering::Ordering(int threads, int warp_size, bool lockstep)
    : warp_size_(warp_size),
      lockstep_(lockstep),
      of_warps_(math::round_up(threads, warp_size) / warp_size),
      of_lanes_(threads),
      released_(threads),
      acquired_(threads) {}

void Ordering::restart() { *this = Ordering(static_cast<int>(of_lanes_.size()), warp_size_, lockstep_); }

// What the threads knew in the last block is older than any stamp of this one.
void Ordering::begin_block(std::int64_t number) {
  start_ = epoch_ = ++clock_;
  blocks_.push_back({start_, 0, number});
}

void Ordering::share(Knowledge* all, Mask telling, Mask learning) {
  Knowledge joined{};
  for_each_lane(telling,
                [&](int one) { std::ranges::transform(joined, all[one], joined.begin(), std::ranges::max); });
  ++clock_;
  for_each_lane(telling, [&](int one) { joined[one] = clock_; });
  for_each_lane(learning, [&](int one) { all[one] = joined; });
}

void Ordering::synchronise_warps(Mask arriving, Mask waiting) { share(of_warps_.data(), arriving, waiting); }

void Ordering::synchronise_lanes(int warp, Mask lanes, bool is_whole_warp) {
  if (is_whole_warp) {
    of_warps_[warp][warp] = ++clock_;
  } else {
    share(&of_lanes_[static_cast<std::size_t>(warp) * warp_size_], lanes, lanes);
  }
}

Ordering::Span const& Ordering::span_of(Touch touch) const {
  return std::ranges::upper_bound(blocks_, touch.stamp, {}, &Span::start)[-1];
}

bool Ordering::is_synchronised(Touch earlier, int thread) const {
  int const other = static_cast<int>(earlier.thread);
  int const shift = warp_size_ == 32 ? 5 : 6;
  if (earlier.stamp < of_warps_[thread >> shift][other >> shift]) return true;
  if (other >> shift == thread >> shift &&
      (lockstep_ || earlier.stamp < of_lanes_[thread][other & (warp_size_ - 1)]))
    return true;
  return earlier.stamp < released_[other] && earlier.stamp < acquired_[thread];
}

}  // namespace transom::check
