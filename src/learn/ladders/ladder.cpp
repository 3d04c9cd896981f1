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
  return key_of(expr::parse(expression.text())) == key_of(expr::parse(other.text()));
}

}  // namespace transom::ladders
