#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>

#include "transom/error.hpp"

namespace transom::test {

/// Whether `body` throws an Error with this code, whose message holds `words`.
inline testing::AssertionResult throws(std::function<void()> const& body, std::string_view words,
                                       ErrorCode code = ErrorCode::invalid_argument) {
  try {
    body();
  } catch (Error const& error) {
    if (error.code() == code && std::string_view(error.what()).find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace transom::test
