// Cells that were meant as numbers, in a notation that is not read. They must not pass for names, and a
// message about one should say what is wrong with it.
#pragma once

#include <string>
#include <string_view>

namespace transom::io {

/// Such as 10%, $10, (10), <0.1, 1/2, 1.0D+00, True, or a sign that has come apart from its digits.
bool is_near_number(std::string_view cell);

/// What follows "is not a number" in a message. It may be empty.
std::string advice_on(std::string_view cell, char decimal);

}  // namespace transom::io
