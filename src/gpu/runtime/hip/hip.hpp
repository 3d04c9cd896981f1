// The adapters over ROCm's libraries: HIP's module API, hipRTC and rocBLAS. The last two must be of the
// runtime's own release, so they are sought beside it.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include "gpu/runtime/compiler.hpp"
#include "gpu/runtime/driver.hpp"
#include "gpu/runtime/hip/api.hpp"
#include "gpu/runtime/hip/runtime_calls.hpp"

namespace transom::gpu::hip {

/// `$TRANSOM_HIP` if that is set, or else the libamdhip64 that is loaded already, or else an installed one.
std::filesystem::path locate_runtime();

/// The first of ROCm 5 to 7 on the loader's path, or in a ROCm, conda or pip installation. Throws
/// `device_unavailable`, saying what to install.
std::filesystem::path locate_installed_runtime();

/// Such as "libhiprtc.so", with any version after that, in the folder of `runtime`. Empty if there is none.
std::filesystem::path locate_beside(std::filesystem::path const& runtime, char const* name);

/// `$TRANSOM_ROCBLAS` if that is set, or else the one that is loaded already, or else one that came with
/// `runtime`. Empty if that variable is "none", or there is none with kernels for `target`.
std::filesystem::path locate_rocblas(std::filesystem::path const& runtime, std::string const& target);

/// Loads and starts the runtime. Throws `device_unavailable` with the reason: no library, one older than ROCm
/// 5.2, no GPU.
std::unique_ptr<Driver> start_driver(std::filesystem::path const& runtime = locate_runtime());

/// The hipRTC that goes with a runtime. It makes a code object for a target such as "gfx90a", or over CUDA,
/// PTX for one such as "sm_90". Needs no GPU: `find_hiprtc()->compile(source, "gfx90a")`.
std::unique_ptr<Compiler> find_hiprtc(std::filesystem::path const& runtime = locate_runtime());

/// For the current device, which is a `target`. Null if the library does not load.
std::unique_ptr<Blas> start_rocblas(std::filesystem::path const& path, Driver const& driver,
                                    RuntimeApi const& runtime, std::string const& target);

/// What HIP and the kernel's own driver say of a GPU.
GpuProperties read_properties(Calls const& api, int device);
GpuUsage read_usage(Calls const& api, int device);

/// Such as "gfx90a", from the bytes of a hipDeviceProp_t of any release. Empty over CUDA.
std::string target_in(std::span<char const> properties);

}  // namespace transom::gpu::hip
