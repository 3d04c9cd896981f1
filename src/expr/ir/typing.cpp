#include "expr/ir/typing.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "expr/ir/axes.hpp"
#include "expr/ir/elementwise.hpp"
#include "expr/parse/vocabulary.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"

namespace transom::expr {
namespace {

/// A vector's `.T` is itself, so transposing is only advised for matrices.
bool would_agree_transposed(Dims const& a, Dims const& b) {
  return a.size() == 2 && b.size() == 2 && a[0] == b[1] && a[1] == b[0];
}

/// Gives each node of the syntax its term, in order.
class Typing {
 public:
  Typing(Syntax const& syntax, Operands operands, std::optional<DType> dtype)
      : syntax_(syntax), operands_(operands), dtype_(dtype), graph_(syntax.names.size()) {
    terms_.reserve(syntax.nodes.size());
  }

  Graph graph(std::string_view operation) && {
    for (Syntax::Node const& node : syntax_.nodes) {
      graph_.begin({operation, syntax_.text, node.mark}, node.extent.in(syntax_.text));
      terms_.push_back(term_of(node));
      terms_.back().span = node.extent;
      if (&node == &syntax_.nodes.back() ||
          std::ranges::count(syntax_.leading_results, terms_.size() - 1) != 0) {
        int const result = as_array(graph_, terms_.back());
        graph_.add_output(result, std::exchange(opaque_, {}).value_or(to_dtype(graph_.type(result))));
      }
    }
    Graph graph = std::move(graph_).finish();
    graph.is_typed_by_value = is_typed_by_value_;
    return graph;
  }

 private:
  using Form = Syntax::Form;

  Term term_of(Syntax::Node const& node) {
    switch (node.form) {
      case Form::operand:
        return operand_term(find_operand(syntax_.names[node.name]), static_cast<int>(node.name));
      case Form::literal:
        return {.number = node.number};
      case Form::transpose:
        return {transpose_node(graph_, node, first_array(node))};
      case Form::matrix_transpose:
        return {matrix_transpose_node(graph_, first_array(node))};
      default:
        return computed_term(node);
    }
  }

  Term computed_term(Syntax::Node const& node) {
    // An opaque operand that is not the whole of its result meets an operation somewhere.
    if (opaque_) opaque_site_.fail("{} can be transposed, but not computed on", to_string(*opaque_));
    switch (node.form) {
      case Form::reduction:
        return {reduction_node(graph_, node, first_array(node))};
      case Form::matmul:
        return {matmul_node(graph_, first_array(node), as_array(graph_, argument(node, 1)))};
      case Form::cast:
        return {graph_.cast(first_array(node), node.type)};
      case Form::positive:
        return positive_term(node, argument(node, 0));
      case Form::conj_method:
        if (int const x = first_array(node); graph_.type(x) == Type::boolean) return {x};
        return {unary_node(graph_, Op::conj, argument(node, 0))};
      default:
        return operation_term(node);
    }
  }

  Term operation_term(Syntax::Node const& node) {
    int const arity = math::arity(node.op);
    check_shapes(node, arity);
    bool const reflected = node.form == Form::reflected;
    Term const& a = argument(node, reflected ? 1 : 0);
    Term const& b = argument(node, reflected || arity == 1 ? 0 : 1);
    if (node.form != Form::function && a.is_number() && b.is_number()) {
      is_typed_by_value_ |= node.op == Op::power && (!a.varying.empty() || !b.varying.empty());
      return python_term(node, a, b,
                         [op = node.op, arity](Number const& x, Number const& y, Site const& site) {
                           return arity == 1 ? python_unary(op, x, site) : python_binary(op, x, y, site);
                         });
    }
    if (arity == 1) return {unary_node(graph_, node.op, a)};
    return {arity == 2 ? binary_node(graph_, node.op, a, b) : where_node(graph_, a, b, argument(node, 2))};
  }

  /// `compute(a, b, site)`, now and for any later values of the scalar operands.
  template <class Compute>
  Term python_term(Syntax::Node const& node, Term const& a, Term const& b, Compute compute) {
    Number const result = compute(a.number, b.number, graph_.site());
    if (a.varying.empty() && b.varying.empty()) return {.number = result};
    auto const rule = [=](ScalarProgram::Numbers numbers) -> std::optional<Number> {
      auto const now = [&](Term const& term) {
        return term.varying.empty() ? term.number : numbers[term.source];
      };
      try {
        Number const again = compute(now(a), now(b), Site{});
        return category_of(again) == category_of(result) ? std::optional(again) : std::nullopt;
      } catch (Error const&) {
        return std::nullopt;  // Typing it afresh gives the error its caret.
      }
    };
    return {.number = result,
            .varying = node.extent.in(syntax_.text),
            .source = graph_.scalars().add_number(rule)};
  }

  Term positive_term(Syntax::Node const& node, Term const& term) {
    if (!term.is_number() && graph_.type(term.node) == Type::boolean) {
      graph_.site().fail("'+' is not defined for bool");
    }
    if (!term.is_number() || category_of(term.number) != Category::boolean) return term;
    return python_term(node, term, term,
                       [](Number const& x, auto const&...) { return Number(to_integer(x)); });
  }

  Term operand_term(Operand const& operand, int number) {
    if (Scalar const* const scalar = operand.scalar()) {
      return {.number = to_number(*scalar), .varying = operand.name(), .source = number};
    }
    ConstView const& view = *operand.view();
    std::optional<Type> const own = to_type(view.dtype());
    std::optional<Type> const wanted = dtype_ ? to_type(*dtype_) : own;
    if (dtype_ && lowers_kind(view.dtype(), *dtype_)) {
      graph_.site().fail(
          "{0} is {1}, and the dtype option, {2}, is of a lower kind; to lose part of each value, cast with "
          "astype({2})",
          operand.name(), to_string(view.dtype()), to_string(*dtype_));
    }
    if (own && wanted) return {graph_.cast(graph_.input(operand, *own), *wanted)};
    if (dtype_ && *dtype_ != view.dtype()) {
      graph_.site().fail("the dtype option is {}, and {} cannot be cast to it", to_string(*dtype_),
                         to_string(view.dtype()));
    }
    opaque_ = view.dtype();
    opaque_site_ = graph_.site();
    return {graph_.input(operand, {})};
  }

  [[nodiscard]] Operand const& find_operand(std::string const& name) const {
    auto const* const found = std::ranges::find(operands_, name, &Operand::name);
    if (found == operands_.end()) {
      if (is_constant(name)) graph_.site().fail("no operand is named '{0}'; the constant is np.{0}", name);
      std::vector<std::string_view> given;
      for (Operand const& operand : operands_) given.push_back(operand.name());
      graph_.site().fail("no operand is named '{}'{}", name, suggestion(name, given));
    }
    if (std::ranges::find(found + 1, operands_.end(), name, &Operand::name) != operands_.end()) {
      graph_.site().fail("two operands are named '{}'", name);
    }
    return *found;
  }

  void check_shapes(Syntax::Node const& node, int arity) const {
    for (int second = 1; second < arity; ++second) {
      for (int first = 0; first < second; ++first) {
        if (argument(node, first).is_number() || argument(node, second).is_number()) continue;
        Dims const& a = graph_.shape(argument(node, first).node);
        Dims const& b = graph_.shape(argument(node, second).node);
        if (shapes_agree(a, b)) continue;
        graph_.site().fail("shapes {} and {} do not broadcast together{}", to_string(a), to_string(b),
                           would_agree_transposed(a, b) ? "; is a .T missing, or one too many?" : "");
      }
    }
  }

  [[nodiscard]] Term const& argument(Syntax::Node const& node, int which) const {
    return terms_[node.arguments[which]];
  }
  int first_array(Syntax::Node const& node) { return as_array(graph_, argument(node, 0)); }

  Syntax const& syntax_;
  Operands operands_;
  std::optional<DType> dtype_;
  GraphBuilder graph_;
  std::vector<Term> terms_;
  std::optional<DType> opaque_;
  Site opaque_site_;
  bool is_typed_by_value_ = false;
};

}  // namespace

bool lowers_kind(DType from, DType to) {
  std::optional<Type> const own = to_type(from);
  std::optional<Type> const wanted = to_type(to);
  return own && wanted && category_of(*wanted) < category_of(*own);
}

Graph build_graph(Syntax const& syntax, Operands operands, std::optional<DType> dtype,
                  std::string_view operation) {
  if (dtype && !is_valid(*dtype)) {
    fail(ErrorCode::invalid_argument, "{}: there is no dtype of {}", operation, to_string(*dtype));
  }
  os::IeeeMode const ieee;
  return Typing(syntax, operands, dtype).graph(operation);
}

}  // namespace transom::expr
