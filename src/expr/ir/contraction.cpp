// Chooses how to multiply a pair: as a strided batch of matmuls where the layouts allow, with copies around
// one matmul where they do not, or as a fused sum. Costs are in elements that move to or from memory.
#include "expr/ir/contraction.hpp"

#include <cmath>

#include "core/permutation.hpp"
#include "expr/ir/elementwise.hpp"
#include "expr/ir/movement.hpp"
#include "math/arithmetic.hpp"

namespace transom::expr {
namespace {

/// A matmul does so many multiplications while one element moves: fewer on a CPU, and more on a GPU.
constexpr double matmul_rate = 24;
constexpr double fused_sum_rate = 1.5;
constexpr double matmul_tile = 16;

Labels only(Labels labels, LabelSet const& wanted) {
  std::erase_if(labels, [&](int label) { return !wanted[label]; });
  return labels;
}

Labels operator+(Labels labels, Labels const& more) {
  labels.insert(labels.end(), more.begin(), more.end());
  return labels;
}

/// In elements, as far as they can be told. What is computed is taken to be in C order.
Dims likely_strides(GraphBuilder const& graph, int x) {
  GraphNode const& node = graph[x];
  Dims strides = node.shape;
  if (node.array != nullptr && graph.purpose == Purpose::running) {
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
      strides[axis] = node.array->byte_strides()[axis] / static_cast<std::int64_t>(node.dtype.size());
  } else if (node.kind == GraphNode::Kind::view) {
    std::ranges::fill(strides, 0);
    Dims const given = likely_strides(graph, node.arguments[0]);
    for (std::size_t axis = 0; AxisMap const& map : node.axes) {
      if (map.axis != no_axis) strides[map.axis] += given[axis] * map.step;
      ++axis;
    }
  } else if (node.is(Op::cast)) {
    return likely_strides(graph, node.arguments[0]);
  } else {
    for (std::int64_t stride = 1, axis = std::ssize(strides); axis-- > 0;)
      stride *= std::exchange(strides[axis], stride);
  }
  return strides;
}

class Layout {
 public:
  Layout(Labels labels, Dims const& strides, LabelExtents const& extents)
      : order(std::move(labels)), extents_(extents) {
    for (std::size_t axis = 0; axis < order.size(); ++axis) strides_[order[axis]] = strides[axis];
    std::ranges::stable_sort(order, std::greater(), [&](int label) { return std::abs(strides_[label]); });
  }

  Labels order;  ///< Outermost first.

  [[nodiscard]] bool is_one_axis(Labels const& group) const {
    return std::ranges::adjacent_find(group, [&](int outer, int inner) {
             return strides_[outer] != strides_[inner] * extents_[inner];
           }) == group.end();
  }

  /// That of a copy, unless a BLAS takes the two groups as a matrix where it lies.
  [[nodiscard]] double cost_as_matrix(Labels const& rows, Labels const& columns) const {
    auto const has_runs = [&](Labels const& group) { return !group.empty() && strides_[group.back()] == 1; };
    bool const fits = is_one_axis(rows) && is_one_axis(columns) && (has_runs(rows) || has_runs(columns));
    return fits || order.empty() ? 0 : 2 * volume_of(set_of(order), extents_);
  }

 private:
  LabelExtents const& extents_;
  LabelExtents strides_ = {};
};

/// Each list is merged into one axis. All other labels of the result are the batch.
struct Grouping {
  Labels rows;
  Labels columns;
  Labels terms;
  double cost;
};

class PairPlanner {
 public:
  PairPlanner(GraphBuilder const& graph, Labelled const& left, Labelled const& right, LabelSet const& kept,
              Labels const* order, LabelExtents const& extents)
      : a(left.labels, likely_strides(graph, left.node), extents),
        b(right.labels, likely_strides(graph, right.node), extents),
        kept_((set_of(a.order) | set_of(b.order)) & kept),
        extents_(extents) {
    if (order == nullptr) return;
    Dims strides = *order;
    for (std::int64_t stride = 1, axis = std::ssize(strides); axis-- > 0; stride *= extents[(*order)[axis]])
      strides[axis] = stride;
    out_.emplace(*order, strides, extents);
  }

  Layout const a;
  Layout const b;

  [[nodiscard]] Grouping best_matmul() const {
    Grouping best{{}, {}, {}, HUGE_VAL};
    for (Labels const& rows : groups_of(a, b)) {
      for (Labels const& columns : groups_of(b, a)) {
        for (Labels const& terms : {only(a.order, ~kept_), only(b.order, ~kept_)}) {
          if (double const cost = cost_of(rows, columns, terms); cost < best.cost)
            best = {rows, columns, terms, cost};
        }
      }
    }
    return best;
  }

  [[nodiscard]] double cost_of_fused_sum() const {
    return volume_of(set_of(a.order + b.order), extents_) / fused_sum_rate + volume(a.order) +
           volume(b.order) + volume_of(kept_, extents_);
  }

 private:
  [[nodiscard]] double volume(Labels const& labels) const { return volume_of(set_of(labels), extents_); }

  /// All of an operand's own labels, or any run of them, in its order or in the result's.
  [[nodiscard]] std::vector<Labels> groups_of(Layout const& own, Layout const& other) const {
    constexpr std::ptrdiff_t most_for_runs = 6;
    LabelSet const free = set_of(own.order) & ~set_of(other.order);
    std::vector<Labels> groups;
    for (Labels const& all : {only(own.order, free), only(out_ ? out_->order : own.order, free)}) {
      groups.push_back(all);
      for (auto first = all.end() - std::min(std::ssize(all), most_for_runs); first != all.end(); ++first) {
        for (auto last = all.end(); last != first; --last) {
          if (Labels const run(first, last); own.is_one_axis(run) && std::ranges::count(groups, run) == 0)
            groups.push_back(run);
        }
      }
    }
    return groups;
  }

  [[nodiscard]] double cost_of(Labels const& rows, Labels const& columns, Labels const& terms) const {
    double const m = volume(rows);
    double const n = volume(columns);
    double const k = volume(terms);
    LabelSet const batch = kept_ & ~set_of(rows + columns);
    auto const padded = [](double extent) {
      return extent == 1 ? 1 : std::ceil(extent / matmul_tile) * matmul_tile;
    };
    // A GPU's BLAS takes one axis of a batch in each call.
    double const handicap =
        (batch & ~(set_of(a.order) & set_of(b.order))).any() && batch.count() > 1 ? 1.5 : 1;
    double const each = handicap * padded(m) * padded(n) * k / matmul_rate + m * k + k * n + m * n + 64;
    return volume_of(batch, extents_) * each + a.cost_as_matrix(rows, terms) +
           b.cost_as_matrix(terms, columns) + (out_ ? out_->cost_as_matrix(rows, columns) : 0);
  }

  LabelSet kept_;
  LabelExtents const& extents_;
  std::optional<Layout> out_;
};

/// If it must be copied, its innermost label stays so.
int as_matrices(GraphBuilder& graph, Labelled const& x, Layout const& layout, Labels const& batch,
                Labels rows, Labels columns) {
  bool const is_turned = !layout.order.empty() && std::ranges::count(rows, layout.order.back()) != 0;
  if (is_turned) std::swap(rows, columns);
  int const apart = arranged(graph, x, batch + rows + columns);
  Dims const given = graph.shape(apart);
  auto const* const first_row = given.begin() + batch.size();
  Dims shape(given.begin(), first_row);
  shape.push_back(size_of({first_row, first_row + rows.size()}));
  shape.push_back(size_of({first_row + rows.size(), given.end()}));
  Dims axes = identity_axes(shape.size());
  if (is_turned) std::swap(axes[batch.size()], axes[batch.size() + 1]);
  return graph.permute(graph.reshape(apart, shape), axes);
}

/// In the type that such terms are added in.
Labelled sum_of_terms(GraphBuilder& graph, Labelled const& terms, LabelSet const& kept, Type type) {
  AxisSet axes;
  for (std::size_t axis = 0; int const label : terms.labels) axes[axis++] = !kept[label];
  if (axes.none()) return {graph.cast(terms.node, type), terms.labels};
  Reduce const reduction = type == Type::boolean ? Reduce::max : Reduce::sum;
  int const wide = graph.cast(terms.node, accumulator_type(reduction, type));
  int const total = graph.reduce(reduction, wide, axes, result_type(reduction, type));
  return {graph.cast(drop_axes(graph, total, axes), type), only(terms.labels, kept)};
}

}  // namespace

int arranged(GraphBuilder& graph, Labelled const& x, Labels const& order) {
  Dims axes;
  for (int const label : order) {
    auto const found = std::ranges::find(x.labels, label);
    axes.push_back(found == x.labels.end() ? no_axis : found - x.labels.begin());
  }
  return graph.permute(x.node, axes);
}

Labelled Contraction::summed(GraphBuilder& graph, Labelled x, LabelSet const& kept) const {
  Labels const gone = only(x.labels, ~kept);
  if (gone.empty()) return x;
  // The other factor may yet bring a sum back into the range of 16 bits.
  if (!modulus)
    return sum_of_terms(graph, x, kept,
                        math::is_half(graph.type(x.node)) ? Type::float32 : graph.type(x.node));
  Dims shape;
  for (int const label : gone) shape.push_back(extents[label]);
  return pair(graph, x, {graph.constant(Type::boolean, math::pack(true), shape), gone}, kept, nullptr);
}

Labelled Contraction::pair(GraphBuilder& graph, Labelled a, Labelled b, LabelSet const& kept,
                           Labels const* order) const {
  a = summed(graph, a, kept | set_of(b.labels));
  b = summed(graph, b, kept | set_of(a.labels));
  PairPlanner const planner(graph, a, b, kept, order, extents);
  bool const a_leads = size_of(graph.shape(a.node)) >= size_of(graph.shape(b.node));
  Labels const& leading = (a_leads ? planner.a : planner.b).order;
  Labels const all = only((a_leads ? planner.b : planner.a).order, ~set_of(leading)) + leading;
  Labels const wanted = order != nullptr ? *order : only(all, kept);
  if (std::max(all.size(), wanted.size() + 2) >= max_rank)
    graph.site.fail("a product can have at most {} long axes", max_rank - 3);

  auto const [rows, columns, terms, cost] = planner.best_matmul();
  if (!modulus &&
      (terms.empty() || planner.cost_of_fused_sum() < cost || graph.purpose == Purpose::pairing)) {
    Type const type = promote(graph.type(a.node), graph.type(b.node));
    Type const working = math::is_half(type) ? Type::float32 : type;
    int const left = graph.cast(arranged(graph, a, all), working);
    int const right = graph.cast(arranged(graph, b, all), working);
    return sum_of_terms(graph,
                        {graph.apply(type == Type::boolean ? Op::bit_and : Op::multiply, {left, right}), all},
                        kept, type);
  }
  Labels const batch = only(wanted, ~set_of(rows + columns));
  int const left = as_matrices(graph, a, planner.a, batch, rows, terms);
  int const product =
      matmul_node(graph, left, as_matrices(graph, b, planner.b, batch, terms, columns), modulus);
  Labels const labels = batch + rows + columns;
  Dims shape;
  for (int const label : labels) shape.push_back(extents[label]);
  return {graph.reshape(product, shape), labels};
}

Path cheap_path(std::vector<LabelSet> operands, LabelSet const& result, LabelExtents const& extents) {
  constexpr std::size_t most_for_search = 8;
  auto const cost_of = [&](LabelSet const& a, LabelSet const& b, LabelSet const& made) {
    return volume_of(a | b, extents) / matmul_rate + 2 * volume_of(made, extents);
  };
  // The labels of the product of those arrays for which `is_in` holds.
  auto const product_of = [&](auto const& is_in) {
    std::array<LabelSet, 2> sides{result, {}};
    for (std::size_t at = 0; at < operands.size(); ++at) sides[is_in(at) ? 1 : 0] |= operands[at];
    return sides[0] & sides[1];
  };
  Path path;
  while (operands.size() > most_for_search) {
    std::tuple<double, std::size_t, std::size_t> best{HUGE_VAL, 0, 1};
    for (std::size_t j = 1; j < operands.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        double const made =
            volume_of(product_of([&](std::size_t at) { return at == i || at == j; }), extents);
        best = std::min(best, {volume_of(operands[i] | operands[j], extents) / matmul_rate + made -
                                   volume_of(operands[i], extents) - volume_of(operands[j], extents),
                               i, j});
      }
    }
    std::vector const step = path.emplace_back(std::vector{std::get<1>(best), std::get<2>(best)});
    operands.push_back(product_of([&](std::size_t at) { return at == step[0] || at == step[1]; }));
    for (std::size_t const at : {step[1], step[0]})
      operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(at));
  }

  // For each subset of the arrays, as a mask, the best way to divide it in two.
  struct Subset {
    LabelSet labels;
    double cost = 0;
    unsigned part = 0;
  };
  std::vector<Subset> subsets(std::size_t{1} << operands.size());
  for (unsigned whole = 1; whole < subsets.size(); ++whole) {
    Subset& best = subsets[whole] = {product_of([&](std::size_t at) { return (whole >> at & 1) != 0; })};
    for (unsigned part = (whole - 1) & whole; part > (whole ^ part); part = (part - 1) & whole) {
      Subset const& a = subsets[part];
      Subset const& b = subsets[whole ^ part];
      double const cost = a.cost + b.cost + cost_of(a.labels, b.labels, best.labels);
      if (best.part == 0 || cost < best.cost) best = {best.labels, cost, part};
    }
  }
  std::vector<unsigned> left(operands.size());
  for (std::size_t at = 0; at < left.size(); ++at) left[at] = 1U << at;
  auto const add_steps = [&](auto const& again, unsigned whole) -> void {
    unsigned const part = subsets[whole].part;
    if (part == 0) return;
    std::array const halves{whole ^ part, part};
    for (unsigned const half : halves) again(again, half);
    std::vector<std::size_t>& step = path.emplace_back();
    for (unsigned const half : halves) step.push_back(std::ranges::find(left, half) - left.begin());
    for (unsigned const half : halves) std::erase(left, half);
    left.push_back(whole);
  };
  add_steps(add_steps, subsets.size() - 1);
  return path;
}

}  // namespace transom::expr
