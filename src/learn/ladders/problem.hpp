// What a rung is asked to compute, and the plain loop that computes it.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>
#include "math/value.hpp"
#include "transom/operand.hpp"

namespace transom::ladders {

using math::Type;

enum class Task { transpose, fused, matmul, add, sum };

/// Each kernel's header says what the sizes mean. `add` and `sum` have m = 1, and all but `matmul` k = 1.
struct Sizes {
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
};

/// In C order. A kernel's arguments have just this layout.
struct Arrays {
  void* out = nullptr;
  void const* a = nullptr;
  void const* b = nullptr;
  Sizes sizes;
};

struct Problem {
  Task task;
  DType dtype;
  Arrays arrays;

  [[nodiscard]] View out(Device device = {}) const;
  /// A, and B if there is one.
  [[nodiscard]] std::vector<Operand> operands(Device device = {}) const;
};

/// The type that a kernel is given for a dtype. A transpose only moves bits, and integers of either sign wrap
/// alike, so a few serve all. Throws `invalid_argument` if none does.
Type kernel_type(Task task, DType dtype);

/// What to cast the operands to for a result of `dtype`. A matmul of 16-bit floats is summed in float32, and
/// one of bools counts its true terms.
DType working_dtype(Task task, DType dtype);

constexpr bool has_kernels(Task task, Type type) {
  if (task == Task::add) return type == Type::float32;
  if (task == Task::sum) return type == Type::uint64;
  if (type == Type::boolean || math::is_signed(type) || math::is_minifloat(type)) return false;
  if (task == Task::transpose) return math::is_integer(type) || type == Type::complex128;
  return task == Task::fused || !math::is_half(type);
}

/// Calls `use.template operator()<type>()`, for a `kernel_type` of the task.
template <Task task, int candidate = 0, class Use>
void with_type(Type type, Use const& use) {
  if constexpr (candidate < math::type_count) {
    if constexpr (has_kernels(task, Type{candidate})) {
      if (type == Type{candidate}) return use.template operator()<Type{candidate}>();
    }
    with_type<task, candidate + 1>(type, use);
  } else {
    throw std::logic_error("a rung has no kernel for its type");
  }
}

/// The foot of every ladder: the loop that anyone would write first.
void run_plain_loop(Problem const& problem);

}  // namespace transom::ladders
