// A plan holds no real address. It is made on *phantoms*: arrays that pretend to lie beyond all memory, each
// in a region of its own. A run binds them, as a loader relocates a program.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "core/loop_nest.hpp"
#include "math/value.hpp"
#include "transom/options.hpp"

namespace transom {

inline constexpr int phantom_bits = 52;

/// How far a phantom may reach to either side of its address.
inline constexpr std::int64_t max_phantom_bytes = std::int64_t{1} << (phantom_bits - 1);

/// It is aligned as any allocation is.
inline std::byte* phantom(int number) {
  return reinterpret_cast<std::byte*>(((std::uintptr_t{1} + number) << phantom_bits) + max_phantom_bytes);
}

/// Negative for a real address.
inline int phantom_at(void const* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) >> phantom_bits) - 1;
}

/// Gives so many bytes of memory for the step at hand, aligned to 16 at least.
using ScratchSource = std::function<std::byte*(std::size_t)>;

/// All that differs from one run of a plan to the next.
struct Bindings {
  /// From each phantom to its array. Empty for work that was planned on real addresses.
  std::span<std::uintptr_t const> shifts = {};
  std::span<math::Value const> scalars = {};
  Options const* options = nullptr;

  template <class T>
  T* operator()(T* address) const {
    if (shifts.empty()) return address;
    return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(address) + shifts[phantom_at(address)]);
  }

  LoopNest operator()(LoopNest nest) const {
    for (LoopNest::Operand& operand : nest.operands) operand.data = (*this)(operand.data);
    return nest;
  }
};

}  // namespace transom
