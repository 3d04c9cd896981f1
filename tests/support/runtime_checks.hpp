// What the tests of the GPU runtime share, whichever vendor's adapter is under it.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>

#include "transom/error.hpp"

namespace transom::test {

template <class Action>
testing::AssertionResult fails_with(ErrorCode code, std::string const& words, Action const& action) {
  try {
    action();
    return testing::AssertionFailure() << "nothing was thrown";
  } catch (Error const& error) {
    if (error.code() == code && std::string(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "code " << static_cast<int>(error.code()) << ": " << error.what();
  }
}

/// Sets a variable, or with null unsets it, while it lives.
class ScopedVariable {
 public:
  ScopedVariable(char const* name, char const* value) : name_(name) {
    if (char const* const old = std::getenv(name)) old_ = old;
    set(value);
  }
  ~ScopedVariable() { set(old_ ? old_->c_str() : nullptr); }
  ScopedVariable(ScopedVariable const&) = delete;
  ScopedVariable& operator=(ScopedVariable const&) = delete;

 private:
  void set(char const* value) const { value != nullptr ? ::setenv(name_, value, 1) : ::unsetenv(name_); }

  char const* name_;
  std::optional<std::string> old_;
};

/// For what happens only once in a process: `holds()` must be true in this program started afresh.
template <class Predicate>
void expect_in_new_process(Predicate const& holds) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::exit(holds() ? 0 : 1), testing::ExitedWithCode(0), "");
}

/// The same for a `test()` that makes its own assertions.
template <class Test>
void test_in_new_process(Test const& test) {
  expect_in_new_process([&] {
    test();
    // GoogleTest prints nothing here, but shows what the process wrote to stderr.
    testing::TestResult const& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int part = 0; part < result.total_part_count(); ++part) std::cerr << result.GetTestPartResult(part);
    return !testing::Test::HasFailure();
  });
}

/// A different kernel for each `number`.
inline std::string tiny_kernel(int number = 0) {
  return "extern \"C\" __global__ void transom_kernel(int* out) { *out = " + std::to_string(number) + "; }";
}

}  // namespace transom::test
