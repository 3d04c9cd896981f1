#pragma once

#include <gtest/gtest.h>

#include <array>
#include <string>

#include "transom/transom.h"

inline constexpr transom_dtype c_int32{TRANSOM_KIND_SIGNED_INTEGER, 4};
using Six = std::array<std::int32_t, 6>;

inline transom_view matrix(Six const& data, std::int64_t rows, std::int64_t columns) {
  std::array const shape{rows, columns};
  transom_view view{};
  EXPECT_EQ(transom_make_view(&view, data.data(), c_int32, 2, shape.data(), nullptr, {}), TRANSOM_OK);
  return view;
}

/// "STATUS: MESSAGE"
inline std::string outcome(transom_status status) {
  return std::to_string(status) + ": " + transom_last_error();
}
