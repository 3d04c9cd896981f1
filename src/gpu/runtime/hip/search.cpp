#include "gpu/runtime/hip/hip.hpp"

#include <algorithm>
#include <cstdlib>

#include "gpu/runtime/library_search.hpp"
#include "os/fail.hpp"
#include "os/shared_library.hpp"

namespace transom::gpu::hip {
namespace {

namespace fs = std::filesystem;

constexpr char const* runtime_name = "libamdhip64.so";

Paths in_installations(std::string const& name) {
  Paths roots{environment("ROCM_PATH"), environment("HIP_PATH"), "/opt/rocm"};
  for (fs::path const& root : children_named("/opt", "rocm-")) roots.push_back(root);
  roots.emplace_back(environment("CONDA_PREFIX"));
  return files_under(roots, {"lib", "lib64"}, name);
}

Paths in_rocm_wheels(std::string const& name) {
  return files_under(python_packages(), {"_rocm_sdk_core/lib"}, name);
}

fs::path first_in(fs::path const& folder, char const* name) {
  Paths const files = children_named(folder, name);
  return files.empty() ? fs::path() : files.front();
}

fs::path chosen_by(char const* variable, char const* name) {
  fs::path const choice = environment(variable);
  fs::path file = is_file(choice) ? choice : first_in(choice, name);
  if (!file.empty()) return file;
  fail(ErrorCode::device_unavailable, "${} is {}, which is neither a file nor a folder with {}", variable,
       choice.string(), name);
}

Paths rocblas_candidates(fs::path const& runtime) {
  constexpr char const* name = "librocblas.so";
  std::string const choice = environment("TRANSOM_ROCBLAS");
  if (!choice.empty()) return choice == "none" ? Paths{} : Paths{chosen_by("TRANSOM_ROCBLAS", name)};
  // A second copy could take the first one's folder for its own.
  if (Paths const loaded = already_loaded(name); !loaded.empty()) return {loaded.front()};
  Paths files{locate_beside(runtime, name)};
  // AMD's wheels have it in a package for each family of GPUs, beside the runtime's.
  for (fs::path const& package : children_named(runtime.parent_path() / "../..", "_rocm_sdk_libraries"))
    files.push_back(first_in(package / "lib", name));
  return files;
}

/// Where rocBLAS will look for its kernels, by its own rules.
fs::path kernel_folder(fs::path const& library) {
  if (char const* const chosen = std::getenv("ROCBLAS_TENSILE_LIBPATH")) return chosen;
  Paths places{"../../Tensile/library", "library", "../rocblas/library", "../Tensile/library",
               "rocblas/library"};
  for (fs::path& place : places) place = library.parent_path() / place;
  // Debian's build has its version in between.
  for (fs::path const& version : children_named(library.parent_path() / "rocblas", ""))
    places.push_back(version / "library");
  std::error_code absent;
  auto const found =
      std::ranges::find_if(places, [&](auto const& place) { return fs::exists(place, absent); });
  return found == places.end() ? fs::path() : *found;
}

/// rocBLAS aborts the process at its first matmul on a GPU for which it finds no catalogue of kernels.
bool has_kernels(fs::path const& library, std::string const& target) {
  fs::path folder = kernel_folder(library);
  if (std::error_code absent; !folder.empty() && fs::exists(folder / target, absent)) folder /= target;
  Paths const files = children_named(folder, "");
  auto const has = [&](std::string const& part) {
    return std::ranges::any_of(files, [&](fs::path const& file) {
      return file.filename().native().find(part) != std::string::npos;
    });
  };
  return has("TensileLibrary_lazy_" + target + '.') || has("TensileLibrary_" + target + '.') ||
         (has("TensileLibrary.") && has(target));
}

}  // namespace

fs::path locate_runtime() {
  if (!environment("TRANSOM_HIP").empty()) return chosen_by("TRANSOM_HIP", runtime_name);
  // A program's streams and memory belong to the runtime that it has loaded, which may have no version in its
  // name.
  if (Paths const loaded = already_loaded(runtime_name); !loaded.empty()) return loaded.front();
  return locate_installed_runtime();
}

fs::path locate_installed_runtime() {
  for (auto const place : {os::loader_candidates, in_installations, in_rocm_wheels}) {
    for (int const major : {7, 6, 5}) {
      if (Paths const files = place(fmt::format("{}.{}", runtime_name, major)); !files.empty())
        return files.front();
    }
  }
  fail(ErrorCode::device_unavailable,
       "no runtime for AMD GPUs is installed ({} was not found); install ROCm 5.2 or later, or set "
       "$TRANSOM_HIP to its path",
       runtime_name);
}

fs::path locate_beside(fs::path const& runtime, char const* name) {
  return first_in(runtime.parent_path(), name);
}

fs::path locate_rocblas(fs::path const& runtime, std::string const& target) {
  for (fs::path const& library : rocblas_candidates(runtime)) {
    // Over CUDA there are no such kernels to look for.
    if (!library.empty() && (!target.starts_with("gfx") || has_kernels(library, target))) return library;
  }
  return {};
}

}  // namespace transom::gpu::hip
