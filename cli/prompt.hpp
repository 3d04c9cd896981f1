// Asking a person at a terminal for a matrix. Questions go to standard error, so that the result can still be
// redirected, and a bad answer costs only the line that it is on.
#pragma once

#include <string>

namespace transom::cli {

/// Asks for the rows, the columns and the elements. Returns them as typed, as a table separated by spaces.
/// Throws `io_failure` if the input ends first.
std::string ask_for_matrix();

}  // namespace transom::cli
