#include "arrays/ranges.hpp"

#include <algorithm>
#include <cmath>

#include "expr/ir/promotion.hpp"
#include "expr/parse/number.hpp"
#include "expr/parse/parser.hpp"
#include "io/malformed.hpp"
#include "os/fail.hpp"

namespace transom::cli {
namespace {

using expr::Category;
using expr::category_of;
using Form = expr::Syntax::Form;

/// An expression that is true where `x` does not fit.
std::string misfit_of(Type from, Type to) {
  std::string const lost = category_of(from) == Category::complex && category_of(to) != Category::complex
                               ? "(x.imag != 0) | "
                               : "";
  if (category_of(to) >= Category::real) {
    return lost + fmt::format(
                      "((abs(x.real.astype({0})) == np.inf) & (abs(x.real) != np.inf)) | "
                      "((abs(x.imag.astype({0})) == np.inf) & (abs(x.imag) != np.inf))",
                      to_string(math::part_type(to)));
  }
  auto const [least, most] = to == Type::boolean ? expr::IntegerRange{0, 1} : expr::range_of(to);
  if (category_of(from) == Category::integer) return fmt::format("(x < {}) | (x > {})", least, most);
  return lost +
         fmt::format("(x.real.astype(float64) < {}.0) | (x.real.astype(float64) >= {}.0) | (x.real % 1 != 0)",
                     least, most + 1);
}

/// A bound on each part's magnitude follows from those of the operands, and settles most cases at the price
/// of one look at each. A part whose bound is too large is computed, in int64 and in float64: wrapping moves
/// a value by 2^64, and rounding by far less.
class OverflowCheck {
 public:
  OverflowCheck(Job& job, Subexpressions const& parts)
      : job_(job), parts_(parts), bounds_(parts.syntax().nodes.size()) {}

  void check(int index) {
    auto const& node = parts_.syntax().nodes[index];
    if (parts_.result(index) == nullptr || expr::size_of(parts_.shape(index)) == 0) return;
    DType const dtype = parts_.result(index)->dtype;
    if (dtype != int64 && dtype != uint64) return;
    if (node.form == Form::symbol && node.op == Op::power) check_exponents(node);
    std::optional<double> const bound = growth(node);
    if (!bound) return;
    bounds_[index] = std::min(*bound, 2 * limit);
    if (*bound < 0.99 * limit && dtype == int64) return;
    // Terms so large that they cancel could hide a multiple of 2^64 in their rounding.
    bool const is_unknowable =
        node.form == Form::matmul ? *bound * terms_of(node) > 0x1p112 : node.is_product() && *bound > 0x1p90;
    if (!is_unknowable && !wraps(index)) return;
    fail(ErrorCode::invalid_argument,
         "'{0}' {1} in {2}, and text has no dtype to wrap in; give --dtype float64 to round it, or --dtype "
         "{2} to wrap",
         io::excerpt(node.extent.in(parts_.syntax().text)),
         is_unknowable ? "has terms that do not fit" : "does not fit", to_string(dtype));
  }

 private:
  static constexpr double limit = 0x1p63;

  void check_exponents(Subexpressions::Node const& power) {
    expr::Syntax probe = parts_.syntax();
    graft(probe, "max(x < 0)", {power.arguments[1]});
    if (number_from(job_, probe, parts_.operands()) == 0) return;
    fail(ErrorCode::invalid_argument, "'{}' takes an integer to a negative power; give --dtype float64",
         io::excerpt(power.extent.in(parts_.syntax().text)));
  }

  [[nodiscard]] double terms_of(Subexpressions::Node const& matmul) const {
    Dims const left = parts_.shape(matmul.arguments[0]);
    return static_cast<double>(left[left.size() - 1]);
  }

  /// Adds the same node with `text` applied to each array that it takes.
  static int add_in_floats(expr::Syntax& probe, Subexpressions::Node node, std::string_view text) {
    if (node.form == Form::call && node.builtin == expr::Builtin::einsum) {
      node.arguments[1] = add_in_floats(probe, probe.nodes[node.arguments[1]], text);
      return probe.add(node);
    }
    bool const takes_one = node.form == Form::reduction ||
                           (node.form == Form::call && node.builtin == expr::Builtin::matrix_power);
    for (int& argument : std::span(node.arguments)
                             .first(takes_one           ? 1
                                    : node.is_product() ? 2
                                                        : node.arguments.size()))
      argument = graft(probe, text, {argument});
    if (node.form == Form::symbol && node.op == Op::shift_left)
      return graft(probe, "x * 2.0 ** y", {node.arguments[0], node.arguments[1]});
    return probe.add(node);
  }

  /// Nothing for an operation that cannot leave the range.
  std::optional<double> growth(Subexpressions::Node const& node) {
    auto const a = [&] { return bound_of(node.arguments[0]); };
    auto const b = [&] { return bound_of(node.arguments[1]); };
    if (parts_.syntax().has_modulus(node)) return std::nullopt;
    if (node.form == Form::matmul) return a() * b() * terms_of(node);
    if (node.is_product()) {
      expr::Syntax probe = parts_.syntax();
      graft(probe, "max(where(isnan(x), np.inf, x))",
            {add_in_floats(probe, node, "abs(astype(x, float64))")});
      return number_from(job_, probe, parts_.operands());
    }
    if (node.form == Form::reduction && traits_of(node.reduction).widening != math::Widen::none) {
      double terms = 1;
      for (std::int64_t const extent : parts_.shape(node.arguments[0])) terms *= static_cast<double>(extent);
      return node.reduction == Reduce::sum ? a() * terms : std::pow(std::max(a(), 1.0), terms);
    }
    if (node.form != Form::symbol && node.form != Form::function) return std::nullopt;
    if (node.op == Op::add || node.op == Op::subtract) return a() + b();
    if (node.op == Op::multiply) return a() * b();
    if (node.op == Op::power) return std::pow(std::max(a(), 1.0), b());
    if (node.op == Op::shift_left) return std::max(a(), 1.0) * std::exp2(b());
    if (node.op == Op::negative || node.op == Op::abs || node.op == Op::floor_divide) return a();
    return std::nullopt;
  }

  double bound_of(int index) {
    auto const& node = parts_.syntax().nodes[index];
    if (node.form == Form::call &&
        (node.builtin == expr::Builtin::transpose || node.builtin == expr::Builtin::matrix_transpose))
      return bound_of(node.arguments[0]);
    if (node.form == Form::symbol && node.op == Op::remainder) return bound_of(node.arguments[1]);
    if (std::ranges::count(parts_.shape(index), 0) != 0) return 0;
    // Each use of a name is a part of its own.
    for (int earlier = 0; earlier < std::ssize(bounds_) && node.form == Form::operand && !bounds_[index];
         ++earlier) {
      auto const& other = parts_.syntax().nodes[earlier];
      if (other.form == Form::operand && other.name == node.name) bounds_[index] = bounds_[earlier];
    }
    if (!bounds_[index]) {
      expr::Syntax probe = parts_.syntax();
      graft(probe, "max(abs(astype(x, float64)))", {index});
      bounds_[index] = number_from(job_, probe, parts_.operands());
    }
    return *bounds_[index];
  }

  bool wraps(int index) {
    expr::Syntax probe = parts_.syntax();
    int const real = add_in_floats(probe, probe.nodes[index], "x.astype(float64)");
    graft(probe, "max(abs(x - y.astype(float64)) > 2.0 ** 63)", {real, index});
    return number_from(job_, probe, parts_.operands()) != 0;
  }

  Job& job_;
  Subexpressions const& parts_;
  std::vector<std::optional<double>> bounds_;
};

}  // namespace

void check_values_fit(Job& job, std::string const& file, ConstView const& array, DType dtype) {
  Type const from = *to_type(array.dtype());
  Type const to = *to_type(dtype);
  if (expr::promote(from, to) == to || array.size() == 0) return;
  std::string const misfit = misfit_of(from, to);
  auto const measure = [&](std::string const& text) {
    return number_from(job, expr::parse(text), {{"x", array}});
  };
  if (measure(fmt::format("max({})", misfit)) == 0) return;
  std::string example =
      fmt::format("{}", measure(fmt::format("max(where({}, x.real.astype(float64), -np.inf))", misfit)));
  if (category_of(from) == Category::complex) example = "a number whose real part is " + example;
  fail(ErrorCode::invalid_argument,
       "{} holds {}, which does not fit in {}; to cast it anyway, write .astype({}) in an expression", file,
       example, to_string(dtype), to_string(dtype));
}

void check_no_overflow(Job& job, Subexpressions const& parts, std::span<std::string const> from_text) {
  expr::Syntax const& syntax = parts.syntax();
  OverflowCheck overflow(job, parts);
  std::vector<bool> is_unchosen;
  for (auto const& node : syntax.nodes) {
    auto const has_no_dtype = [&](int argument) -> bool { return is_unchosen[argument]; };
    auto const names_dtype = [&](int argument) { return syntax.nodes[argument].form == Form::dtype; };
    is_unchosen.push_back(node.form == Form::operand
                              ? std::ranges::count(from_text, syntax.names[node.name]) != 0
                              : std::ranges::none_of(node.arguments, names_dtype) &&
                                    std::ranges::any_of(node.arguments, has_no_dtype));
    if (is_unchosen.back()) overflow.check(static_cast<int>(is_unchosen.size()) - 1);
  }
}

}  // namespace transom::cli
