// The adapters over NVIDIA's libraries: the driver, NVRTC, cuBLAS and NVML.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "gpu/runtime/blas.hpp"
#include "gpu/runtime/compiler.hpp"
#include "gpu/runtime/cuda/api.hpp"
#include "gpu/runtime/driver.hpp"

namespace transom::gpu::cuda {

inline constexpr int oldest_nvrtc = 12;
inline constexpr int newest_nvrtc = 13;

/// Loads and initialises the driver. Throws `device_unavailable` with the reason: no library, a driver older
/// than CUDA 12, no GPU.
std::unique_ptr<Driver> start_driver(std::string const& library_name = "libcuda.so.1");

/// NVRTC as a `Compiler`. It makes a cubin, which the driver loads at once; for a GPU newer than itself it
/// makes PTX, which the driver compiles further. It needs neither a GPU nor a driver:
/// `find_nvrtc()->compile(source, "sm_90")`. Throws `device_unavailable` if none is installed.
std::unique_ptr<Compiler> find_nvrtc(int newest_major = newest_nvrtc);

/// For a source that is not ours, with options of its own. A target such as "compute_90" gives PTX, and
/// "sm_90" a cubin. The second string is the log. Throws as `Compiler::compile` does.
std::pair<std::string, std::string> compile_with_options(std::filesystem::path const& nvrtc,
                                                         std::string const& source, std::string const& target,
                                                         std::vector<std::string> const& options);

/// 90 stands for sm_90.
std::vector<int> nvrtc_targets(std::filesystem::path const& nvrtc);

/// In the current context. Null if the library does not load.
std::unique_ptr<Blas> start_cublas(std::filesystem::path const& path);

/// A GPU's load and free memory from NVML, which needs no context and sees every process's work. NVML numbers
/// GPUs in its own order and ignores $CUDA_VISIBLE_DEVICES, so a GPU is named by its UUID. What NVML cannot
/// tell, or all of it if NVML is absent, is left empty.
GpuUsage read_usage(Uuid const& uuid);

/// `$TRANSOM_NVRTC` if that is set. Otherwise the first NVRTC of at most that major version among: those
/// already loaded, the loader's path, toolkits, and conda and pip installations. Throws `device_unavailable`,
/// saying what to install.
std::filesystem::path locate_nvrtc(int newest_major);

/// Likewise, with `$TRANSOM_CUBLAS`. Empty if there is none, or that is "none".
std::filesystem::path locate_cublas(int newest_major);

/// On the path, in a toolkit or in a pip installation. Empty if there is none, or no g++ for it to use.
std::filesystem::path locate_nvcc();

}  // namespace transom::gpu::cuda
