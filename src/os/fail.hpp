#pragma once

#include <fmt/core.h>

#include <utility>

#include "transom/error.hpp"

namespace transom {

/// Throws an Error with a formatted message.
template <class... Values>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Values...> message, Values&&... values) {
  throw Error(code, fmt::format(message, std::forward<Values>(values)...));
}

}  // namespace transom
