#include "learn/ladders/ladder.hpp"

#include <algorithm>

#include "expr/parse/parser.hpp"

namespace transom::ladders {

Rung const* Ladder::find(std::string_view rung) const {
  auto const found = std::ranges::find(rungs, rung, &Rung::name);
  return found == rungs.end() ? nullptr : &*found;
}

std::string Ladder::rung_names() const {
  std::string names;
  for (Rung const& rung : rungs) names.append(names.empty() ? "" : ", ").append(rung.name);
  return names;
}

bool Ladder::computes(Expression const& other) const {
  using Node = expr::Syntax::Node;
  return std::ranges::equal(expr::parse(expression.text()).nodes, expr::parse(other.text()).nodes,
                            [](Node const& a, Node const& b) {
                              return a.form == b.form && a.op == b.op && a.arguments == b.arguments &&
                                     a.name == b.name && a.axes == b.axes && a.keepdims == b.keepdims;
                            });
}

}  // namespace transom::ladders
