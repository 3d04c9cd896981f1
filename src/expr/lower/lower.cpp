// Cuts a graph into steps. A value is computed where it is used, unless it is *in memory*: an operand, a
// reduction, a matmul, or a part of a program that is too large for one step.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/addressable.hpp"
#include "core/permutation.hpp"
#include "expr/ir/interpreter.hpp"
#include "expr/lower/index_map.hpp"
#include "expr/lower/piece_step.hpp"
#include "expr/lower/steps.hpp"
#include "os/fail.hpp"

namespace transom::expr {
namespace {

using NodeKind = GraphNode::Kind;

/// As `most_cuts`, for those that one reshape makes.
constexpr int most_cuts_by_a_reshape = 16;

/// Fewer are not worth a step that saves some of their bytes.
constexpr std::int64_t many_elements = 1 << 12;

AxisSet joins_in(Strided const& array) {
  AxisSet joins;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    std::int64_t const outer = outer_axis(array.shape, axis);
    joins[axis] = array.shape[axis] != 1 && outer != no_axis &&
                  array.strides[outer] == array.strides[axis] * array.shape[axis];
  }
  return joins;
}

/// The terms that a target's every element takes.
std::int64_t terms_of(Strided const& target) {
  std::int64_t terms = 1;
  for (std::size_t axis = 0; axis < target.shape.size(); ++axis)
    terms *= target.strides[axis] == 0 ? target.shape[axis] : 1;
  return terms;
}

/// Where the argument of a view goes if the view goes to `target`. Nothing unless it only permutes.
std::optional<Dims> strides_before_view(GraphNode const& view, Dims const& from, Strided const& target) {
  if (size_of(from) != size_of(view.shape)) return std::nullopt;
  Dims strides = from;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    AxisMap const& map = view.axes[axis];
    if (from[axis] != 1 && (map.axis == no_axis || map.step != 1 || view.shape[map.axis] != from[axis] ||
                            std::ranges::count(view.axes, map.axis, &AxisMap::axis) != 1))
      return std::nullopt;
    strides[axis] = from[axis] == 1 ? 0 : target.strides[map.axis];
  }
  return strides;
}

/// The same for a reshape. Nothing unless it only splits axes, into parts that are evenly spaced in the
/// target.
std::optional<Dims> strides_before_split(Dims const& from, Strided const& target) {
  Dims strides = from;
  for (std::size_t axis = from.size(), part = target.shape.size(); axis-- > 0;) {
    std::int64_t covered = 1;
    for (strides[axis] = 0; covered < from[axis]; covered *= target.shape[part]) {
      if (target.shape[--part] == 1) continue;
      if (covered == 1) strides[axis] = target.strides[part];
      if (target.strides[part] != strides[axis] * covered) return std::nullopt;
    }
    if (covered != from[axis]) return std::nullopt;
  }
  return strides;
}

/// The one that an axis of a reshape is a part of. Nothing if it merges several.
std::optional<std::int64_t> axis_before_split(Dims const& from, Dims const& to, std::int64_t axis) {
  if (axis == no_axis || to[axis] == 1) return no_axis;
  std::int64_t const step = size_of({to.begin() + axis + 1, to.end()});
  std::int64_t before = std::ssize(from);
  std::int64_t covered = 1;
  while (before > 0 && covered <= step) covered *= from[--before];
  return covered >= step * to[axis] ? std::optional(before) : std::nullopt;
}

class Lowering {
 public:
  Lowering(Graph const& graph, Steps plan)
      : graph_(graph), plan_(std::move(plan)), memory_(graph.nodes.size()), readers_(graph.nodes.size()) {}

  Steps run(std::span<Strided const> outputs, Backend const& backend) && {
    if (!graph_.modular_products.empty() && backend.takes_moduli()) products_ = graph_.modular_products;
    for (auto const& [at, position] : graph_.positions) {
      if (std::optional<Strided> const lines = backend.searches() ? lines_of(position) : std::nullopt)
        searched_[at] = *lines;
    }
    std::vector<std::size_t> wanted;
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      if (outputs[at].dtype.size() == 0 || size_of(outputs[at].shape) == 0) continue;
      wanted.push_back(at);
      ++readers_[graph_.outputs[at]];
    }
    for (std::size_t at = readers_.size(); at-- > 0;) {
      if (searched_.contains(static_cast<int>(at))) continue;
      NodeKind const kind = graph_.nodes[at].kind;
      if (readers_[at] != 0 &&
          (kind == NodeKind::reshape || (kind == NodeKind::view && reshaped_.contains(static_cast<int>(at)))))
        reshaped_.insert(graph_.nodes[at].arguments[0]);
      auto const product = products_.find(static_cast<int>(at));
      for (int const argument :
           product != products_.end() ? product->second.factors : graph_.nodes[at].arguments)
        readers_[argument] += readers_[at] != 0 ? 1 : 0;
    }
    std::erase_if(wanted, [&](std::size_t at) { return writes_directly(graph_.outputs[at], outputs[at]); });
    for (int at = 0; at < std::ssize(readers_); ++at) {
      if (readers_[at] != 0) searched_.contains(at) ? search(at) : put_in_memory(at);
    }
    for (std::size_t const at : wanted) compute(graph_.outputs[at], outputs[at]);
    return std::move(plan_);
  }

 private:
  [[nodiscard]] NodeKind kind_of(int at) const {
    return products_.contains(at) ? NodeKind::matmul : graph_.nodes[at].kind;
  }

  void multiply(int at, Strided const& target) {
    auto const [factors, modulo] =
        products_.contains(at) ? products_.at(at) : ModularProduct{graph_.nodes[at].arguments, {}};
    emit({.kind = Step::Kind::matmul,
          .inputs = {*memory_[factors[0]], *memory_[factors[1]]},
          .results = {{0, target}},
          .modulo = modulo});
  }

  /// The terms with their reduced axes as one more at the end, if they are a view of an operand that has long
  /// runs.
  std::optional<Strided> lines_of(Position const& position) {
    int source = position.terms;
    while (graph_.nodes[source].kind == NodeKind::view) source = graph_.nodes[source].arguments[0];
    Type const type = to_type(graph_.nodes[source].dtype).value();
    if (graph_.nodes[source].array == nullptr || is_minifloat(type) ||
        size_of(graph_.nodes[position.terms].shape) == 0)
      return std::nullopt;
    put_in_memory(source);
    std::optional<Strided> lines = as_view(position.terms);
    joins_.clear();
    if (!lines) return lines;
    std::int64_t length = 1;
    std::int64_t stride = 0;
    for (std::size_t axis = lines->shape.size(); axis-- > 0;) {
      if (!position.reduced[axis] || lines->shape[axis] == 1) continue;
      if (length == 1) stride = lines->strides[axis];
      if (std::exchange(lines->strides[axis], 0) != stride * length) return std::nullopt;
      length *= std::exchange(lines->shape[axis], 1);
    }
    if (lines->shape.size() == max_rank) return std::nullopt;
    lines->shape.push_back(length);
    lines->strides.push_back(stride);
    return std::ranges::count(lines->strides, size_of(type)) != 0 ? lines : std::nullopt;
  }

  void search(int at) {
    Strided const& lines = searched_.at(at);
    Strided const places =
        add_temporary(plan_, int64, graph_.nodes[at].shape, {lines.strides.begin(), lines.strides.end() - 1});
    emit({Step::Kind::search, {lines}, {}, {{0, places, graph_.positions.at(at).reduction}}});
    remember(at, places);
  }

  /// A reduction or a matmul that is only permuted or split into an output can write that itself, and a sum
  /// in float32 can also round itself to 16 bits.
  bool writes_directly(int at, Strided target) {
    bool const is_rounded = graph_.nodes[at].is(Op::cast) && readers_[at] == 1 &&
                            (target.dtype == float16 || target.dtype == bfloat16);
    if (is_rounded) at = graph_.nodes[at].arguments[0];
    for (; readers_[at] == 1; at = graph_.nodes[at].arguments[0]) {
      GraphNode const& move = graph_.nodes[at];
      if (kind_of(at) != NodeKind::view && kind_of(at) != NodeKind::reshape) break;
      Dims const& from = graph_.nodes[move.arguments[0]].shape;
      std::optional<Dims> const strides = move.kind == NodeKind::view
                                              ? strides_before_view(move, from, target)
                                              : strides_before_split(from, target);
      if (!strides) return false;
      target.shape = from;
      target.strides = *strides;
    }
    NodeKind const kind = kind_of(at);
    if (readers_[at] != 1 || (kind != NodeKind::reduction && kind != NodeKind::matmul)) return false;
    if (is_rounded && (kind != NodeKind::reduction || graph_.nodes[at].reduction != Reduce::sum ||
                       graph_.nodes[at].dtype != float32))
      return false;
    memory_[at] = target;
    return true;
  }

  /// If it is of a kind that has to be.
  void put_in_memory(int at) {
    GraphNode const& node = graph_.nodes[at];
    auto const target = [&](Dims const& model) {
      return memory_[at] ? *memory_[at] : add_temporary(plan_, node.dtype, node.shape, model);
    };
    std::optional<Strided> made;
    switch (kind_of(at)) {
      case NodeKind::element:
        if (node.array != nullptr) made = Strided::of(*node.array);
        break;
      case NodeKind::stored:
      case NodeKind::reinterpret:
        made = stored(node);
        break;
      case NodeKind::indices:
        made = target({});
        emit({.kind = Step::Kind::indices, .results = {{0, *made}}});
        break;
      case NodeKind::reduction:
        made = target(model_for(node.arguments[0]));
        reduce(node, *made);
        if (made->temporary != Strided::given) totals_.insert(made->temporary);
        break;
      case NodeKind::matmul:
        made = target({});
        multiply(at, *made);
        break;
      case NodeKind::concatenate:
        // Pieces cannot join the step of a reduction, but one whole step on its results can. So padded scales
        // are stored before a reshape cuts them up.
        if (std::optional<int> const part = reshaped_.contains(at) ? part_from_totals(at) : std::nullopt)
          compute(at, made.emplace(target(model_for(*part))));
        break;
      case NodeKind::view:
      case NodeKind::reshape:
        break;
    }
    if (made) remember(at, *made);
  }

  /// Over half of a concatenation, if that is made of the results of reductions, and is narrower.
  std::optional<int> part_from_totals(int at) {
    auto const size = [&](int node) { return size_of(graph_.nodes[node].shape); };
    int part = at;
    while (!memory_[part] && graph_.nodes[part].kind == NodeKind::concatenate)
      part = std::ranges::max(graph_.nodes[part].arguments, {}, size);
    if (memory_[part] || size(part) < many_elements || 2 * size(part) <= size(at)) return std::nullopt;
    std::optional<Step> const step = as_one_step(part);
    auto const is_wider_total = [&](Strided const& input) {
      return totals_.contains(input.temporary) && input.dtype.size() > graph_.nodes[at].dtype.size() &&
             repeating_axes(input.strides).none();
    };
    return step && std::ranges::any_of(step->inputs, is_wider_total) ? std::optional(part) : std::nullopt;
  }

  void remember(int at, Strided const& array) {
    memory_[at] = array;
    joins_.resize(std::min<std::size_t>(joins_.size(), at));
  }

  /// Up to and with that node.
  AxisSet joins(int last) {
    for (std::size_t at = joins_.size(); std::cmp_less_equal(at, last); ++at) {
      joins_.push_back(readers_[at] == 0 ? AxisSet()
                       : memory_[at]     ? joins_in(*memory_[at])
                                         : joins_of(graph_, graph_.nodes[at], joins_));
    }
    return joins_[last];
  }

  /// The strides of the array that a node mostly comes from. A temporary in their order transposes nothing.
  [[nodiscard]] Dims model_for(int at) const {
    Dims axes = identity_axes(graph_.nodes[at].shape.size());
    while (!memory_[at]) {
      GraphNode const& node = graph_.nodes[at];
      auto const alike = std::ranges::find(node.arguments, node.shape,
                                           [&](int argument) { return graph_.nodes[argument].shape; });
      if (node.kind == NodeKind::view) {
        for (std::int64_t& axis : axes) {
          auto const found = std::ranges::find(node.axes, axis, &AxisMap::axis);
          axis = axis == no_axis || found == node.axes.end() ? no_axis : found - node.axes.begin();
        }
      } else if (node.kind == NodeKind::reshape) {
        for (std::int64_t& axis : axes) {
          std::optional const whole =
              axis_before_split(graph_.nodes[node.arguments[0]].shape, node.shape, axis);
          if (!whole) return {};
          axis = *whole;
        }
      } else if (alike == node.arguments.end()) {
        return {};
      }
      at = node.kind == NodeKind::view || node.kind == NodeKind::reshape ? node.arguments[0] : *alike;
    }
    for (std::int64_t& axis : axes) axis = axis == no_axis ? 0 : memory_[at]->strides[axis];
    return axes;
  }

  /// The program of a whole node, if it needs no pieces and nothing more in memory.
  std::optional<Step> as_one_step(int at) {
    Piece const whole = Piece::whole(graph_.nodes[at].shape, {});
    joins(at);
    auto lowered = lower_piece(graph_, at, whole, memory_, joins_, totals_, false);
    auto* const step = std::get_if<Step>(&lowered);
    return step != nullptr ? std::optional(std::move(*step)) : std::nullopt;
  }

  /// Where a node lies, if it is only a strided view of something in memory.
  std::optional<Strided> as_view(int at) {
    Dims const& shape = graph_.nodes[at].shape;
    std::optional<Step> const step = as_one_step(at);
    if (!step || step->program.instructions.back().op != Op::input) return std::nullopt;
    Strided view = step->inputs[0];
    view.shape = view.strides = shape;
    for (std::size_t axis = 0, digit = 0; axis < shape.size(); ++axis)
      view.strides[axis] = shape[axis] == 1 ? 0 : step->inputs[0].strides[digit++];
    return view;
  }

  Strided stored(GraphNode const& node) {
    int const argument = node.arguments[0];
    GraphNode const& from = graph_.nodes[argument];
    std::optional<Strided> array = as_view(argument);
    std::size_t const last = node.shape.size() - 1;
    bool const is_resized = node.dtype.size() != from.dtype.size();
    if (array && is_resized && from.shape[last] != 1 &&
        std::cmp_not_equal(array->strides[last], from.dtype.size()))
      array.reset();
    if (!array) {
      array = add_temporary(plan_, from.dtype, from.shape, is_resized ? Dims{} : model_for(argument));
      compute(argument, *array);
    }
    array->dtype = node.dtype;
    array->shape = node.shape;
    if (is_resized)
      array->strides[last] = node.shape[last] == 1 ? 0 : static_cast<std::int64_t>(node.dtype.size());
    return *array;
  }

  /// The steps that take the node to `target`, whose strides are 0 on the axes that are reduced.
  std::variant<std::vector<Step>, Obstacle> pieces_of(int root, Strided const& target, bool is_reduced) {
    std::vector<Piece> waiting{Piece::whole(target.shape, joins(root) & joins_in(target))};
    std::vector<Step> steps;
    std::map<int, int> cuts;
    for (int all_cuts = 0; !waiting.empty();) {
      Piece const piece = std::move(waiting.back());
      waiting.pop_back();
      auto lowered = lower_piece(graph_, root, piece, memory_, joins_, totals_, plan_.is_hopeful);
      if (auto* const step = std::get_if<Step>(&lowered)) {
        step->results = {{static_cast<int>(step->program.instructions.size()) - 1,
                          strided_at(target, piece.index, piece.extents)}};
        steps.push_back(std::move(*step));
        continue;
      }
      Obstacle const& obstacle = std::get<Obstacle>(lowered);
      plan_.was_cut_for_totals |= obstacle.is_for_totals;
      if (!obstacle.refinement) return obstacle;
      std::vector<Piece> const parts = piece.refined(*obstacle.refinement);
      waiting.insert(waiting.end(), parts.rbegin(), parts.rend());
      GraphNode const& node = graph_.nodes[obstacle.node];
      if (parts.size() == 1 || (obstacle.node == root && node.kind == NodeKind::concatenate && !is_reduced))
        continue;
      if (++cuts[obstacle.node] > most_cuts_by_a_reshape && node.kind == NodeKind::reshape)
        return remedy_for(obstacle.node);
      if (++all_cuts > most_cuts)
        return remedy_for(std::ranges::max_element(cuts, {}, &std::pair<int const, int>::second)->first);
    }
    return steps;
  }

  /// What to put in memory so that a node cuts no more pieces. Any reshape of a dense array is affine.
  [[nodiscard]] Obstacle remedy_for(int at) const {
    GraphNode const& node = graph_.nodes[at];
    return node.kind == NodeKind::reshape ? Obstacle{node.arguments[0], {}, true} : Obstacle{at};
  }

  /// The same, once all that stands in the way has been computed into temporaries.
  std::vector<Step> steps_for(int root, Strided const& target, bool is_reduced) {
    std::vector<std::pair<int, Strided>> waiting{{root, target}};
    while (true) {
      auto const& [at, array] = waiting.back();
      auto lowered = pieces_of(at, array, is_reduced && waiting.size() == 1);
      if (auto const* const obstacle = std::get_if<Obstacle>(&lowered)) {
        GraphNode const& node = graph_.nodes[obstacle->node];
        waiting.emplace_back(obstacle->node,
                             add_temporary(plan_, node.dtype, node.shape,
                                           obstacle->in_c_order ? Dims{} : model_for(obstacle->node)));
        continue;
      }
      if (waiting.size() == 1) return std::get<0>(std::move(lowered));
      for (Step& step : std::get<0>(lowered)) emit(std::move(step));
      remember(at, array);
      waiting.pop_back();
    }
  }

  void compute(int at, Strided const& target) {
    for (Step& step : steps_for(at, target, false)) {
      drop_last_view(step);
      emit(std::move(step));
    }
  }

  /// Pieces that each have only some of a result's terms write partial results, and one more step reduces
  /// those.
  void reduce(GraphNode const& node, Strided target) {
    GraphNode const& terms = graph_.nodes[node.arguments[0]];
    target.shape = terms.shape;
    std::vector<Step> pieces = steps_for(node.arguments[0], target, true);
    auto const has_all_terms = [&](Step const& piece) {
      return terms_of(piece.results[0].target) == terms_of(target);
    };
    if (std::ranges::all_of(pieces, has_all_terms)) {
      for (Step& piece : pieces) emit_reduction(std::move(piece), node.reduction);
      return;
    }

    Strided partial = add_temporary(plan_, terms.dtype, node.shape);
    auto const slab = static_cast<std::int64_t>(plan_.temporaries[partial.temporary]);
    partial.shape = terms.shape;
    pieces = steps_for(node.arguments[0], partial, true);
    std::int64_t const count = std::ssize(pieces);
    if (slab > max_view_bytes / count)
      fail(ErrorCode::out_of_memory, "the partial results of a reduction would not fit in any memory");
    plan_.temporaries[partial.temporary] *= count;
    auto const has_all_results = [&](Step const& piece) {
      return size_of(piece.shape()) / terms_of(piece.results[0].target) == size_of(node.shape);
    };
    if (!std::ranges::all_of(pieces, has_all_results)) {
      auto const size = static_cast<std::int64_t>(terms.dtype.size());
      Step fill{.results = {{0, {partial.temporary, 0, terms.dtype, {count * slab / size}, {size}}}}};
      fill.compute({.op = Op::constant,
                    .type = terms.instruction.type,
                    .constant = identity_of(node.reduction, terms.instruction.type)});
      emit(std::move(fill));
    }
    for (std::int64_t at = 0; at < count; ++at) {
      pieces[at].results[0].target.offset += at * slab;
      emit_reduction(std::move(pieces[at]), node.reduction);
    }

    Piece const kept = Piece::whole(node.shape, {});
    auto const over_slabs = [&](Strided const& array, std::int64_t stride) {
      Strided all = strided_at(array, kept.index, kept.extents);
      all.shape.push_back(count);
      all.strides.push_back(count == 1 ? 0 : stride);
      return all;
    };
    Step last{.results = {{0, over_slabs(target, 0)}}};
    last.load(over_slabs(partial, slab));
    emit_reduction(std::move(last), node.reduction);
  }

  void emit_reduction(Step step, Reduce reduction) {
    Step::Result& result = step.results[0];
    Type const type = step.program.type();
    if (terms_of(result.target) == 1) {
      Type const wanted = to_type(result.target.dtype).value();
      if (wanted != type)
        result.value = step.compute({.op = Op::cast, .type = wanted, .arguments = {result.value}});
      return emit(std::move(step));
    }
    result.reduction = reduction;
    if (step.inputs.empty()) {
      // A reduction follows the layout of an input, so it needs one.
      Strided term = add_temporary(plan_, to_dtype(type), {});
      emit({.program = std::exchange(step.program, {}), .results = {{std::exchange(result.value, 0), term}}});
      term.shape = term.strides = step.shape();
      std::ranges::fill(term.strides, 0);
      step.load(term);
    }
    emit(std::move(step));
  }

  /// The same bits under another dtype are only a copy. An operand's or a total's could yet share a step.
  void drop_last_view(Step& step) const {
    std::vector<Instruction>& all = step.program.instructions;
    if (all.size() != 2 || all[0].op != Op::input || all[1].op != Op::view || all[0].type == Type::boolean)
      return;
    if (step.inputs[0].temporary == Strided::given || totals_.contains(step.inputs[0].temporary)) return;
    all[0].type = all[1].type;
    all.pop_back();
    step.inputs[0].dtype = to_dtype(all[0].type);
    step.results[0].value = 0;
  }

  void emit(Step step) {
    if (plan_.steps.size() == max_steps)
      fail(ErrorCode::invalid_argument, "the program comes to more than {} steps", max_steps);
    plan_.steps.push_back(std::move(step));
  }

  Graph const& graph_;
  Steps plan_;
  std::vector<std::optional<Strided>> memory_;
  std::vector<int> readers_;                ///< Among the outputs and the nodes that they need.
  std::vector<AxisSet> joins_;              ///< Of the first few nodes.
  std::map<int, Strided> searched_;         ///< The lines of those positions that a search finds.
  std::map<int, ModularProduct> products_;  ///< Those that the back end takes whole.
  std::set<int> reshaped_;                  ///< The nodes that a reshape reads, perhaps through views.
  std::set<int> totals_;                    ///< The temporaries that reductions write.
};

}  // namespace

Steps lower(Graph const& graph, Steps plan, std::span<Strided const> outputs, Backend const& backend) {
  return Lowering(graph, std::move(plan)).run(outputs, backend);
}

}  // namespace transom::expr
