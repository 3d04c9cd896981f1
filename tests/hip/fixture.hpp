#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <memory>

#include "gpu/runtime/hip/hip.hpp"
#include "hip/mock_hip.hpp"
#include "os/shared_library.hpp"

namespace transom::test {

class HipAdapter : public testing::Test {
 protected:
  HipAdapter() {
    MockHip* (*find_mock)() = nullptr;
    library.bind(find_mock, "mock_hip");
    library.bind(reset_device, "hipDeviceReset");
    mock = find_mock();
    *mock = {};
  }

  ~HipAdapter() override { reset_device(); }

  [[nodiscard]] std::unique_ptr<gpu::Driver> start() const { return gpu::hip::start_driver(file); }

  std::filesystem::path const file =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "mock-hip/libamdhip64.so";
  os::SharedLibrary const library{file};
  MockHip* mock = nullptr;
  int (*reset_device)() = nullptr;
};

}  // namespace transom::test
