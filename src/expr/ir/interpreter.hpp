// The arithmetic of math/apply.hpp, for operations and types that are only known at run time.
#pragma once

#include <span>

#include "expr/ir/program.hpp"

namespace transom::expr {

/// One operation on one type. It ignores the arguments that it has no use for.
using Operation = Value (*)(Value, Value, Value);

/// `type` is that of the arguments, and for `where` of the last two. Throws unless `math::is_defined`.
[[nodiscard]] Operation find_operation(Op op, Type type);
[[nodiscard]] Operation find_conversion(Type from, Type to);
/// The same for casts and views too.
[[nodiscard]] Operation find_operation(Op op, Type type, Type result);

/// Null for an instruction with no arguments.
[[nodiscard]] Operation find_operation(Program const& program, Instruction const& instruction);

[[nodiscard]] Value apply(Op op, Type type, std::span<Value const> arguments);
[[nodiscard]] Value convert(Type from, Type to, Value value);

/// The value of each instruction for one element, until the thread's next call. A bool among the inputs or
/// scalars can be any byte.
[[nodiscard]] std::span<Value const> interpret(Program const& program, std::span<Value const> inputs,
                                               std::span<Value const> scalars);

/// What a reduction starts from. A sum starts from +0, as NumPy's does.
[[nodiscard]] Value identity_of(Reduce reduction, Type type);

}  // namespace transom::expr
