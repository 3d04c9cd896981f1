// A matmul modulo any number, as a program of plain matmuls and arithmetic, so that every back end can run
// it.
//
// The factors are first reduced to lie around 0. If their exact product then fits in 64 bits, that is taken.
// Otherwise it is taken modulo several small coprime numbers, each as a matmul of int8, and put together by
// the Chinese remainder theorem. This is Ozaki's scheme II (arXiv:2504.08009).
#include <cmath>
#include <numeric>
#include <utility>

#include "core/permutation.hpp"
#include "expr/ir/elementwise.hpp"
#include "expr/ir/movement.hpp"
#include "expr/ir/products.hpp"
#include "math/arithmetic.hpp"

namespace transom::expr {
namespace {

constexpr Integer two_to_the_64 = Integer{1} << 64;

/// Its second argument is a number, in the first one's type.
int with_number(GraphBuilder& graph, Op op, int x, Number const& number) {
  return graph.apply(op, {x, constant_of(graph, graph.type(x), number)});
}

Type narrowest_signed(Integer magnitude) {
  for (Type const type : {Type::int8, Type::int16, Type::int32}) {
    if (magnitude <= range_of(type).most) return type;
  }
  return Type::int64;
}

struct Reduced {
  int node;
  Integer bound;  ///< On its magnitude.
};

/// Congruent to `x`, and small.
Reduced centred(GraphBuilder& graph, int x, Integer modulus) {
  if (graph.type(x) == Type::boolean) return {x, 1};
  auto const [least, most] = range_of(graph.type(x));
  if (modulus > most && graph.type(x) != Type::uint64) return {x, std::max(-least, most)};
  if (modulus <= most) {
    x = with_number(graph, Op::remainder, x, modulus);
    int const is_low = with_number(graph, Op::less, x, (modulus + 1) / 2);
    x = graph.apply(Op::where, {is_low, x, with_number(graph, Op::subtract, x, modulus)});
  }
  return {graph.cast(x, narrowest_signed((modulus - 1) / 2)), modulus / 2};
}

/// Arrays have an axis for the small moduli just before their last, so that a row's residues are made
/// together.
class Residues {
 public:
  Residues(GraphBuilder& graph, std::vector<int> moduli, Integer modulus)
      : graph_(graph), moduli_(std::move(moduli)), modulus_(modulus) {}

  [[nodiscard]] std::int64_t count() const { return std::ssize(moduli_); }

  /// A stack of int8 matrices. Those of the left factor carry the inverses that joining needs.
  int split(Reduced const& x, bool is_left) {
    auto const factor = [&](int own) { return Integer{is_left ? inverse_of_others(moduli_, own) : 1}; };
    auto const spread = [&](int part) {
      return graph_.cast(insert_axes(graph_, graph_.stored(part), graph_.rank(part) - 1), Type::float64);
    };
    bool const is_wide = x.bound > Integer{1} << 32;
    int value = spread(is_wide ? graph_.cast(x.node, Type::uint32) : x.node);
    if (is_left) value = graph_.apply(Op::multiply, {value, table(Type::float64, factor)});
    if (is_wide) {
      int const high =
          spread(graph_.cast(with_number(graph_, Op::shift_right, x.node, Integer{32}), Type::int32));
      int const weight = table(Type::float64, [&](int own) { return (factor(own) << 32) % own; });
      value = graph_.apply(Op::add, {value, graph_.apply(Op::multiply, {high, weight})});
    }
    return swapped(graph_.stored(graph_.cast(small_residue(value), Type::int8)));
  }

  /// With M the product of the moduli, the exact sum is that of `residue * M / modulus`, less the multiple of
  /// M that is nearest. Each of those constants is only needed modulo the true modulus.
  int join(int products) {
    constexpr int fraction_bits = 24;
    int const terms = graph_.cast(small_residue(graph_.cast(swapped(products), Type::float64)), Type::int64);
    auto const weighted_sum = [&](auto const& weight) {
      AxisSet const axis = AxisSet().set(graph_.rank(terms) - 2);
      int const each = graph_.apply(Op::multiply, {terms, table(Type::int64, weight)});
      return drop_axes(graph_, graph_.reduce(Reduce::sum, each, axis, Type::int64), axis);
    };
    int multiples = weighted_sum([](int own) { return (Integer{1} << fraction_bits) / own; });
    multiples = with_number(graph_, Op::add, multiples, Integer{1} << (fraction_bits - 1));
    multiples = with_number(graph_, Op::shift_right, multiples, Integer{fraction_bits});
    auto const digits = [&](int shift, Integer mask) {
      auto const of = [&](int own) { return product_without(moduli_, own, modulus_) >> shift & mask; };
      return graph_.apply(Op::subtract,
                          {weighted_sum(of), with_number(graph_, Op::multiply, multiples, of(0))});
    };
    if (modulus_ <= Integer{1} << 48) return residue_node(graph_, digits(0, -1), modulus_);
    return residue_of_halves(digits(32, UINT32_MAX), digits(0, UINT32_MAX));
  }

 private:
  /// A column with `value(modulus)` for each.
  template <class Value>
  int table(Type type, Value const& value) {
    int const place = insert_axes(graph_, graph_.indices(count()), 1);
    int column = constant_of(graph_, type, value(moduli_[0]));
    for (std::size_t at = 1; at < moduli_.size(); ++at) {
      column = graph_.apply(Op::where, {with_number(graph_, Op::equal, place, Integer{at}),
                                        constant_of(graph_, type, value(moduli_[at])), column});
    }
    return graph_.stored(column);
  }

  /// Of a whole float64, as an int32 from -128 to 128.
  int small_residue(int x) {
    int const inverse = table(Type::float64, [](int own) { return 1.0 / own; });
    int const quotient = graph_.apply(Op::rint, {graph_.apply(Op::multiply, {x, inverse})});
    int const multiple =
        graph_.apply(Op::multiply, {quotient, table(Type::float64, [](int own) { return Integer{own}; })});
    return graph_.cast(graph_.apply(Op::subtract, {x, multiple}), Type::int32);
  }

  /// Between the order of the arithmetic and that of a stack of matrices.
  int swapped(int x) {
    Dims axes = identity_axes(graph_.shape(x).size());
    std::swap(axes[axes.size() - 2], axes[axes.size() - 3]);
    return graph_.permute(x, axes);
  }

  /// Of `high * 2^32 + low`, which is a few thousand times the modulus at most. Floats give the nearest
  /// quotient, and wrapping integers then the remainder. Only a remainder near 2^63 has no sign of its own.
  int residue_of_halves(int high, int low) {
    auto const joined = [&](Type type) {
      int const upper = with_number(graph_, Op::multiply, graph_.cast(high, type), Integer{1} << 32);
      return graph_.apply(Op::add, {upper, graph_.cast(low, type)});
    };
    int const ratio =
        with_number(graph_, Op::multiply, joined(Type::float64), 1 / static_cast<double>(modulus_));
    int const quotient = graph_.apply(Op::rint, {ratio});
    int const fraction = graph_.apply(Op::subtract, {ratio, quotient});
    Integer const wrapped = static_cast<std::int64_t>(modulus_);
    int const remainder = graph_.apply(
        Op::subtract, {joined(Type::int64),
                       with_number(graph_, Op::multiply, graph_.cast(quotient, Type::int64), wrapped)});
    int const is_negative =
        graph_.apply(Op::where, {with_number(graph_, Op::less, graph_.apply(Op::abs, {fraction}), 0.25),
                                 with_number(graph_, Op::less, remainder, Integer{0}),
                                 with_number(graph_, Op::less, fraction, 0.0)});
    return graph_.cast(
        graph_.apply(Op::where, {is_negative, with_number(graph_, Op::add, remainder, wrapped), remainder}),
        Type::uint64);
  }

  GraphBuilder& graph_;
  std::vector<int> moduli_;
  Integer modulus_;
};

/// The products for all moduli are kept at once, so a large result is made some rows at a time. Each panel
/// has nodes of its own, for which a long program, such as a high power, has no room.
std::int64_t panel_rows(Graph const& graph, Dims const& shape, std::int64_t moduli) {
  constexpr std::int64_t most_products = 1 << 24;
  std::int64_t const most_panels = graph.nodes.size() < max_graph_nodes / 8 ? 16 : 1;
  std::int64_t const rows = shape[shape.size() - 2];
  std::int64_t const wanted = std::max<std::int64_t>(most_products / moduli / (size_of(shape) / rows), 512);
  return math::divide_up(rows, std::min(math::divide_up(rows, wanted), most_panels));
}

int exact_product(GraphBuilder& graph, int a, int b, long double largest) {
  Type const sum = largest <= INT32_MAX ? Type::int32 : Type::int64;
  return matmul_node(graph, graph.cast(a, sum), graph.cast(b, sum));
}

int product_by_residues(GraphBuilder& graph, Reduced const& left, Reduced const& right, Dims const& shape,
                        long double largest, Integer modulus) {
  std::size_t const row_axis = graph.rank(left.node) - 2;
  std::int64_t const terms = graph.shape(left.node)[row_axis + 1];
  Residues residues(graph, small_moduli(largest), modulus);
  int const columns = residues.split(right, false);
  std::int64_t const rows = shape[shape.size() - 2];
  std::int64_t const step = panel_rows(graph.graph(), shape, residues.count());
  std::vector<int> panels;
  for (std::int64_t first = 0; first < rows; first += step) {
    Reduced const part{graph.slice(left.node, row_axis, first, std::min(step, rows - first)), left.bound};
    int const panel =
        residues.join(exact_product(graph, residues.split(part, true), columns, 0x1p14L * terms));
    panels.push_back(step == rows ? panel : graph.stored(panel));
  }
  return graph.concatenate(panels, shape.size() - 2);
}

/// For a back end's own kernels. They reduce any integer, so a factor is centred only if that saves a
/// product.
ModularProduct whole_product(GraphBuilder& graph, std::array<int, 2> const& given,
                             std::array<Reduced, 2> factors, std::int64_t terms, Integer modulus) {
  auto const largest_term = [&] {
    return static_cast<double>(factors[0].bound) * static_cast<double>(factors[1].bound);
  };
  auto const count = [&] { return small_moduli(largest_term() * static_cast<double>(terms)).size(); };
  std::size_t const fewest = count();
  std::vector<int> nodes;
  for (std::size_t side = 0; side < 2; ++side) {
    int const x =
        graph.type(given[side]) == Type::boolean ? graph.cast(given[side], Type::uint8) : given[side];
    Integer const bound = std::min(range_of(graph.type(x)).most + 1, two_to_the_64 / 2);
    Reduced const small = std::exchange(factors[side], {x, given[side] == x ? bound : 1});
    if (count() > fewest) factors[side] = small;
    nodes.push_back(graph.stored(factors[side].node));
  }
  return {nodes, {static_cast<std::uint64_t>(modulus), largest_term()}};
}

}  // namespace

std::vector<int> small_moduli(long double largest) {
  std::vector<int> moduli;
  long double product = 1;
  for (int next = 256; product < 2.04L * largest; --next) {
    if (std::ranges::any_of(moduli, [&](int taken) { return std::gcd(taken, next) != 1; })) continue;
    moduli.push_back(next);
    product *= next;
  }
  return moduli;
}

Integer product_without(std::span<int const> moduli, int own, Integer modulus) {
  Integer product = 1;
  for (int const other : moduli) product = other == own ? product : product * other % modulus;
  return product;
}

int inverse_of_others(std::span<int const> moduli, int own) {
  auto const others = static_cast<int>(product_without(moduli, own, own));
  int inverse = 1;
  while (inverse * others % own != 1) ++inverse;
  return inverse;
}

Modulus modulus_of(TermBuilder& graph, Term const& term) {
  if (term.is_none()) return std::nullopt;
  constexpr std::string_view wanted = "a modulus, which is an integer from 2 to 2**64";
  Number const number = graph.fixed_number(term, wanted);
  if (category_of(number) != Category::integer || to_integer(number) < 2 ||
      to_integer(number) > two_to_the_64)
    graph.fail_expecting(wanted, term);
  return to_integer(number);
}

Type residue_type(GraphBuilder const& graph, std::span<int const> operands, Integer modulus) {
  Type common = Type::boolean;
  for (int const operand : operands) {
    if (is_inexact(graph.type(operand)))
      graph.site.fail("a modulus needs integers, not {}", to_string(graph.type(operand)));
    common = promote(common, graph.type(operand));
  }
  auto const holds = [&](Type type) {
    return !is_inexact(type) && modulus - 1 <= (type == Type::boolean ? 1 : range_of(type).most);
  };
  if (holds(common)) return common;
  constexpr std::array types{Type::int8,  Type::uint8,  Type::int16, Type::uint16,
                             Type::int32, Type::uint32, Type::int64, Type::uint64};
  return *std::ranges::find_if(
      types, [&](Type type) { return holds(type) && (is_signed(common) || !is_signed(type)); });
}

void check_cast_keeps_residues(GraphBuilder const& graph, int given, int cast) {
  if (promote(graph.type(given), graph.type(cast)) == graph.type(cast)) return;
  graph.site.fail("the dtype {} cannot hold every {}, which would change residues; cast the result instead",
                  to_string(graph.type(cast)), to_string(graph.type(given)));
}

int residue_node(GraphBuilder& graph, int x, Integer modulus) {
  if (graph.type(x) != Type::boolean && modulus <= range_of(graph.type(x)).most)
    return graph.cast(with_number(graph, Op::remainder, x, modulus), Type::uint64);
  int const wide = graph.cast(x, Type::uint64);
  if (!is_signed(graph.type(x)) || modulus == two_to_the_64) return wide;
  return graph.apply(Op::where, {with_number(graph, Op::less, x, Integer{0}),
                                 with_number(graph, Op::add, wide, modulus), wide});
}

int modular_matrices_node(GraphBuilder& graph, int a, int b, Dims const& shape, Integer modulus) {
  constexpr std::int64_t most_terms = std::int64_t{1} << 30;
  std::int64_t const terms = graph.shape(a)[graph.rank(a) - 1];
  Type const type = residue_type(graph, std::array{a, b}, modulus);
  if (terms == 0 || size_of(shape) == 0) return graph.constant(type, {}, shape);
  if (terms > most_terms) graph.site.fail("with a modulus, a sum can have 2^30 terms, not {}", terms);
  if (shape.size() == max_rank) graph.site.fail("with a modulus, a product can have {} axes", max_rank - 1);
  if (graph.purpose == Purpose::pairing || modulus == two_to_the_64)
    return graph.cast(matmul_node(graph, graph.cast(a, Type::uint64), graph.cast(b, Type::uint64)), type);
  Reduced const left = centred(graph, a, modulus);
  Reduced const right = centred(graph, b, modulus);
  long double const largest =
      static_cast<long double>(left.bound) * static_cast<long double>(right.bound) * terms;
  if (largest < 0x1.ffffp62L)
    return graph.cast(residue_node(graph, exact_product(graph, left.node, right.node, largest), modulus),
                      type);

  // Its factors must come before the node. Tensor cores would be mostly idle on a smaller result.
  ModularProduct whole = whole_product(graph, {a, b}, {left, right}, terms, modulus);
  int const product = graph.cast(product_by_residues(graph, left, right, shape, largest, modulus), type);
  bool const is_one_matrix = graph.rank(a) == 2 || graph.rank(b) == 2;
  if (terms > 1 && size_of({is_one_matrix ? shape.begin() : shape.end() - 2, shape.end()}) >= 1024)
    graph.graph().modular_products.emplace(product, std::move(whole));
  return product;
}

}  // namespace transom::expr
