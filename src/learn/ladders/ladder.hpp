// A *ladder* is one task done in several ways, its *rungs*, each of which adds one idea to the last.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "learn/ladders/problem.hpp"
#include "transom/expression.hpp"
#include "transom/hardware.hpp"

namespace transom::ladders {

/// How a kernel's threads share out the work, and so which launches are right.
enum class Cover {
  elements,   ///< A thread has the element at its own x and y.
  tiles,      ///< A block has a square tile, and a shape that is compiled in.
  tile_rows,  ///< A block has a square tile and is as wide as that, but of any height.
  flat_rows,  ///< This and the next two go by a thread's flattened number.
  flat_columns,
  flat_elements,
  strides,  ///< Threads step by the size of a 1-D grid, however many blocks that has.
};

/// What launches a textbook kernel, but for its grid.
struct RungKernel {
  /// In terms of `T`, `out`, `a`, `b`, `m`, `n` and `k`.
  std::string_view call;
  /// The same call, for one thread of the emulator.
  void (*emulate)(Type type, Arrays const& arrays);
  Cover cover;
  hardware::Dim3 block;
  /// For tiles, their side, with elements of up to 8 bytes; for strides, the blocks on a multiprocessor.
  int span = 0;
};

struct Rung {
  enum class Kind { plain_loop, kernel, transom_cpu, transom, memcpy };

  std::string_view name;
  Kind kind;
  std::string_view idea;
  std::optional<RungKernel> kernel = {};

  [[nodiscard]] bool is_for_cpu() const { return kind == Kind::plain_loop || kind == Kind::transom_cpu; }
};

struct Ladder {
  std::string_view name;  ///< Its kernels are in kernels/NAME.cuh.
  Task task;
  Expression expression;
  DType dtype;
  std::vector<Sizes> sizes;
  std::vector<Sizes> emulated_sizes;  ///< For want of a GPU.
  std::vector<Rung> rungs;

  /// Null if there is none of that name.
  [[nodiscard]] Rung const* find(std::string_view rung) const;
  /// Such as "cpu-naive, naive, transom".
  [[nodiscard]] std::string rung_names() const;
  /// Whether `other` is its expression, whatever that calls the operands.
  [[nodiscard]] bool computes(Expression const& other) const;
};

/// In the order of `Task`.
std::span<Ladder const> ladders();

inline Ladder const& ladder_of(Task task) { return ladders()[static_cast<std::size_t>(task)]; }

/// The side of a rung's tile.
int tile_side_of(RungKernel const& kernel, Task task, DType dtype);

}  // namespace transom::ladders
