#include "expr/ir/typing.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "expr/ir/elementwise.hpp"
#include "expr/ir/movement.hpp"
#include "expr/ir/products.hpp"
#include "expr/ir/reductions.hpp"
#include "expr/parse/vocabulary.hpp"
#include "os/counted.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"

namespace transom::expr {
namespace {

#define TRANSOM_ROW(name, ...) &builtin::name,
constexpr std::array builtins{TRANSOM_BUILTINS(TRANSOM_ROW)};
#undef TRANSOM_ROW

/// Gives each node of the syntax its term, in order.
class Typing {
 public:
  Typing(TermBuilder& graph, Syntax const& syntax, NamedTerms const& named)
      : graph_(graph), syntax_(syntax), named_(named) {
    terms_.reserve(syntax.nodes.size());
  }

  std::vector<Term> terms() && {
    std::vector<Term> given;
    for (Syntax::Node const& node : syntax_.nodes) {
      graph_.site = {graph_.site.operation, syntax_.text, node.mark};
      given.clear();
      for (int const argument : node.arguments) given.push_back(terms_[argument]);
      terms_.push_back(term_of(node, given));
      terms_.back().span = node.extent;
    }
    return std::move(terms_);
  }

 private:
  using Form = Syntax::Form;

  Term term_of(Syntax::Node const& node, std::vector<Term>& given) {
    switch (node.form) {
      case Form::operand:
        return named_(node.name);
      case Form::literal:
        return Term::of_number(node.number);
      case Form::none:
        break;
      case Form::ellipsis:
        return {.kind = Term::Kind::ellipsis};
      case Form::string:
        return {.kind = Term::Kind::string, .word = node.word};
      case Form::dtype:
        return {.kind = Term::Kind::dtype, .dtype = to_dtype(node.type)};
      case Form::tuple:
        return tuple_term(node);
      case Form::spread:
        return sequence(given[0]);
      case Form::unpacked:
        return unpacked(sequence(given[0]), node.name);
      case Form::slice:
        return {.kind = Term::Kind::slice, .items = graph_.tuple(given).items};
      case Form::subscript:
        return subscript(graph_, given[0], given[1]);
      case Form::positive:
        return positive(graph_, given[0]);
      case Form::reflected:
        check_shapes(graph_, given);
        std::swap(given[0], given[1]);
        [[fallthrough]];
      case Form::symbol:
        return apply_operator(graph_, node.op, given);
      case Form::function:
        return apply_function(graph_, node.op, given);
      case Form::cast:
        return Term::of_node(graph_.cast(as_array(graph_, given[0]), graph_.type_named(given[1])));
      case Form::reduction:
        return reduction_term(graph_, node.reduction, given);
      case Form::matmul: {
        int const left = as_array(graph_, given[0]);
        return Term::of_node(matmul_node(graph_, left, as_array(graph_, given[1]),
                                         given.size() == 2 ? Modulus() : modulus_of(graph_, given[2])));
      }
      case Form::call:
        return builtins[static_cast<std::size_t>(node.builtin)](graph_, given);
    }
    return {};
  }

  Term tuple_term(Syntax::Node const& node) {
    std::vector<Term> items;
    for (int const argument : node.arguments) {
      Term const& term = terms_[argument];
      std::span const more = syntax_.nodes[argument].form == Form::spread ? term.items : std::span(&term, 1);
      items.insert(items.end(), more.begin(), more.end());
    }
    Term tuple = graph_.tuple(std::move(items));
    tuple.brackets = node.brackets;
    return tuple;
  }

  /// What Python would iterate over.
  Term sequence(Term const& term) {
    if (term.is_tuple()) return term;
    if (term.kind != Term::Kind::array || graph_.rank(term.node) == 0) graph_.fail_expecting("a tuple", term);
    return builtin::unstack(graph_, std::array{term, Term::of_number(Integer{0})});
  }

  [[nodiscard]] Term unpacked(Term const& tuple, std::size_t names) const {
    if (tuple.items.size() != names)
      graph_.site.fail("there are {} names for {}", names, counted(tuple.items.size(), "value"));
    return tuple;
  }

  TermBuilder& graph_;
  Syntax const& syntax_;
  NamedTerms const& named_;
  std::vector<Term> terms_;
};

Term cast_operand(TermBuilder& graph, Term const& operand, std::string const& name, DType dtype) {
  if (operand.is_number() || operand.is_weak || graph[operand.node].dtype == dtype) return operand;
  DType const own = graph[operand.node].dtype;
  if (lowers_kind(own, dtype)) {
    graph.site.fail(
        "{0} is {1}, and the dtype option, {2}, is of a lower kind; to lose part of each value, cast with "
        "astype({2})",
        name, to_string(own), to_string(dtype));
  }
  std::optional<Type> const wanted = to_type(dtype);
  if (!wanted || !to_type(own))
    graph.site.fail("the dtype option is {}, and {} cannot be cast to it", to_string(dtype), to_string(own));
  return Term::of_node(graph.cast(operand.node, *wanted));
}

Operand const& find_operand(Site const& site, Operands operands, std::string const& name) {
  auto const* const found = std::ranges::find(operands, name, &Operand::name);
  if (found == operands.end()) {
    if (is_constant(name)) site.fail("no operand is named '{0}'; the constant is np.{0}", name);
    if (find_type(name)) site.fail("no operand is named '{0}'; the dtype is np.{0}", name);
    std::vector<std::string_view> given;
    for (Operand const& operand : operands) given.push_back(operand.name());
    site.fail("no operand is named '{}'{}", name, suggestion(name, given));
  }
  if (std::ranges::find(found + 1, operands.end(), name, &Operand::name) != operands.end())
    site.fail("two operands are named '{}'", name);
  return *found;
}

}  // namespace

bool lowers_kind(DType from, DType to) {
  std::optional<Type> const own = to_type(from);
  std::optional<Type> const wanted = to_type(to);
  return own && wanted && category_of(*wanted) < category_of(*own);
}

Term operand_term(TermBuilder& graph, Syntax const& syntax, Operands operands, std::size_t number) {
  Operand const& operand = find_operand(graph.site, operands, syntax.names[number]);
  if (Scalar const* const scalar = operand.scalar())
    return {.kind = Term::Kind::number, .number = to_number(*scalar), .source = static_cast<int>(number)};
  return Term::of_node(graph.input(*operand.view(), static_cast<int>(number)));
}

std::vector<Term> terms_of(TermBuilder& graph, Syntax const& syntax, NamedTerms const& named) {
  return Typing(graph, syntax, named).terms();
}

void add_program(TermBuilder& graph, Syntax const& syntax, NamedTerms const& named,
                 std::optional<DType> dtype) {
  if (dtype && !is_valid(*dtype))
    fail(ErrorCode::invalid_argument, "{}: there is no dtype of {}", graph.site.operation, to_string(*dtype));
  auto const cast = [&](std::size_t name) {
    Term const given = named(name);
    Term const made = cast_operand(graph, given, syntax.names[name], *dtype);
    if (!given.is_number() &&
        std::ranges::any_of(syntax.nodes, std::bind_front(&Syntax::has_modulus, &syntax)))
      check_cast_keeps_residues(graph, given.node, made.node);
    return made;
  };
  std::vector<Term> const terms = terms_of(graph, syntax, dtype ? cast : named);
  for (Term const& term : terms) graph.graph().of_syntax.push_back(term.node);
  Term const& result = terms[syntax.result];
  graph.site.span = syntax.nodes[syntax.result].mark;
  graph.graph().is_tuple = result.is_tuple();
  if (items_of(result).empty() || items_of(result).size() > max_results)
    graph.site.fail("an expression can have at most {} results, and needs one", max_results);
  for (Term const& item : items_of(result)) {
    if (item.is_tuple())
      graph.fail_expecting("an array; to list its items among the results, write * before it", item);
    int const output = as_array(graph, item);
    graph.graph().outputs.push_back(output);
  }
}

Graph build_graph(Syntax const& syntax, Operands operands, std::optional<DType> dtype,
                  std::string_view operation, Purpose purpose) {
  os::IeeeMode const ieee;
  TermBuilder graph(syntax.names.size());
  graph.site.operation = operation;
  graph.purpose = purpose;
  add_program(
      graph, syntax, [&](std::size_t name) { return operand_term(graph, syntax, operands, name); }, dtype);
  return std::move(graph.graph());
}

}  // namespace transom::expr
