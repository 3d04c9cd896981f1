#pragma once

#include "learn/check/ptx/kernel.hpp"

namespace transom::check {

/// What the names in a statement stand for. Each throws `invalid_argument` for one that it does not know.
class Names {
 public:
  virtual ~Names() = default;

  /// A row, and what is to be added to it. A number is converted if it is a float and `type` is another.
  virtual std::pair<Slot, Word> value(ptx::Operand const& operand, Format type) = 0;
  virtual Slot result(ptx::Operand const& operand) = 0;
  virtual std::vector<Edge> targets(ptx::Operand const& label) = 0;
  virtual FramePart frame_part(ptx::Operand const& variable) = 0;
  /// Whether it is a function that is only declared.
  virtual bool is_external(ptx::Operand const& function) = 0;
};

/// Its action is `unsupported` if there is any part of it that is not understood.
[[nodiscard]] Instruction decode(ptx::Statement const& statement, Names& names, int warp_size);

}  // namespace transom::check
