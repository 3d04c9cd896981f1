// Finding rocBLAS, and sharing its handles between streams, on a mock that keeps the real one's rules.
#include <fstream>
#include <vector>

#include "hip/fixture.hpp"
#include "support/runtime_checks.hpp"
#include "support/temporary_folder.hpp"

namespace transom::test {
namespace {

namespace fs = std::filesystem;

class MockRocblas : public HipAdapter {
 protected:
  fs::path add(fs::path const& name) {
    fs::path path = root.path() / name;
    fs::create_directories(path.parent_path());
    if (name.filename().native().starts_with("lib")) {
      fs::create_symlink(file, path);
    } else {
      std::ofstream const created(path);
    }
    return path;
  }

  /// An installation with kernels for both GPUs.
  void start_blas(int device = 0) {
    add("lib/librocblas.so.4");
    add("lib/rocblas/library/TensileLibrary_lazy_gfx1030.dat");
    mock->rocblas_kernels = add("lib/rocblas/library/TensileLibrary_lazy_gfx90a.dat").parent_path();
    mock->current_device = device;
    mock->is_busy = true;
    driver = gpu::hip::start_driver(add("lib/libamdhip64.so.6"));
    blas = driver->start_blas(device);
  }

  [[nodiscard]] bool multiplies(void* stream, DType dtype = float32) const {
    expr::Matrices const square = expr::matrices_of(ConstView(this, dtype, {64, 64}));
    return blas->multiply(gpu::Gemm({{}, 64, 64, 64, square, square, square}), stream);
  }

  TemporaryFolder const root;
  ScopedVariable const unchosen{"TRANSOM_ROCBLAS", nullptr};
  ScopedVariable const usual_kernels{"ROCBLAS_TENSILE_LIBPATH", nullptr};
  std::unique_ptr<gpu::Driver> driver;
  std::unique_ptr<gpu::Blas> blas;
};

TEST_F(MockRocblas, IsUsedOnlyOnAGpuThatItHasKernelsFor) {
  int number = 0;
  for (std::vector<char const*> const& files : std::vector<std::vector<char const*>>{
           {"rocblas/library/TensileLibrary_lazy_gfx90a.dat"},
           {"rocblas/library/TensileLibrary_gfx90a.dat"},
           {"rocblas/library/gfx90a/TensileLibrary_lazy_gfx90a.dat"},
           {"rocblas/2.47.0/library/TensileLibrary_lazy_gfx90a.dat"},
           {"library/TensileLibrary.dat", "library/Kernels.so-000-gfx90a-xnack-.hsaco"}}) {
    fs::path const lib = std::to_string(++number) + "/lib";
    driver = gpu::hip::start_driver(add(lib / "libamdhip64.so.6"));
    add(lib / "librocblas.so.4");
    EXPECT_EQ(driver->start_blas(0), nullptr);
    for (char const* const name : files) mock->rocblas_kernels = add(lib / name).parent_path();
    EXPECT_EQ(driver->start_blas(1), nullptr) << files[0];
    blas = driver->start_blas(0);
    ASSERT_NE(blas, nullptr) << files[0];
    EXPECT_TRUE(multiplies(nullptr));
  }
  ScopedVariable const elsewhere("ROCBLAS_TENSILE_LIBPATH",
                                 add("own/TensileLibrary_lazy_gfx1030.dat").parent_path().c_str());
  EXPECT_EQ(driver->find_blas(0), "");
  EXPECT_NE(driver->find_blas(1), "");
}

TEST_F(MockRocblas, IsFoundInTheWheelForEachGpuUnlessOneIsLoaded) {
  driver = gpu::hip::start_driver(add("_rocm_sdk_core/lib/libamdhip64.so.7"));
  auto const add_rocblas = [&](fs::path const& lib, std::string const& target) {
    add(lib / ("rocblas/library/TensileLibrary_lazy_" + target + ".dat"));
    return add(lib / "librocblas.so.5").parent_path();
  };
  fs::path const instinct = add_rocblas("_rocm_sdk_libraries_gfx90X_dcgpu/lib", "gfx90a");
  fs::path const radeon = add_rocblas("_rocm_sdk_libraries_gfx103X_all/lib", "gfx1030");
  auto const folder_for = [&](int device) {
    return fs::canonical(fs::path(driver->find_blas(device)).parent_path());
  };
  EXPECT_EQ(folder_for(0), fs::canonical(instinct));
  EXPECT_EQ(folder_for(1), fs::canonical(radeon));

  fs::path const torch = add_rocblas("torch/lib", "gfx90a");
  fs::copy_file(file, torch / "librocblas.so");
  test_in_new_process([&] {
    os::SharedLibrary const loaded(torch / "librocblas.so");
    EXPECT_EQ(driver->find_blas(0), torch / "librocblas.so");
    EXPECT_EQ(driver->find_blas(1), "");
    fs::remove_all(root.path());
  });
}

TEST_F(MockRocblas, StreamsNeverRaceForAWorkspaceAndTheHandlesAreFew) {
  start_blas();
  std::vector<void*> const streams{nullptr, driver->create_stream(), driver->create_stream()};
  for (int round = 0; round < 3; ++round) {
    for (void* const stream : streams) EXPECT_TRUE(multiplies(stream));
  }
  EXPECT_EQ(mock->blas_handles, 3);
  for (int round = 0; round < 100; ++round) {
    void* const stream = driver->create_stream();
    EXPECT_TRUE(multiplies(stream));
    driver->destroy_stream(stream);
  }
  EXPECT_EQ(mock->blas_matmuls, 109);
  EXPECT_EQ(mock->blas_handles, 8);
  EXPECT_EQ(mock->workspace_races + mock->uses_of_dead_streams + mock->waits, 0);
}

TEST_F(MockRocblas, ACaptureTakesAnIdleHandleAndKeepsIt) {
  start_blas();
  EXPECT_TRUE(multiplies(nullptr));
  void* const captured = driver->create_stream();
  mock->capturing = true;
  EXPECT_FALSE(multiplies(captured));
  mock->is_busy = false;
  EXPECT_TRUE(multiplies(captured));
  EXPECT_FALSE(multiplies(driver->create_stream()));
  mock->capturing = false;
  EXPECT_TRUE(multiplies(nullptr));
  EXPECT_EQ(mock->blas_handles, 2);
}

TEST_F(MockRocblas, DeclinesWhatWouldLosePrecision) {
  start_blas(1);
  EXPECT_TRUE(multiplies(nullptr, float16));
  ScopedVariable const emulated("HIPBLASLT_EMULATE_DOUBLE_PRECISION", "1");
  EXPECT_FALSE(multiplies(nullptr, float64));
  EXPECT_TRUE(multiplies(nullptr, float32));
  blas = driver->start_blas(0);
  EXPECT_FALSE(multiplies(nullptr, float16)) << "gfx90a flushes their subnormals";
  EXPECT_FALSE(multiplies(nullptr, bfloat16));
}

}  // namespace
}  // namespace transom::test
