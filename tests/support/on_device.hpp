#pragma once

#include <gtest/gtest.h>

#include <string>

#include "exec/device/choice.hpp"
#include "transom/error.hpp"

namespace transom::test {

/// Its parameter is such as "cpu" or "gpu". If there is no such device, its tests say that they skipped.
class OnDevice : public testing::TestWithParam<char const*> {
 protected:
  void SetUp() override {
    try {
      device_ = device::choose(GetParam());
    } catch (Error const& error) {
      GTEST_SKIP() << error.what();
    }
  }

  [[nodiscard]] Device device() const { return device_; }

 private:
  Device device_;
};

inline std::string device_name(testing::TestParamInfo<char const*> const& info) { return info.param; }

}  // namespace transom::test
