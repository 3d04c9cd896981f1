#include "gpu/runtime/cuda/cuda.hpp"

#include <algorithm>
#include <string>

#include "gpu/runtime/library_search.hpp"
#include "os/fail.hpp"
#include "os/shared_library.hpp"

namespace transom::gpu::cuda {
namespace {

namespace fs = std::filesystem;

struct Wanted {
  char const* library;
  char const* variable;

  [[nodiscard]] std::string file_name(int major) const { return fmt::format("lib{}.so.{}", library, major); }
};

constexpr Wanted the_compiler{"nvrtc", "TRANSOM_NVRTC"};
constexpr Wanted the_blas{"cublas", "TRANSOM_CUBLAS"};

Paths toolkits() {
  Paths roots{environment("CUDA_HOME"), environment("CUDA_PATH"), "/usr/local/cuda"};
  for (fs::path const& root : children_named("/usr/local", "cuda-")) roots.push_back(root);
  roots.insert(roots.end(), {"/opt/cuda", environment("CONDA_PREFIX")});
  return roots;
}

Paths in_toolkits(std::string const& name) { return files_under(toolkits(), {"lib64", "lib"}, name); }

Paths in_wheels(std::string const& name) {
  return files_under(python_packages(), {"nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib", "nvidia/cublas/lib"},
                     name);
}

/// Empty if there is none.
fs::path search(Wanted wanted, int newest_major) {
  for (auto const place : {already_loaded, os::loader_candidates, in_toolkits, in_wheels}) {
    for (int major = newest_major; major >= oldest_nvrtc; --major) {
      if (Paths const files = place(wanted.file_name(major)); !files.empty()) return files.front();
    }
  }
  return {};
}

fs::path chosen_by_user(Wanted wanted, fs::path const& choice, int newest_major) {
  if (is_file(choice)) return choice;
  for (int major = newest_major; major >= oldest_nvrtc; --major) {
    if (is_file(choice / wanted.file_name(major))) return choice / wanted.file_name(major);
  }
  fail(ErrorCode::device_unavailable, "${} is {}, which is neither a file nor a folder with {}",
       wanted.variable, choice.string(), wanted.file_name(newest_major));
}

}  // namespace

fs::path locate_nvrtc(int newest_major) {
  newest_major = std::min(newest_major, newest_nvrtc);
  if (std::string const choice = environment(the_compiler.variable); !choice.empty()) {
    return chosen_by_user(the_compiler, choice, newest_major);
  }
  if (fs::path found = search(the_compiler, newest_major); !found.empty()) return found;

  fs::path const too_new = search(the_compiler, newest_nvrtc);
  fail(
      ErrorCode::device_unavailable,
      "the kernel compiler {} was not found{}; install it with `pip install {}` or with the CUDA {} toolkit, "
      "or set $TRANSOM_NVRTC to its path",
      the_compiler.file_name(newest_major),
      too_new.empty() ? "" : fmt::format(" ({} is too new for this driver or GPU)", too_new.string()),
      newest_major == 12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc", newest_major);
}

fs::path locate_cublas(int newest_major) {
  newest_major = std::min(newest_major, newest_nvrtc);
  std::string const choice = environment(the_blas.variable);
  if (choice.empty()) return search(the_blas, newest_major);
  return choice == "none" ? fs::path() : chosen_by_user(the_blas, choice, newest_major);
}

fs::path locate_nvcc() {
  Paths const path = folders_in("PATH");
  for (Paths const& files : {files_under(path, {""}, "nvcc"), files_under(toolkits(), {"bin"}, "nvcc"),
                             files_under(python_packages(), {"nvidia/cu13/bin"}, "nvcc")}) {
    if (!files.empty() && !files_under(path, {""}, "g++").empty()) return files.front();
  }
  return {};
}

}  // namespace transom::gpu::cuda
