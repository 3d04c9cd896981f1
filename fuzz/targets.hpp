// A target for each parser. It may refuse bad input with an `Error`; anything else that it throws is a
// finding.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "transom/error.hpp"

namespace transom::fuzz {

void cells(std::string_view input);
void expression(std::string_view input);
void matrix_market(std::string_view input);
void npy(std::string_view input);
void npz(std::string_view input);
void numeric_table(std::string_view input);
void ptx(std::string_view input);
void safetensors(std::string_view input);
void stream(std::string_view input);

inline void require(bool holds, std::string const& promise) {
  if (!holds) throw std::logic_error("broken promise: " + promise);
}

/// False if the input was refused.
inline bool run(void (*target)(std::string_view), std::string_view input) {
  try {
    target(input);
    return true;
  } catch (Error const& error) {
    require(*error.what() != '\0', "a refusal gives its reason");
    return false;
  }
}

}  // namespace transom::fuzz
