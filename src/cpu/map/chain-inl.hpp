// Runs a chain.
#if defined(TRANSOM_CPU_CHAIN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TRANSOM_CPU_CHAIN_INL
#undef TRANSOM_CPU_CHAIN_INL
#else
#define TRANSOM_CPU_CHAIN_INL
#endif

#include "cpu/map/lanes-inl.hpp"
#include "cpu/map/loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

/// The values of a chain for the elements from `at` on, in registers.
class ChainBlock {
 public:
  static constexpr std::int64_t lanes = hn::MaxLanes(FullTag<float>());
  static constexpr std::int64_t vectors = std::min<std::int64_t>(chain_block / lanes, 8);

  HWY_INLINE ChainBlock(Type type, std::byte const* from, std::int64_t at) : at_(at) {
    if (type == Type::float32) {
      load<float>(from);
    } else if (type == Type::uint8) {
      load<std::uint8_t>(from);
    } else if (type == Type::int16) {
      load<std::int16_t>(from);
    } else if (type == Type::float16) {
      load<hwy::float16_t>(from);
    } else {
      load<hwy::bfloat16_t>(from);
    }
  }

  HWY_INLINE void apply(Link::Action action, std::byte const* operand) {
    switch (action) {
      case Link::Action::add:
        return update(operand, [](Vector x, Vector y) HWY_ATTR { return hn::Add(x, y); });
      case Link::Action::multiply:
        return update(operand, [](Vector x, Vector y) HWY_ATTR { return hn::Mul(x, y); });
      case Link::Action::subtract:
        return update(operand, [](Vector x, Vector y) HWY_ATTR { return hn::Sub(x, y); });
      case Link::Action::subtract_from:
        return update(operand, [](Vector x, Vector y) HWY_ATTR { return hn::Sub(y, x); });
      case Link::Action::divide:
        return update(operand, [](Vector x, Vector y) HWY_ATTR { return hn::Div(x, y); });
      case Link::Action::divide_into:
        return update(operand, [](Vector x, Vector y) HWY_ATTR { return hn::Div(y, x); });
      default:
#pragma GCC unroll 8
        for (Vector& x : values_) x = hn::Mul(x, x);
    }
  }

  HWY_INLINE void finish(Type type, std::byte* to) const {
    if (type == Type::float32) return store<float>(to);
    if (type == Type::float16) return store<hwy::float16_t>(to);
    store<hwy::bfloat16_t>(to);
  }

 private:
  using Vector = hn::Vec<FullTag<float>>;

  template <class T>
  HWY_INLINE void load(std::byte const* from) {
#pragma GCC unroll 8
    for (std::int64_t index = 0; index < vectors; ++index)
      values_[index] = load_lanes<T>(FullTag<float>(), from, at_ + index * lanes);
  }

  template <class Combine>
  HWY_INLINE void update(std::byte const* operand, Combine combine) {
#pragma GCC unroll 8
    for (std::int64_t index = 0; index < vectors; ++index) {
      values_[index] =
          combine(values_[index], load_lanes<float>(FullTag<float>(), operand, at_ + index * lanes));
    }
  }

  template <class T>
  HWY_INLINE void store(std::byte* to) const {
#pragma GCC unroll 8
    for (std::int64_t index = 0; index < vectors; ++index)
      store_lanes<T>(values_[index], to, at_ + index * lanes);
  }

  std::int64_t at_;
  Vector values_[vectors];
};

inline void run_chain(std::byte* to, std::span<Link const> links, std::byte const* const* slots,
                      std::int64_t count) {
  Link const first = links.front();
  Link const last = links.back();
  std::byte const* const from = slots[first.slot];
  for (std::int64_t at = 0; at < count; at += ChainBlock::vectors * ChainBlock::lanes) {
    ChainBlock block(first.type, from, at);
    for (Link const& link : links.subspan(1, links.size() - 2)) block.apply(link.action, slots[link.slot]);
    block.finish(last.type, to);
  }
}

inline ChainLoop find_chain_loop() { return has_lanes(Type::float16) ? run_chain : nullptr; }

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
