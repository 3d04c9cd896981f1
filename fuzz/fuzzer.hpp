// What every libFuzzer target shares. Bad input may be refused with an `Error`; anything else is a finding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "transom/error.hpp"

namespace transom::fuzz {

/// Each target defines it.
void test(std::string_view input);

inline void require(bool holds, char const* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

}  // namespace transom::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size) {
  try {
    transom::fuzz::test({reinterpret_cast<char const*>(data), size});
  } catch (transom::Error const& error) {
    transom::fuzz::require(*error.what() != '\0', "a refusal gives its reason");
  }
  return 0;
}
