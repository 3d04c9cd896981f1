// Scalar loops that the compiler vectorises for each instruction set. They serve what is too simple, and too
// rare, for a kernel of its own.
#include "cpu/map/loops.hpp"
#include "cpu/map/scalar_loops.hpp"
#include "cpu/tile/targets.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/map/compiled_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace transom::cpu::HWY_NAMESPACE {

template <Op op, Type type, Type target>
void run_compiled(std::byte* to, std::byte const* a, std::byte const* b, std::byte const* c,
                  std::int64_t count) {
  run_scalars<op, type, target>(to, a, b, c, count);
}

/// A strip of squares has no branch to take.
template <Type type>
void run_complex_power(std::byte* to, std::byte const* a, std::byte const* b, std::byte const* c,
                       std::int64_t count) {
  int others = 0;
  for (std::int64_t at = 0; at < count; ++at) {
    auto const base = scalar_at<type>(a, at);
    auto const exponent = scalar_at<type>(b, at);
    others |= int{exponent.real != 2} | int{exponent.imag != 0} | (int{base.real == 0} & int{base.imag == 0});
  }
  others == 0 ? run_scalars<Op::multiply, type>(to, a, a, c, count)
              : run_scalars<Op::power, type>(to, a, b, c, count);
}

constexpr bool is_machine_type(Type type) {
  return type != Type::boolean && !is_half(type) && !is_minifloat(type);
}

template <Op op, Type type>
constexpr Loop::Function choose_compiled() {
  constexpr bool has_parts = op == Op::real || op == Op::imag || op == Op::conj;
  if constexpr (!TRANSOM_TARGET_HAS_VECTORS || !is_machine_type(type) || !is_defined(op, type)) {
    return nullptr;
  } else if constexpr (op == Op::power && is_complex(type)) {
    return run_complex_power<type>;
  } else if constexpr ((has_parts && is_complex(type)) || (op == Op::sign && is_integer(type)) ||
                       (op == Op::complex && type == Type::float64)) {
    return run_compiled<op, type, type>;
  } else {
    return nullptr;
  }
}

template <Type from, Type to>
constexpr Loop::Function choose_compiled_cast() {
  constexpr bool is_long = is_integer(from) && size_of(from) == 8 && is_float(to);
  if constexpr (TRANSOM_TARGET_HAS_VECTORS && from != to && is_machine_type(from) && is_machine_type(to) &&
                (is_complex(to) || is_long)) {
    return run_compiled<Op::cast, from, to>;
  } else {
    return nullptr;
  }
}

template <int... Cell, int... Cast>
Loop::Function look_up(Signature signature, std::integer_sequence<int, Cell...> /*cells*/,
                       std::integer_sequence<int, Cast...> /*casts*/) {
  using math::type_count;
  static constexpr Loop::Function operations[] = {
      choose_compiled<Op{Cell / type_count}, Type{Cell % type_count}>()...};
  static constexpr Loop::Function casts[] = {
      choose_compiled_cast<Type{Cast / type_count}, Type{Cast % type_count}>()...};
  auto const argument = static_cast<int>(signature.argument);
  return signature.op == Op::cast ? casts[argument * type_count + static_cast<int>(signature.result)]
                                  : operations[static_cast<int>(signature.op) * type_count + argument];
}

Loop::Function find_compiled(Signature signature) {
  return look_up(signature, std::make_integer_sequence<int, math::op_count * math::type_count>(),
                 std::make_integer_sequence<int, math::type_count * math::type_count>());
}

}  // namespace transom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace transom::cpu {

HWY_EXPORT(find_compiled);

std::optional<Loop> compiled_loop(Signature signature) {
  Loop::Function const function = HWY_DYNAMIC_DISPATCH(find_compiled)(signature);
  return function != nullptr ? std::optional(Loop{function}) : std::nullopt;
}

}  // namespace transom::cpu
#endif
