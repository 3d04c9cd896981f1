// How matmuls are typed, with a modulus or without. Contractions are made of these.
#pragma once

#include "expr/ir/terms.hpp"

namespace transom::expr {

/// From 2 to 2^64.
using Modulus = std::optional<Integer>;

/// Nothing for `None`.
[[nodiscard]] Modulus modulus_of(TermBuilder& graph, Term const& term);

/// With a modulus, its dtype is `residue_type`.
int matmul_node(GraphBuilder& graph, int a, int b, Modulus modulus = {});

/// What the operands promote to if that holds every residue, and otherwise the narrowest that does. It fails
/// unless they are integers or bools.
[[nodiscard]] Type residue_type(GraphBuilder const& graph, std::span<int const> operands, Integer modulus);

/// For a dtype option beside a modulus. It fails if the cast could change a value.
void check_cast_keeps_residues(GraphBuilder const& graph, int given, int cast);

/// Of two stacks of matrices whose product has that shape. Its dtype is `residue_type`.
int modular_matrices_node(GraphBuilder& graph, int a, int b, Dims const& shape, Integer modulus);

/// The fewest whose product is safely over twice `largest`: the largest that are coprime and suit a byte.
[[nodiscard]] std::vector<int> small_moduli(long double largest);

/// Of the small moduli but `own`.
[[nodiscard]] Integer product_without(std::span<int const> moduli, int own, Integer modulus);

/// Of that product, modulo `own`.
[[nodiscard]] int inverse_of_others(std::span<int const> moduli, int own);

/// From 0 up to the modulus, as a uint64.
int residue_node(GraphBuilder& graph, int x, Integer modulus);

}  // namespace transom::expr
