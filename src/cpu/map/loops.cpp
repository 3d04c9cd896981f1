#include "cpu/map/loops.hpp"

#include <cstring>

#include "cpu/map/scalar_loops.hpp"
#include "cpu/tile/arithmetic.hpp"
#include "cpu/tile/with_constant.hpp"

namespace transom::cpu {
namespace {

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
  constexpr std::size_t widest = 16;
  std::byte vectors[4][widest * line_bytes];
  for (std::size_t index = 0; index < arguments.size() && argument_sizes[index] != 0; ++index) {
    std::memset(vectors[index], 0, std::size_t{lanes} * argument_sizes[index]);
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
  std::optional<Loop> loop =
      signature.op == Op::cast ? cast_loop(signature.argument, signature.result) : arithmetic_loop(signature);
  if (!loop) loop = compiled_loop(signature);
  return loop ? *loop : scalar_loop(signature);
}

}  // namespace transom::cpu
