#include "io/market_banner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "io/malformed.hpp"
#include "io/table/cells.hpp"

namespace transom::io {

MarketBanner parse_market_banner(std::string_view line) {
  std::string const lower = lower_case(line);
  // A printf turns its %% into %.
  Cells words(std::string_view(lower).substr(std::min(lower.find_first_not_of("% "), lower.size())), {});
  auto const choose = [&](std::string_view what, std::initializer_list<std::string_view> choices) {
    std::string_view const word = words.next().value_or("");
    auto const* const found = std::ranges::find(choices, word);
    if (found == choices.end()) {
      malformed("line 1: the Matrix Market {} is '{}', which is none of: {}", what, excerpt(word),
                fmt::join(choices, ", "));
    }
    return found - choices.begin();
  };
  choose("banner", {"matrixmarket"});
  bool const is_vector = choose("object", {"matrix", "vector"}) == 1;
  bool const has_coordinates = choose("format", {"array", "coordinate"}) == 1;
  auto const field = choose("field", {"pattern", "real", "double", "complex", "integer", "unsigned-integer"});
  constexpr std::array dtypes{float64, float64, float64, complex128, int64, uint64};
  auto const symmetry =
      static_cast<Symmetry>(choose("symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (field == 0 && !has_coordinates) malformed("line 1: a pattern needs the coordinate format");
  return {.is_vector = is_vector,
          .has_coordinates = has_coordinates,
          .is_pattern = field == 0,
          .dtype = dtypes[field],
          .symmetry = symmetry};
}

}  // namespace transom::io
