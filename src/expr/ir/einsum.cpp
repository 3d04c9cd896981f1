// NumPy's rules for `einsum` and `tensordot`, which both come down to a contraction.
#include <algorithm>

#include "expr/ir/contraction.hpp"
#include "expr/ir/elementwise.hpp"
#include "os/counted.hpp"

namespace transom::expr {
namespace {

/// A letter's label is its place here, which is also NumPy's order for a result. Those of `...` follow, from
/// the last axis back.
constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr int first_unnamed = letters.size();

std::string label_text(int label) {
  return label < first_unnamed ? fmt::format("'{}'", letters[label]) : "an axis under '...'";
}

/// Those of one array.
struct Subscripts {
  Subscripts(Site const& site, std::string_view text) {
    for (; !text.empty(); text.remove_prefix(1)) {
      if (std::size_t const letter = letters.find(text[0]); letter != letters.npos) {
        named.push_back(static_cast<int>(letter));
      } else if (text.starts_with("...") && !ellipsis) {
        ellipsis = std::ssize(named);
        text.remove_prefix(2);
      } else if (text[0] != ' ') {
        site.fail(
            "subscripts are letters, with at most one '...' for each array, and one '->' before the "
            "result's");
      }
    }
  }

  [[nodiscard]] Labels with_unnamed(std::int64_t count) const {
    Labels labels = named;
    for (int back = 0; back < count; ++back)
      labels.insert(labels.begin() + ellipsis.value_or(0), first_unnamed + back);
    return labels;
  }

  Labels named;
  std::optional<std::ptrdiff_t> ellipsis;
};

/// Takes the diagonal where a label repeats, and drops the axes of size 1.
Labelled simplified(GraphBuilder& graph, Labelled const& x) {
  Dims const given = graph.shape(x.node);
  Labels labels;
  Dims shape;
  std::vector<AxisMap> maps(given.size());
  for (std::size_t axis = 0; axis < given.size(); ++axis) {
    if (given[axis] == 1) continue;
    maps[axis].axis = std::ranges::find(labels, x.labels[axis]) - labels.begin();
    if (maps[axis].axis < std::ssize(labels)) continue;
    labels.push_back(x.labels[axis]);
    shape.push_back(given[axis]);
  }
  return {graph.view(x.node, shape, maps), labels};
}

LabelExtents extents_of(GraphBuilder const& graph, std::vector<Labelled> const& operands) {
  LabelExtents extents;
  extents.fill(1);
  for (std::size_t which = 0; auto const& [node, labels] : operands) {
    Dims const shape = graph.shape(node);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::int64_t const own = shape[std::ranges::find(labels, labels[axis]) - labels.begin()];
      std::int64_t& extent = extents[labels[axis]];
      if (own != shape[axis] || (extent != 1 && own != 1 && own != extent)) {
        graph.site.fail("{} has size {} in operand {}, of shape {}, but size {} before",
                        label_text(labels[axis]), shape[axis], which, to_string(shape),
                        own != shape[axis] ? own : extent);
      }
      if (own != 1) extent = own;
    }
    ++which;
  }
  return extents;
}

Type result_type_of(GraphBuilder const& graph, std::vector<Labelled> const& operands, Modulus modulus) {
  std::vector<int> nodes(operands.size());
  std::ranges::transform(operands, nodes.begin(), &Labelled::node);
  if (modulus) return residue_type(graph, nodes, *modulus);
  // Floats first, as in NumPy: two integers can promote to more than either needs of a float.
  std::ranges::partition(nodes, [&](int node) { return is_inexact(graph.type(node)); });
  Type type = Type::boolean;
  for (int const node : nodes) type = promote(type, graph.type(node));
  return is_minifloat(type) ? Type::float32 : type;
}

int contract(GraphBuilder& graph, std::vector<Labelled> operands, Labels const& result, Modulus modulus,
             std::optional<Path> path) {
  Type const type = result_type_of(graph, operands, modulus);
  if (graph.purpose == Purpose::pairing) modulus.reset();
  for (Labelled& operand : operands) operand.node = modulus ? operand.node : graph.cast(operand.node, type);
  Contraction const contraction{extents_of(graph, operands), modulus};
  if (result.size() > max_rank) graph.site.fail("an array can have at most {} axes", max_rank);
  Dims shape;
  for (int const label : result) shape.push_back(contraction.extents[label]);
  graph.check_size(shape, to_dtype(type));
  if (std::ranges::count(contraction.extents, 0) != 0) return graph.constant(type, {}, shape);

  std::vector<LabelSet> sets;
  sets.reserve(operands.size());
  for (Labelled& operand : operands) sets.push_back(set_of((operand = simplified(graph, operand)).labels));
  Labels order = result;
  std::erase_if(order, [&](int label) { return contraction.extents[label] == 1; });
  if (modulus && operands.size() == 1) operands[0].node = residue_node(graph, operands[0].node, *modulus);
  for (std::vector<std::size_t> step : path ? *path : cheap_path(sets, set_of(order), contraction.extents)) {
    std::vector<Labelled> taken;
    taken.reserve(step.size());
    for (std::size_t const at : step) taken.push_back(operands[at]);
    std::ranges::sort(step, std::greater());
    for (std::size_t const at : step) operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(at));
    for (; taken.size() > 1; taken.erase(taken.begin() + 1)) {
      LabelSet kept = set_of(order);
      for (Labelled const& other : operands) kept |= set_of(other.labels);
      for (Labelled const& other : std::span(taken).subspan(2)) kept |= set_of(other.labels);
      taken[0] = contraction.pair(graph, taken[0], taken[1], kept,
                                  operands.empty() && taken.size() == 2 ? &order : nullptr);
    }
    operands.push_back(taken[0]);
  }
  return graph.cast(arranged(graph, contraction.summed(graph, operands[0], set_of(order)), result), type);
}

/// Nothing if the choice is ours.
std::optional<Path> path_of(TermBuilder& graph, Term const& given, std::size_t left) {
  if (given.kind == Term::Kind::string && (given.word == "greedy" || given.word == "optimal"))
    return std::nullopt;
  if (given.is_number() && category_of(given.number) == Category::boolean) return std::nullopt;
  if (!given.is_tuple()) graph.fail_expecting("True, or a path such as [(1, 2), (0, 1)]", given);
  Path path;
  for (Term const& item : given.items) {
    if (item.word == "einsum_path") continue;
    std::vector<std::size_t>& step = path.emplace_back();
    for (std::int64_t const at : graph.integers(item)) {
      if (at < 0 || std::cmp_greater_equal(at, left) || std::ranges::count(step, at) != 0)
        graph.site_of(item).fail("a step of the path names {} of the {} that are left, or names it twice", at,
                                 counted(left, "array"));
      step.push_back(at);
    }
    if (step.empty()) graph.site_of(item).fail("a step of the path is empty");
    left -= step.size() - 1;
  }
  if (left != 1) graph.site_of(given).fail("the path leaves {} arrays, and not one", left);
  return path;
}

Labels result_labels(Site const& site, std::vector<Labelled> const& operands,
                     std::optional<std::string_view> text) {
  std::array<int, max_labels> uses{};
  for (Labelled const& operand : operands) {
    for (int const label : operand.labels) ++uses[label];
  }
  auto const unnamed = std::count_if(uses.begin() + first_unnamed, uses.end(), std::identity());
  Subscripts result(site, text.value_or("..."));
  for (int label = 0; label < first_unnamed && !text; ++label) {
    if (uses[label] == 1) result.named.push_back(label);
  }
  for (int const label : result.named) {
    if (uses[label] == 0) site.fail("the result has {}, which no operand has", label_text(label));
    if (std::ranges::count(result.named, label) > 1) site.fail("the result has {} twice", label_text(label));
  }
  if (unnamed != 0 && !result.ellipsis)
    site.fail("the operands have axes under '...', so the result needs it too");
  return result.with_unnamed(unnamed);
}

}  // namespace

Term builtin::einsum(TermBuilder& graph, Arguments given) {
  if (given[0].kind != Term::Kind::string) graph.fail_expecting("subscripts, such as 'ij,jk->ik'", given[0]);
  Site const site = graph.site_of(given[0]);
  std::string_view const whole = given[0].word;
  std::size_t const arrow = whole.find("->");
  std::string_view rest = whole.substr(0, arrow);
  std::size_t const count = std::ranges::count(rest, ',') + 1;
  if (count != given[1].items.size())
    site.fail("the subscripts are for {}, but there {} {}", counted(count, "operand"),
              given[1].items.size() == 1 ? "is" : "are", given[1].items.size());
  if (count > max_operands) site.fail("there can be at most {} operands", max_operands);

  std::vector<Labelled> operands;
  for (Term const& operand : given[1].items) {
    std::string_view const text = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));
    int const node = builtin::asarray(graph, std::array{operand, given[2]}).node;
    if (!given[3].is_none()) check_cast_keeps_residues(graph, as_array(graph, operand), node);
    Subscripts const subscripts(site, text);
    std::int64_t const unnamed = graph.rank(node) - std::ssize(subscripts.named);
    if (unnamed < 0 || (unnamed > 0 && !subscripts.ellipsis))
      graph.site_of(operand).fail("operand {} has shape {}, which does not suit '{}'", operands.size(),
                                  to_string(graph.shape(node)), text);
    operands.push_back({node, subscripts.with_unnamed(unnamed)});
  }
  Labels const result = result_labels(
      site, operands, arrow == whole.npos ? std::nullopt : std::optional(whole.substr(arrow + 2)));
  return Term::of_node(
      contract(graph, operands, result, modulus_of(graph, given[3]), path_of(graph, given[4], count)));
}

Term builtin::tensordot(TermBuilder& graph, Arguments given) {
  std::array<Labelled, 2> operands{{{as_array(graph, given[0]), {}}, {as_array(graph, given[1]), {}}}};
  std::array const shapes{graph.shape(operands[0].node), graph.shape(operands[1].node)};
  std::array<Dims, 2> axes;
  if (given[2].is_tuple() && given[2].items.size() == 2) {
    for (std::size_t side = 0; side < 2; ++side) axes[side] = graph.axes(given[2].items[side], shapes[side]);
  } else {
    std::int64_t const count = graph.integer(given[2], "a number of axes, or a pair of lists of them");
    if (count < 0 || std::cmp_greater(count, std::min(shapes[0].size(), shapes[1].size())))
      graph.site.fail("shapes {} and {} do not have {} axes to sum over", to_string(shapes[0]),
                      to_string(shapes[1]), count);
    for (std::int64_t at = 0; at < count; ++at) {
      axes[0].push_back(std::ssize(shapes[0]) - count + at);
      axes[1].push_back(at);
    }
  }
  if (!std::ranges::equal(axes[0], axes[1],
                          [&](std::int64_t a, std::int64_t b) { return shapes[0][a] == shapes[1][b]; })) {
    graph.site.fail("axes {} of shape {} do not match axes {} of shape {}", to_string(axes[0]),
                    to_string(shapes[0]), to_string(axes[1]), to_string(shapes[1]));
  }
  Labels result;
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::int64_t axis = 0; axis < std::ssize(shapes[side]); ++axis) {
      auto const place = std::ranges::find(axes[side], axis) - axes[side].begin();
      bool const is_summed = place < std::ssize(axes[side]);
      operands[side].labels.push_back(
          static_cast<int>(is_summed ? place : std::ssize(axes[0]) + std::ssize(result)));
      if (!is_summed) result.push_back(operands[side].labels.back());
    }
  }
  return Term::of_node(
      contract(graph, {operands.begin(), operands.end()}, result, modulus_of(graph, given[3]), std::nullopt));
}

}  // namespace transom::expr
