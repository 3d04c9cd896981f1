// A transform makes another program of a whole one: its gradient, or the same for a batch. It works on the
// graph, so what it makes is fused and planned like any program, and can be transformed again.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/ir/graph.hpp"
#include "expr/parse/syntax.hpp"

namespace transom::expr {

/// Its lists count the operands and the results of the program that it is applied to. Any operands that it
/// adds come after those.
struct Transform {
  enum class Kind {
    /// Takes a cotangent for each of the `results`, and gives one for each of the `operands`. Complex ones
    /// are as in JAX: a change `dx` is worth `real(sum(cotangent * dx))`.
    vjp,
    /// The same with conjugates, as in PyTorch.
    adjoint,
    /// Takes a tangent for each of the `operands`, and gives one for each of the `results`.
    jvp,
    /// The `operands` have one more axis in front, and so then has every result.
    vmap,
    /// Also gives the small reductions and the matmuls that the gradients of the `operands` would read.
    save,
    /// Takes the `more[1]` arrays that `save` gives after the first `more[0]` transforms, in place of
    /// computing them. Nothing may be derived from such a program.
    reuse,
    /// The `operands` are never read, and each stands for its shape alone, after an empty first axis.
    absent,
    /// The `operands` are arrays, but are promoted as numbers are.
    weaken,
    /// Casts the `results` from 64 bits to 32.
    narrow,
    /// Gives the axes `more` to the `results`, or if none is listed, to all of that rank.
    permute,
  };

  Kind kind = Kind::vjp;
  std::vector<std::size_t> operands = {};
  std::vector<std::size_t> results = {};
  std::vector<std::size_t> more = {};

  [[nodiscard]] std::size_t added_operands() const;
};

/// Reads a text such as "vjp 0 2 : 0; vmap 1", in which a colon ends each list.
[[nodiscard]] std::vector<Transform> parse_transforms(std::string_view text);

/// As `build_graph`. The syntax's names go on with one for each operand that the transforms add.
[[nodiscard]] Graph derive_graph(Syntax const& syntax, std::span<Transform const> transforms,
                                 Operands operands, std::optional<DType> dtype, std::string_view operation);

/// The type of half the size, if this one has parts of 64 bits.
[[nodiscard]] Type in_32_bits(Type type);

}  // namespace transom::expr
