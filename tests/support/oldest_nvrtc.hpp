// The oldest NVRTC that the docs name, which `tools/provide test` installs in the source folder.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>

namespace transom::test {

inline std::filesystem::path oldest_nvrtc() {
  return TRANSOM_SOURCE_DIR "/.nvrtc/nvidia/cuda_nvrtc/lib/libnvrtc.so.12";
}

inline void skip_without_oldest_nvrtc() {
  if (!std::filesystem::exists(oldest_nvrtc())) GTEST_SKIP() << "skipped: there is no " << oldest_nvrtc();
}

}  // namespace transom::test
