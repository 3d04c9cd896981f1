#include "cpu/map/loops.hpp"

#include <cstring>

#include "cpu/tile/arithmetic.hpp"
#include "cpu/tile/with_constant.hpp"
#include "math/apply.hpp"

namespace transom::cpu {
namespace {

template <Type type>
math::Scalar<type> scalar_at(std::byte const* strip, std::int64_t index) {
  math::Scalar<type> value;
  std::memcpy(&value, strip + index * sizeof value, sizeof value);
  return value;
}

template <Op op, Type type, Type target>
void run_scalars(std::byte* to, std::byte const* a, [[maybe_unused]] std::byte const* b,
                 [[maybe_unused]] std::byte const* c, std::int64_t count) {
  for (std::int64_t at = 0; at < count; ++at) {
    auto const put = [&](auto result) { std::memcpy(to + at * sizeof result, &result, sizeof result); };
    if constexpr (op == Op::cast) {
      put(math::scalar::cast<math::Scalar<target>>(scalar_at<type>(a, at)));
    } else if constexpr (op == Op::where) {
      put(scalar_at<type>(a[at] != std::byte{0} ? b : c, at));
    } else if constexpr (arity(op) == 1) {
      put(math::compute<op>(scalar_at<type>(a, at)));
    } else {
      put(math::compute<op>(scalar_at<type>(a, at), scalar_at<type>(b, at)));
    }
  }
}

template <Type type>
Loop::Function scalar_function(Op op, Type result) {
  if (op == Op::cast) {
    return with_any_row<Loop::Function, math::type_count>(
        result, [](auto target) { return run_scalars<Op::cast, type, target>; });
  }
  return with_any_row<Loop::Function, math::op_count>(op, [](auto known) -> Loop::Function {
    if constexpr (is_defined(known, type)) return run_scalars<known, type, type>;
    return nullptr;
  });
}

}  // namespace

void Loop::run_padded(std::byte* to, std::array<std::byte const*, 3> arguments, std::int64_t count) const {
  // A cast between types of different sizes has as many lanes as the wider one.
  std::byte vectors[4][line_bytes]{};
  for (std::size_t index = 0; index < arguments.size() && argument_sizes[index] != 0; ++index) {
    std::memcpy(vectors[index], arguments[index], count * argument_sizes[index]);
  }
  function(vectors[3], vectors[0], vectors[1], vectors[2], lanes);
  std::memcpy(to, vectors[3], count * result_size);
}

Loop scalar_loop(Signature signature) {
  return {with_any_row<Loop::Function, math::type_count>(
      signature.argument, [&](auto type) { return scalar_function<type>(signature.op, signature.result); })};
}

Loop fastest_loop(Signature signature) {
  std::optional<Loop> const loop =
      signature.op == Op::cast ? cast_loop(signature.argument, signature.result) : arithmetic_loop(signature);
  return loop ? *loop : scalar_loop(signature);
}

}  // namespace transom::cpu
