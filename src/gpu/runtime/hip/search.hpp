// Where ROCm's libraries are. The others must be of the runtime's own release, so they are sought beside it.
#pragma once

#include <filesystem>
#include <string>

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

}  // namespace transom::gpu::hip
