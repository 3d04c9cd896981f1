// Gives one target to libFuzzer.
#include <cstddef>
#include <cstdint>

#include "targets.hpp"

#ifndef TRANSOM_FUZZ_TARGET
#define TRANSOM_FUZZ_TARGET numeric_table
#endif

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size) {
  transom::fuzz::run(transom::fuzz::TRANSOM_FUZZ_TARGET, {reinterpret_cast<char const*>(data), size});
  return 0;
}
