// Numbers as Python spells them: 12, 1_000, 0xff, 0o17, 0b101, 1.5, .5, 1e-3, 2j.
#pragma once

#include <string_view>

#include "expr/number.hpp"
#include "expr/site.hpp"

namespace transom::expr {

/// An ASCII letter, a digit or an underscore, whatever the locale.
[[nodiscard]] bool is_word_character(char character);

/// The bytes of the number that `text` begins with, or 0. Letters that are stuck to it count, so that
/// `literal_value` refuses the whole of "2x".
[[nodiscard]] std::size_t literal_size(std::string_view text);

/// Of the number that is spelt at `site`.
[[nodiscard]] Number literal_value(Site const& site);

}  // namespace transom::expr
