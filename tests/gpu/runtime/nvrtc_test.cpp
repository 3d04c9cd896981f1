#include "gpu/runtime/cuda/cuda.hpp"

#include <algorithm>
#include <fstream>
#include <future>
#include <vector>

#include "gpu/runtime/embedded_headers.hpp"
#include "gpu/runtime/fixtures.hpp"
#include "gpu/runtime/library_search.hpp"

namespace transom::test {
namespace {

namespace fs = std::filesystem;
using gpu::cuda::find_nvrtc;
using gpu::cuda::locate_nvrtc;

bool is_cubin(std::string const& image) { return image.starts_with("\177ELF"); }

bool nvrtc_is_loaded() {
  return std::ranges::any_of(os::loaded_libraries(), [](fs::path const& file) {
    return file.filename().native().starts_with("libnvrtc");
  });
}

class Nvrtc : public testing::Test {
 protected:
  void SetUp() override { skip_without_nvrtc(); }
};

TEST_F(Nvrtc, CompilesForSeveralTargetsAtOnce) {
  auto const compiler = find_nvrtc();
  auto const compile = [&](char const* target) { return compiler->compile(tiny_kernel(), target); };
  auto ampere = std::async(std::launch::async, compile, "sm_80");
  std::string const for_hopper = compile("sm_90");
  std::string const for_ampere = ampere.get();
  EXPECT_TRUE(is_cubin(for_hopper));
  EXPECT_TRUE(is_cubin(for_ampere));
  EXPECT_NE(for_hopper, for_ampere);
}

TEST_F(Nvrtc, GivesANewerGpuPtxWithoutContraction) {
  std::string const ptx = find_nvrtc()->compile(
      "extern \"C\" __global__ void transom_kernel(float* x) { x[0] = x[1] * x[2] + x[3]; }", "sm_990");
  EXPECT_NE(ptx.find(".entry transom_kernel"), std::string::npos);
  EXPECT_NE(ptx.find("mul.rn.f32"), std::string::npos);
  EXPECT_EQ(ptx.find("fma."), std::string::npos);
}

TEST_F(Nvrtc, FindsEveryEmbeddedHeader) {
  std::string source;
  for (gpu::EmbeddedHeader const& header : gpu::embedded_headers()) {
    source += "#include \"" + std::string(header.name) + "\"\n";
  }
  EXPECT_NE(source.find("\"math/"), std::string::npos);
  EXPECT_NE(source.find("\"gpu/tile/"), std::string::npos);
  EXPECT_TRUE(is_cubin(find_nvrtc()->compile(source + tiny_kernel(), "sm_90")));
}

TEST_F(Nvrtc, FailuresNameTheirCause) {
  auto const compiler = find_nvrtc();
  EXPECT_TRUE(fails_with(ErrorCode::device_failure, "undeclared_name",
                         [&] { return compiler->compile("int x = undeclared_name;", "sm_90"); }));
  EXPECT_TRUE(fails_with(ErrorCode::device_unavailable, "as old as sm_20",
                         [&] { return compiler->compile(tiny_kernel(), "sm_20"); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "gfx90a",
                         [&] { return compiler->compile(tiny_kernel(), "gfx90a"); }));
}

TEST_F(Nvrtc, IsLoadedOnlyToCompileAndThenPreferred) {
  expect_in_new_process([] {
    auto const compiler = find_nvrtc();
    bool const lazy = !compiler->identity().empty() && !nvrtc_is_loaded();
    return lazy && is_cubin(compiler->compile(tiny_kernel(), "sm_90")) && nvrtc_is_loaded() &&
           find_nvrtc()->identity() == compiler->identity();
  });
}

void create_file(fs::path const& file, char const* text = "") {
  fs::create_directories(file.parent_path());
  std::ofstream(file) << text;
}

TEST(NvrtcSearch, TheOverrideIsAFileOrAFolderAndIsNeverPassedOver) {
  TemporaryFolder const folder;
  ScopedVariable const as_folder("TRANSOM_NVRTC", folder.path().c_str());
  EXPECT_TRUE(fails_with(ErrorCode::device_unavailable, "$TRANSOM_NVRTC", [] { locate_nvrtc(13); }));

  fs::path const older = folder.path() / "libnvrtc.so.12";
  fs::path const newer = folder.path() / "libnvrtc.so.13";
  create_file(older);
  create_file(newer);
  EXPECT_EQ(locate_nvrtc(14), newer);
  EXPECT_EQ(locate_nvrtc(12), older);
  ScopedVariable const as_file("TRANSOM_NVRTC", older.c_str());
  EXPECT_EQ(locate_nvrtc(13), older);
}

TEST(NvrtcSearch, AnUpgradeChangesTheIdentityAndABrokenFileIsNamed) {
  TemporaryFolder const folder;
  fs::path const file = folder.path() / "libnvrtc.so.13";
  ScopedVariable const chosen("TRANSOM_NVRTC", file.c_str());
  create_file(file, "old");
  std::string const before = find_nvrtc()->identity();
  create_file(file, "newer");
  EXPECT_NE(find_nvrtc()->identity(), before);
  EXPECT_TRUE(fails_with(ErrorCode::device_unavailable, "libnvrtc.so.13",
                         [] { return find_nvrtc()->compile(tiny_kernel(), "sm_90"); }));
}

TEST(NvrtcSearch, LooksInToolkitsAndThenInWheelsAndElseSaysWhatToInstall) {
  ScopedVariable const no_override("TRANSOM_NVRTC", nullptr);
  testing::AssertionResult const absent = fails_with(
      ErrorCode::device_unavailable, "pip install nvidia-cuda-nvrtc-cu12", [] { locate_nvrtc(12); });
  if (!absent && std::string_view(absent.message()) == "nothing was thrown") {
    GTEST_SKIP() << "skipped: this machine's own NVRTC 12 would be found first";
  }
  EXPECT_TRUE(absent);

  TemporaryFolder const folder;
  ScopedVariable const environment("VIRTUAL_ENV", folder.path().c_str());
  fs::path const wheel = folder.path() / "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12";
  create_file(wheel);
  EXPECT_EQ(locate_nvrtc(12), wheel);

  fs::path const in_wheel = "nvidia/cuda_nvrtc/lib/libnvrtc.so.12";
  ScopedVariable const listed("PYTHONPATH", ("/absent:" + (folder.path() / "listed").string()).c_str());
  create_file(folder.path() / "listed" / in_wheel);
  EXPECT_EQ(locate_nvrtc(12), folder.path() / "listed" / in_wheel);
  create_file(folder.path() / "own" / in_wheel);
  gpu::set_python_path({folder.path() / "own"});
  EXPECT_EQ(locate_nvrtc(12), folder.path() / "own" / in_wheel);
  gpu::set_python_path({});

  ScopedVariable const home("CUDA_HOME", folder.path().c_str());
  create_file(folder.path() / "lib64/libnvrtc.so.12");
  EXPECT_EQ(locate_nvrtc(12), folder.path() / "lib64/libnvrtc.so.12");
}

TEST(LoaderPath, HoldsTheCLibrary) {
  std::vector<fs::path> const candidates = os::loader_candidates("libc.so.6");
  ASSERT_FALSE(candidates.empty());
  EXPECT_TRUE(std::ranges::any_of(os::loaded_libraries(), [&](fs::path const& file) {
    return file.filename() == "libc.so.6" && std::ranges::any_of(candidates, [&](fs::path const& candidate) {
             return fs::equivalent(file, candidate);
           });
  }));
}

}  // namespace
}  // namespace transom::test
