// A GPU can only load and store 1, 2, 4, 8 or 16 bytes, at an address that is a multiple of that size. So the
// planner sees every element as *words* of the widest size that all addresses allow. In an
// expression the elements are aligned, and each is one word.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>
#include "core/loop_nest.hpp"
#include "gpu/tile/tile.cuh"

namespace transom::gpu {

struct Box;

/// Plans depend on no more of an address than its remainder by this.
inline constexpr std::uintptr_t planned_alignment = 256;

inline constexpr int input = 1;  ///< The number of the first input among the operands.

struct WordNest {
  /// Its elements are words. An element of several words has become axis 0.
  LoopNest loops;
  /// For each operand, the axes from its smallest stride to its largest.
  std::vector<Dims> orders;
  /// The inputs that go through shared memory, the largest first.
  std::vector<int> staged;
  /// The bytes of the output that a thread takes at a time.
  int vector_bytes = kernels::max_vector_bytes;

  int aligned_to = 0;  ///< As in `ReduceMasks`.
  /// Where the tile has `packed_rows`, the axes that make one, and the threads that share it.
  int packed_axes = 0;
  int row_threads = 0;
  int stores = 0;  ///< As in `Tile`. Where it is not said otherwise, they count as inputs.

  [[nodiscard]] int first_store() const { return operand_count() - stores; }
  [[nodiscard]] bool stages(int operand) const { return std::ranges::count(staged, operand) != 0; }
  [[nodiscard]] int word(int operand = kernels::output) const {
    return static_cast<int>(loops.operands[operand].element_size);
  }
  [[nodiscard]] int rank() const { return static_cast<int>(loops.rank()); }
  [[nodiscard]] int operand_count() const { return static_cast<int>(loops.operands.size()); }
  /// The widest word of any input; 1 if there is none.
  [[nodiscard]] int widest_input() const;
  /// The input, and not the store, that moves the most bytes; the output if there is none.
  [[nodiscard]] int largest_input() const;
  /// What an operand moves for each element of the nest: less than its word if it is broadcast.
  [[nodiscard]] double traffic(int operand) const;
  [[nodiscard]] std::int64_t extent(std::int64_t axis) const { return loops.extents[axis]; }
  [[nodiscard]] std::int64_t stride(int operand, std::int64_t axis) const {
    return loops.operands[operand].strides[axis];
  }
  [[nodiscard]] std::uintptr_t address(int operand) const {
    return reinterpret_cast<std::uintptr_t>(loops.operands[operand].data);
  }
  /// Whether axis `outer` carries on in an operand's memory just where axis `inner` ends.
  [[nodiscard]] bool continues(int operand, std::int64_t inner, std::int64_t outer) const {
    return stride(operand, outer) == stride(operand, inner) * extent(inner);
  }
};

/// Of a copy.
WordNest make_word_nest(LoopNest const& nest);

/// Whether an operand is large enough for a shifted load, with all that it reaches on either side.
bool can_shift(WordNest const& nest, int operand);

/// 32 if offsets of that width reach all of every operand, else 64. They take half the registers and
/// instructions.
int index_bits(WordNest const& nest);

/// The nest of an expression. Threads are laid over it in the order of its axes, and the inputs that would
/// not then be read in long runs are staged.
WordNest make_program_nest(LoopNest const& nest);

/// Whether one operand's index is on a multiple of so many bytes wherever the other's is on a multiple of as
/// many words.
bool is_in_step(WordNest const& nest, int operand, int other, int bytes);

/// Fills in the walk of an input that is not staged, from the output's.
void follow_output(WordNest const& nest, Box const& box, int operand, kernels::Tile& tile);

}  // namespace transom::gpu
