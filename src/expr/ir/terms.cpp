#include "expr/ir/terms.hpp"

#include <algorithm>
#include <utility>

#include "core/permutation.hpp"

namespace transom::expr {

Site TermBuilder::site_of(Term const& term) const {
  return {site.operation, site.text, term.span.end != 0 ? term.span : site.span};
}

void TermBuilder::fail_expecting(std::string_view wanted, Term const& term) const {
  constexpr std::size_t longest_quoted = 40;
  std::string_view const written = term.span.in(site.text);
  std::string found;
  switch (term.kind) {
    case Term::Kind::array:
      found = fmt::format("an array of shape {}", to_string(shape(term.node)));
      break;
    case Term::Kind::number:
      found = written.size() < longest_quoted && !written.empty() &&
                      written.find_first_of("\r\n\t\f#") == written.npos
                  ? fmt::format("'{}'", written)
                  : "this number";
      break;
    case Term::Kind::none:
      found = "None";
      break;
    case Term::Kind::ellipsis:
      found = "'...'";
      break;
    case Term::Kind::string:
      found = fmt::format("'{}'", term.word.substr(0, longest_quoted));
      break;
    case Term::Kind::dtype:
      found = "the dtype " + to_string(term.dtype);
      break;
    case Term::Kind::tuple:
      found =
          fmt::format("a {} of {}", term.brackets == Brackets::square ? "list" : "tuple", term.items.size());
      break;
    case Term::Kind::slice:
      found = "a slice";
  }
  site_of(term).fail("expected {}, not {}", wanted, found);
}

Term TermBuilder::tuple(std::vector<Term> items) {
  if (items.size() > max_items) site.fail("a tuple can have at most {} items", max_items);
  return {.kind = Term::Kind::tuple, .items = tuples_.emplace_back(std::move(items))};
}

Number TermBuilder::fixed_number(Term const& term, std::string_view wanted) {
  if (!term.is_number() || category_of(term.number) == Category::complex) fail_expecting(wanted, term);
  graph().is_typed_by_value |= term.source != Term::literal;
  require(term, [present = term.number](Number const& number) { return number == present; });
  return term.number;
}

std::int64_t TermBuilder::integer(Term const& term, std::string_view wanted) {
  Number const number = fixed_number(term, wanted);
  if (category_of(number) != Category::integer) fail_expecting(wanted, term);
  // Far beyond any extent, and low enough that a few can be added.
  constexpr Integer most = Integer{1} << 61;
  return static_cast<std::int64_t>(std::clamp(to_integer(number), -most, most));
}

bool TermBuilder::flag(Term const& term) {
  Number const number = fixed_number(term, "True or False");
  if (category_of(number) == Category::real || to_integer(number) / 2 != 0)
    fail_expecting("True or False", term);
  return to_integer(number) != 0;
}

Dims TermBuilder::integers(Term const& term, std::string_view wanted) {
  if (items_of(term).size() > max_rank) site_of(term).fail("an array can have at most {} axes", max_rank);
  Dims all;
  for (Term const& item : items_of(term)) all.push_back(integer(item, wanted));
  return all;
}

std::size_t TermBuilder::axis(Term const& term, Dims const& shape, std::size_t added) {
  auto const rank = static_cast<std::int64_t>(shape.size() + added);
  if (std::cmp_greater(rank, max_rank)) site.fail("an array can have at most {} axes", max_rank);
  std::int64_t const given = integer(term, "an axis, which is an integer");
  if (given < -rank || given >= rank)
    site.fail("axis {} is out of range for shape {}", given, to_string(shape));
  return given < 0 ? given + rank : given;
}

Dims TermBuilder::axes(Term const& term, Dims const& shape, std::size_t added) {
  if (term.is_none()) return identity_axes(shape.size());
  Dims const given = integers(term, "an axis, which is an integer");
  Dims found;
  for (Term const& item : items_of(term)) {
    auto const next = static_cast<std::int64_t>(axis(item, shape, added));
    if (std::ranges::count(found, next) != 0) site.fail("axes {} repeat axis {}", to_string(given), next);
    found.push_back(next);
  }
  return found;
}

Type TermBuilder::type_named(Term const& term) const {
  std::optional<Type> const type = term.kind == Term::Kind::dtype ? to_type(term.dtype) : std::nullopt;
  if (!type) fail_expecting("a dtype, such as float32", term);
  return *type;
}

}  // namespace transom::expr
