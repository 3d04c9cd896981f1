#include "gpu/runtime/cuda/cuda.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <mutex>
#include <optional>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include "gpu/runtime/cuda/api.hpp"
#include "gpu/runtime/library_search.hpp"
#include "gpu/runtime/rtc_program.hpp"
#include "os/fail.hpp"
#include "os/shared_library.hpp"

namespace transom::gpu::cuda {
namespace {

namespace fs = std::filesystem;

/// Contraction is off so that arithmetic equals the CPU's bit for bit.
constexpr std::array language_options{"-std=c++20", "--fmad=false", "-default-device"};

struct LoadedNvrtc {
  NvrtcApi api;
  std::pair<int, int> version;
  std::vector<int> targets;  ///< 90 stands for sm_90.

  /// From 12.9 NVRTC would start the driver, to keep a second copy of our result in the driver's cache.
  [[nodiscard]] std::vector<char const*> cache_options() const {
    return std::vector<char const*>(version >= std::pair(12, 9) ? 1 : 0, "--no-cache");
  }
};

LoadedNvrtc load(fs::path const& path) {
  os::SharedLibrary const library(path);
  LoadedNvrtc nvrtc;
  NvrtcApi& api = nvrtc.api;
  TRANSOM_NVRTC_FUNCTIONS(TRANSOM_BIND_FUNCTION)

  auto& [major, minor] = nvrtc.version;
  check_rtc(api, api.version(&major, &minor));
  int count = 0;
  check_rtc(api, api.target_count(&count));
  nvrtc.targets.resize(count);
  check_rtc(api, api.targets(nvrtc.targets.data()));

  // NVRTC opens its second half by bare name, which fails off the loader's path unless that is loaded
  // already.
  fs::path const builtins = path.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
  if (std::error_code absent; fs::exists(builtins, absent)) os::SharedLibrary const preloaded(builtins);
  return nvrtc;
}

int capability_of(std::string const& target) {
  int capability = 0;
  char const* const end = target.data() + target.size() - (target.ends_with('a') ? 1 : 0);
  if (!target.starts_with("sm_") || std::from_chars(target.data() + 3, end, capability).ptr != end) {
    fail(ErrorCode::invalid_argument, "'{}' is not a CUDA target such as sm_90", target);
  }
  return capability;
}

class Nvrtc final : public Compiler {
 public:
  explicit Nvrtc(fs::path const& path)
      : path_(real_file(path)), identity_(rtc_identity(path_, language_options)) {}

  [[nodiscard]] std::string path() const override { return path_; }
  [[nodiscard]] std::string identity() const override { return identity_; }

  /// Before 12.4, `wgmma` cannot multiply signed bytes by unsigned ones, as most products of limbs do.
  [[nodiscard]] arch::GpuLimits usable_part(arch::GpuLimits gpu) const override {
    if (gpu.tensor_cores == arch::TensorCores::warpgroup && version() < std::pair(12, 4))
      gpu.tensor_cores = arch::TensorCores::warp;
    return gpu;
  }

  [[nodiscard]] std::string compile(std::string const& source, std::string const& target) const override {
    int const wanted = capability_of(target);
    LoadedNvrtc const& nvrtc = loaded();
    int nearest = 0;
    for (int const known : nvrtc.targets) {
      if (known <= wanted && known > nearest) nearest = known;
    }
    if (nearest == 0) {
      fail(ErrorCode::device_unavailable,
           "NVRTC {}.{} ({}) cannot compile for a GPU as old as {}; its oldest is sm_{}", nvrtc.version.first,
           nvrtc.version.second, path_.string(), target, std::ranges::min(nvrtc.targets));
    }
    std::vector<char const*> options = nvrtc.cache_options();
    options.insert(options.begin(), language_options.begin(), language_options.end());
    NvrtcApi const& api = nvrtc.api;
    RtcProgram const program(api, source);
    program.compile(nearest == wanted ? target : fmt::format("compute_{}", nearest), options);
    return nearest == wanted ? program.output(api.cubin_size, api.cubin)
                             : program.output(api.ptx_size, api.ptx);
  }

 private:
  /// The name of its second half usually tells, and saves loading it.
  std::pair<int, int> version() const {
    constexpr std::string_view prefix = "libnvrtc-builtins.so.";
    std::set<std::pair<int, int>> versions;
    for (fs::path const& file : children_named(path_.parent_path(), prefix)) {
      std::istringstream numbers(file.filename().native().substr(prefix.size()));
      std::pair<int, int> named;
      if (char dot = 0; numbers >> named.first >> dot >> named.second) versions.insert(named);
    }
    return versions.size() == 1 ? *versions.begin() : loaded().version;
  }

  LoadedNvrtc const& loaded() const {
    std::scoped_lock const lock(mutex_);
    if (!loaded_) loaded_ = load(path_);
    return *loaded_;
  }

  fs::path path_;
  std::string identity_;
  mutable std::mutex mutex_;
  mutable std::optional<LoadedNvrtc> loaded_;
};

}  // namespace

std::pair<std::string, std::string> compile_with_options(fs::path const& nvrtc, std::string const& source,
                                                         std::string const& target,
                                                         std::vector<std::string> const& options) {
  LoadedNvrtc const loaded = load(real_file(nvrtc));
  NvrtcApi const& api = loaded.api;
  std::vector<char const*> words = loaded.cache_options();
  for (std::string const& option : options) words.push_back(option.c_str());
  RtcProgram const program(api, source);
  program.compile(target, words);
  return {target.starts_with("sm_") ? program.output(api.cubin_size, api.cubin)
                                    : program.output(api.ptx_size, api.ptx),
          program.output(api.log_size, api.log)};
}

std::vector<int> nvrtc_targets(fs::path const& nvrtc) { return load(real_file(nvrtc)).targets; }

std::unique_ptr<Compiler> find_nvrtc(int newest_major) {
  return std::make_unique<Nvrtc>(locate_nvrtc(newest_major));
}

}  // namespace transom::gpu::cuda
