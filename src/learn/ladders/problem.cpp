#include "learn/ladders/problem.hpp"
#include <array>
#include <cstring>
#include "core/dtypes.hpp"
#include "math/apply.hpp"
#include "os/fail.hpp"

namespace transom::ladders {

View Problem::out(Device device) const {
  auto const [m, n, k] = arrays.sizes;
  Dims const shape = task == Task::transpose ? Dims{n, m}
                     : task == Task::add     ? Dims{n}
                     : task == Task::sum     ? Dims{}
                                             : Dims{m, n};
  return {arrays.out, dtype, shape, device};
}

std::vector<Operand> Problem::operands(Device device) const {
  auto const [m, n, k] = arrays.sizes;
  auto const a = [&](Dims const& shape) { return Operand("A", ConstView(arrays.a, dtype, shape, device)); };
  auto const b = [&](Dims const& shape) { return Operand("B", ConstView(arrays.b, dtype, shape, device)); };
  switch (task) {
    case Task::transpose:
      return {a({m, n})};
    case Task::fused:
      return {a({m, n}), b({n, m})};
    case Task::matmul:
      return {a({m, k}), b({k, n})};
    case Task::add:
      return {a({n}), b({n})};
    default:
      return {a({n})};
  }
}

Type kernel_type(Task task, DType dtype) {
  std::optional<Type> const own = to_type(dtype);
  bool const by_size = task == Task::transpose || (own && math::is_integer(*own));
  for (int number = 0; number < math::type_count; ++number) {
    Type const type{number};
    bool const suits = by_size ? math::size_of(type) == static_cast<std::int64_t>(dtype.size()) &&
                                     (task == Task::transpose || math::is_integer(type))
                               : type == own;
    if (suits && has_kernels(task, type)) return type;
  }
  fail(ErrorCode::invalid_argument, "this rung takes {}, not {}",
       task == Task::transpose ? "elements of 1, 2, 4, 8 or 16 bytes"
       : task == Task::add     ? "float32"
       : task == Task::sum     ? "int64"
                               : "numbers",
       to_string(dtype));
}

DType working_dtype(Task task, DType dtype) {
  if (task != Task::matmul) return dtype;
  return dtype == boolean ? int64 : dtype == float16 || dtype == bfloat16 ? float32 : dtype;
}

namespace {

using math::compute;
using math::Op;

template <Task task, class T>
void plain_loop(T* out, T const* a, T const* b, Sizes const& sizes) {
  auto const [m, n, k] = sizes;
  T total{};
  for (std::int64_t row = 0; row < m; ++row) {
    for (std::int64_t column = 0; column < n; ++column) {
      std::int64_t const at = row * n + column;
      if constexpr (task == Task::transpose) {
        std::memcpy(&out[column * m + row], &a[at], sizeof(T));
      } else if constexpr (task == Task::fused) {
        T const y = b[column * m + row];
        out[at] = compute<Op::multiply>(compute<Op::add>(a[at], y), compute<Op::subtract>(y, a[at]));
      } else if constexpr (task == Task::matmul) {
        T sum{};
        for (std::int64_t term = 0; term < k; ++term)
          sum = compute<Op::add>(sum, compute<Op::multiply>(a[row * k + term], b[term * n + column]));
        out[at] = sum;
      } else if constexpr (task == Task::add) {
        out[at] = a[at] + b[at];
      } else {
        total += a[at];
      }
    }
  }
  if constexpr (task == Task::sum) *out = total;
}

template <Task task>
void plain_loop_of(Problem const& problem) {
  with_type<task>(kernel_type(task, problem.dtype), [&arrays = problem.arrays]<Type type>() {
    using T = math::Scalar<type>;
    plain_loop<task>(static_cast<T*>(arrays.out), static_cast<T const*>(arrays.a),
                     static_cast<T const*>(arrays.b), arrays.sizes);
  });
}

}  // namespace

void run_plain_loop(Problem const& problem) {
  constexpr std::array loops{plain_loop_of<Task::transpose>, plain_loop_of<Task::fused>,
                             plain_loop_of<Task::matmul>, plain_loop_of<Task::add>, plain_loop_of<Task::sum>};
  loops.at(static_cast<std::size_t>(problem.task))(problem);
}

}  // namespace transom::ladders
