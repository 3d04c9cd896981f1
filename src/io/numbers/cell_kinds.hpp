// What a cell is meant as. One that is nearly a number must not pass for a name, and a message about it
// should say what is wrong with it.
#pragma once

#include <string>
#include <string_view>

#include "io/numbers/notation.hpp"

namespace transom::io {

enum class CellKind {
  empty,
  missing,
  number,       ///< With either decimal mark.
  near_number,  ///< Such as 5kg, 10%, $10, <0.1, 1/2, 1,234.5, True, #DIV/0! or a lone dash.
  name,
};

/// `cell` has no whitespace or quotes around it.
CellKind kind_of(std::string_view cell, Notation const& notation);

/// In any language, as #VALUE!, #WERT! and #N/A are, or the #### of a column that is too narrow.
bool starts_with_spreadsheet_error(std::string_view text);

/// What follows "is not a number" in a message. It may be empty.
std::string advice_on(std::string_view cell, char decimal);

}  // namespace transom::io
